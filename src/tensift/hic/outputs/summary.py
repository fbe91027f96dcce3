"""What a Hi-C run found, and what a reader should know before trusting it, in plain words."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from tensift.containers.contacts import Contacts
from tensift.errors import listing
from tensift.hic.outputs.cell_findings import (
    cluster_findings,
    cluster_tables,
    headline,
    quality_checks,
)
from tensift.hic.outputs.cell_table import Metadata, column_of, output_names
from tensift.hic.outputs.map_plan import MapPlan, bin_width
from tensift.hic.outputs.methods_text import methods_paragraph
from tensift.hic.settings import MapSettings
from tensift.report.summary import Summary, Table
from tensift.wording import base_pairs, byte_size, counted
from tensift.zits.model import FittedModel

Rows = list[dict[str, str]]

MOST_VALUES, MOST_COMPARED, MOST_LISTED = 50, 3, 20
MANY_SET_ASIDE = 0.1


def summarise(
    contacts: Contacts,
    model: FittedModel,
    columns: dict[str, Any],
    metadata: Metadata,
    set_aside: Rows,
    ingest: Rows,
    plan: MapPlan,
    settings: MapSettings,
    batch: str | None,
) -> Summary:
    summary = Summary(
        headline(model, columns.get("cell_type", ())),
        findings=cluster_findings(model),
        cautions=list(model.cautions),
        checks=[*quality_checks(model, columns), *_data_checks(contacts, model), *contacts.notes],
        finding_tables=cluster_tables(model),
        check_tables=[_ingest_table(ingest), _choices_table(model)],
        methods=methods_paragraph(model, len(set_aside), batch, plan),
    )
    if model.settings.method == "paper":
        summary.captions["embedding"] = (
            "The paper's model has no factors for single cells, so each axis is how much better "
            "one cluster fits the cell than the average cluster does."
        )
    _add_comparisons(summary, model, metadata, batch)
    _add_maps(summary, model, plan, settings)
    _add_set_aside(summary, set_aside, len(contacts))
    _add_unmatched(summary, metadata, contacts.cells, set_aside)
    renamed = [
        f"'{old}' is '{new}'" for old, new in output_names(metadata, columns).items() if old != new
    ]
    if renamed:
        summary.checks.append(
            f"In cells.tsv, your columns with reserved names are renamed: {listing(renamed)}."
        )
    return summary


def _add_comparisons(
    summary: Summary, model: FittedModel, metadata: Metadata, batch: str | None
) -> None:
    """How far the clusters agree with those of the user's columns that name a few groups."""
    if model.n_clusters == 1 or not metadata:
        return
    from sklearn.metrics import adjusted_rand_score

    agreement = {}
    for column in metadata:
        labels, texts = _labelled(model, metadata, column)
        if 1 < len(set(texts)) <= min(MOST_VALUES, len(texts) / 2):
            agreement[column] = adjusted_rand_score(labels, texts)
    best = sorted(agreement, key=lambda column: -agreement[column])[:MOST_COMPARED]
    if best:
        scores = ", ".join(f"'{name}' {round(agreement[name], 2) + 0.0:.2f}" for name in best)
        summary.findings.append(
            f"Agreement of the clusters with your columns, as an adjusted Rand index (1 is full, "
            f"0 is chance): {scores}."
        )
        summary.finding_tables.append(_composition(best[0], *_labelled(model, metadata, best[0])))
    unused = [column for column in agreement if "batch" in column.lower() and batch is None]
    if unused and model.settings.method == "default":
        summary.checks.append(
            f"Batches were not corrected. If '{unused[0]}' names them, pass it to --batch."
        )


def _labelled(model: FittedModel, metadata: Metadata, column: str) -> tuple[list[str], list[str]]:
    """The cluster and the value of each cell that has both."""
    pairs = zip(model.labels, column_of(metadata, column, model.cells), strict=True)
    kept = [(str(label), text) for label, text in pairs if label >= 0 and text]
    return [label for label, _ in kept], [text for _, text in kept]


