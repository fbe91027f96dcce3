"""What a run found of its cells, in plain words: clusters, the cell cycle and quality."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from tensift.errors import listing
from tensift.report.summary import Table
from tensift.wording import counted
from tensift.zits.default.model import DefaultParameters
from tensift.zits.default.splits import CLEAR, MOST_FROM_STATE, Split
from tensift.zits.model import FittedModel

UNSURE = 0.8  # a confidence below this is reported


def headline(model: FittedModel, types: Sequence[str]) -> str:
    cells, clusters = counted(len(model.cells), "cell"), counted(model.n_clusters, "cluster")
    if model.is_applied:
        text = f"ZITS placed {cells} in the {clusters} of a saved model"
        if model.novel is not None:
            text += f", and marked {model.novel.sum():,} as novel"
    elif model.n_clusters > 1:
        text = f"ZITS sorted {cells} into {clusters}"
    else:
        text = f"ZITS fitted {cells} as one cluster"
    if named := Counter(filter(None, types)).most_common():
        text += f": {listing((f'{name} ({count:,})' for name, count in named), 8)}"
    if cycling := np.count_nonzero(np.isfinite(model.traits.cycle)):
        who = "they" if cycling == len(model.cells) else f"{cycling:,} of them"
        text += f"; {who} lie on the ring of the cell cycle"
    return f"{text}."


def cluster_findings(model: FittedModel) -> list[str]:
    findings, asked, fitted = [], model.settings.n_clusters, model.labels >= 0
    if np.isfinite(model.traits.cycle).any():
        findings.append(
            "The column cycle of cells.tsv orders cells from one mitosis (0) to the next (1). It "
            "rests on a ring in the cells' maps, along which short-range contacts rise and then "
            "fall at once. Cells close to 0 and 1 can be at either end."
        )
    if model.novel is not None and model.novel.any():
        findings.append(
            "Novel cells fit none of the clusters, so disregard their cluster and probabilities. "
            "One in a hundred cells of a known type is marked by chance. Many novel cells mean "
            "another type, tissue or protocol: fit them anew, together with the model's cells."
        )
    if model.n_clusters == 1:
        if not asked and len(model.cells) > 1 and not model.is_applied:
            findings.append(
                "No types of cell were found. Cells may still vary along a gradient, or in ways "
                "that these contacts are too few to show; --clusters forces a split."
            )
        return findings
    sizes = np.bincount(model.labels[fitted], minlength=model.n_clusters)
    origin = "Their number was chosen from the data."
    if asked:
        origin = "You set their number, so it is no evidence that the cells form that many types."
    held = f"{sizes.min():,} to {sizes.max():,}" if np.ptp(sizes) else f"{sizes[0]:,}"
    sure = np.count_nonzero(model.confidence[fitted] >= UNSURE)
    return [
        *findings,
        f"The clusters hold {held} cells each.{'' if model.is_applied else f' {origin}'}",
        f"{sure:,} of {fitted.sum():,} cells have a confidence of at least {UNSURE} in their "
        "cluster. That is the model's own probability, and does not make a cluster a cell type.",
    ]


def cluster_tables(model: FittedModel) -> list[Table]:
    rows, finer = [], []
    splits = model.parameters.splits if isinstance(model.parameters, DefaultParameters) else ()
    for label in np.unique(model.labels[model.labels >= 0]):
        members = model.labels == label
        depth, confidence = np.median(model.depths.total[members]), model.confidence[members].mean()
        rows.append([str(label), f"{members.sum():,}", f"{depth:,.0f}", f"{confidence:.2f}"])
        if splits:
            split = splits[model.cluster_order[label]]
            finer.append([str(label), *_described(split, model.traits.part[members])])
    tables = [
        Table("Clusters", ["Cluster", "Cells", "Median contacts used", "Mean confidence"], rows)
    ]
    if finer:
        columns = ["Cluster", "Cells in a, b", "Separation", "Difference", "Support"]
        note = (
            "The best split of each cluster in two, as in the column subcluster. Separation is in "
            "standard deviations: below 5, the parts overlap, and any cloud of cells can be cut "
            "at about 3. The difference is the typical one between the parts' maps; cell types "
            "usually differ by over 15%, and donors or batches by less."
        )
        tables.append(Table("The next finer split", columns, finer, note))
    return tables


def _described(split: Split, parts: np.ndarray) -> list[str]:
    if not split.is_supported:
        return ["", "", "", "None: the cluster stays whole"]
    support = "Clear" if split.evidence >= CLEAR else "Weak"
    if split.from_state > MOST_FROM_STATE:
        support += ", but it follows the distance profile, as the cell cycle and quality do"
    sizes = ", ".join(f"{size:,}" for size in np.bincount(parts, minlength=2))
    return [sizes, f"{split.separation:.1f}", f"{np.expm1(split.effect):.0%}", support]


def quality_checks(model: FittedModel, columns: dict[str, Any]) -> list[str]:
    names = {
        "trans_share": "trans contacts",
        "short_range_share": "cis contacts under 2 Mb",
        "mitotic_share": "cis contacts of 2 to 12 Mb",
        "duplicate_rate": "duplicates",
    }
    medians = (
        f"{name} {np.nanmedian(columns[column]):.0%}"
        for column, name in names.items()
        if np.isfinite(columns[column]).any()
    )
    checks = [f"In the median cell: {listing(medians)}."]
    if model.settings.method == "paper":
        return checks
    effect = "" if model.is_applied else " They did not shape the clusters."
    if junk := int(columns["low_quality"].sum()):
        checks.append(
            f"Marked as low_quality, since their contacts are largely random: "
            f"{counted(junk, 'cell')}.{effect}"
        )
    if model.n_clusters > 1:
        doublets = int(model.doublets.sum())
        checks.append(
            f"Called as doublets of two clusters: {counted(doublets, 'cell')}."
            f"{effect * (doublets > 0)} Doublets within one cluster, or of two that overlap, "
            "cannot be seen."
        )
    return checks