def _composition(column: str, labels: Sequence[str], texts: Sequence[str]) -> Table:
    members: dict[str, Counter[str]] = {label: Counter() for label in sorted(set(labels), key=int)}
    for label, text in zip(labels, texts, strict=True):
        members[label][text] += 1
    rows = [
        [label, listing((f"{text} ({cells:,})" for text, cells in own.most_common()), 6)]
        for label, own in members.items()
    ]
    return Table(f"Clusters by your column '{column}'", ["Cluster", "Values (cells)"], rows)


def _add_unmatched(
    summary: Summary, metadata: Metadata, cells: Sequence[str], set_aside: Rows
) -> None:
    """Names on one side only are often slips: a spreadsheet turns `001` into `1`."""
    if lacking := [cell for cell in cells if any(cell not in own for own in metadata.values())]:
        summary.cautions.append(
            f"Your table of cells has no row for {counted(len(lacking), 'cell')}, whose columns "
            f"stay empty: {listing(lacking, 5)}."
        )
    listed = {name for own in metadata.values() for name in own}
    if unknown := listed.difference(cells, (row["cell"] for row in set_aside)):
        summary.checks.append(
            f"Your table of cells has {counted(len(unknown), 'name')} that the input lacks: "
            f"{listing(sorted(unknown), 5)}."
        )


def _add_maps(summary: Summary, model: FittedModel, plan: MapPlan, settings: MapSettings) -> None:
    reach = base_pairs(plan.distance * bin_width(model.bins))
    cells = counted(len(plan.cells), "cell")
    if plan.over_limit:
        size = byte_size(int(plan.cell_bytes.sum()))
        summary.cautions.append(
            f"Maps of all cells would take about {size}, above the "
            f"limit of {byte_size(settings.map_limit * 1e9)}, so imputed.scool and denoised.scool "
            f"hold only examples ({cells}, at most one from each cluster). Choose what you need "
            "with --map-cells or --map-regions, or raise --map-limit. The saved model gives any "
            "cell's map on demand."
        )
    whose = f"the {cells} that you asked for" if settings.map_cells else cells
    where = f" within {listing(settings.map_regions, 10)}" if settings.map_regions else ""
    summary.findings.append(
        f"Maps were imputed and denoised for {whose}, for pairs of bins up to {reach} apart"
        f"{where}. Elsewhere, imputed.scool keeps the observed contacts."
    )


def _add_set_aside(summary: Summary, set_aside: Rows, fitted: int) -> None:
    if not set_aside:
        summary.checks.append("No cell was set aside.")
        return
    total = len(set_aside) + fitted
    sentences = summary.cautions if len(set_aside) > MANY_SET_ASIDE * total else summary.checks
    sentences.append(
        f"Set aside for too few usable contacts: {len(set_aside):,} of {total:,} cells. They have "
        "no cluster in cells.tsv, and no maps."
    )
    summary.check_tables.append(
        Table(
            "Cells set aside",
            ["Cell", "Contacts read", "Reason"],
            [[r["cell"], f"{int(r['contacts']):,}", r["reason"]] for r in set_aside[:MOST_LISTED]],
            "set_aside.tsv lists them all." * (len(set_aside) > MOST_LISTED),
        )
    )


def _data_checks(contacts: Contacts, model: FittedModel) -> list[str]:
    bins, used = model.bins, model.depths.total
    return [
        f"The median cell has {np.median(used):,.0f} usable contacts (range {used.min():,.0f} to "
        f"{used.max():,.0f}). Those join two different modelled bins of one chromosome, and are "
        f"{used.sum() / contacts.contacts_read.sum():.0%} of all that were read from these cells.",
        f"The model covers {bins.mappable.sum():,} of {len(bins):,} bins.",
    ]


def _ingest_table(ingest: Rows) -> Table:
    read = int(ingest[0]["contacts"])
    rows = [
        [row["fate"], row["reason"], f"{count:,}", f"{count / read:.1%}"]
        for row in ingest
        for count in [int(row["contacts"])]
    ]
    return Table("Contacts read, kept and dropped", ["Fate", "Reason", "Contacts", "Share"], rows)


def _choices_table(model: FittedModel) -> Table:
    rows = [[name, f"{value:g}"] for name, value in model.chosen.items()]
    return Table("The fitted model", ["Quantity", "Value"], rows)
