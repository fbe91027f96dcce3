"""Says in plain words what a fit found, how far to trust it, and what it could have found."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import astuple
from statistics import median

from tensift.containers.samples import Samples
from tensift.errors import listing
from tensift.hypergraph.methods_text import error_control, methods_paragraph
from tensift.hypergraph.outputs import MOST_DRAWN, Results, are_spikes, join_names, order_name
from tensift.ising.result import Hyperedge, IsingFit
from tensift.ising.settings import IsingSettings
from tensift.report.summary import Summary, Table
from tensift.wording import counted

MOST_LISTED = 25  # hyperedges of each stimulus and order
DESCRIPTIONS = ("Coding:", "Conditions:", "Trials:")  # readers' notes that start so warn of nothing
PAPER_CAUTION = (
    "These hyperedges are not tested. The paper's lasso fits one order alone, with no fields, and "
    "can report hundreds of hyperedges in data that has none of that order. Use the default method "
    "for findings that you will publish."
)
SPIKE_CAUTION = (
    "A coupling is a statistical dependence among the recorded units, not a synapse. An unrecorded "
    "neuron that drives a few of them can make one."
)
STATE_CAUTION = (
    "Slow shared state is not taken as given here, so arousal, running or a common gain can make "
    "hyperedges, and the control cannot show it. The error rate covers chance alone. The default "
    "coding and timescale allow for that state."
)
TABLE_CAUTION = (
    "A coupling is a statistical dependence, not a cause: a variable that the table lacks can make "
    "one. Rows that belong together, such as one subject's, need --trials unless they are "
    "neighbours."
)


def summarise(
    results: Results,
    record: list[dict[str, str]],
    settings: IsingSettings,
    reading_notes: Sequence[str] = (),
    row_methods: Sequence[str] = (),
) -> Summary:
    """`record` holds the rows of ingest.tsv. `row_methods` say how spikes became rows."""
    spikes = are_spikes(results)
    fitted = [(samples, fit) for samples, fit in results if not fit.skipped]
    notes = list(reading_notes)
    described = [note for note in notes if note.startswith(DESCRIPTIONS)]
    notes = [note for note in notes if note not in described]
    for own, is_description in ((described, True), (notes, False)):
        own += _merged(
            (
                samples.name,
                [n for n in samples.notes if n.startswith(DESCRIPTIONS) == is_description],
            )
            for samples, _ in results
        )
    cautions = [PAPER_CAUTION] if settings.method == "paper" and fitted else []
    cautions += _merged((fit.name, [*_control_cautions(fit), *fit.cautions]) for _, fit in fitted)
    if spikes and settings.method == "default":
        cautions += _merged((own.name, [STATE_CAUTION]) for own, _ in fitted if not own.timescale)
    cautions += notes
    if any(fit.hyperedges for _, fit in fitted):
        cautions.append(SPIKE_CAUTION if spikes else TABLE_CAUTION)
    tables = [_orders_table(fitted), _hyperedges_table(fitted)]
    checks = [_record_table(record), *([_stimuli_table(results)] if spikes else [])]
    return Summary(
        headline=_headline(results, fitted, settings),
        findings=[text for own in results for text in (_finding(*own), _state(*own)) if text],
        cautions=cautions,
        checks=described,
        finding_tables=[table for table in tables if table.rows],
        check_tables=checks,
        methods=methods_paragraph(fitted, settings, row_methods) if fitted else "",
        captions=_captions(results),
    )


def _by_order(edges: Iterable[Hyperedge]) -> Counter[int]:
    return Counter(len(edge.nodes) for edge in edges)


def _in_words(edges: Iterable[Hyperedge]) -> str:
    nouns = {2: "pair", 3: "triple"}
    counts = [
        counted(count, nouns.get(order, f"{order}-way hyperedge"))
        for order, count in sorted(_by_order(edges).items())
    ]
    return " and ".join(filter(None, [", ".join(counts[:-1]), *counts[-1:]])) or "no hyperedge"


def _headline(results: Results, fitted: Results, settings: IsingSettings) -> str:
    if not fitted:
        return "Nothing could be fitted."
    edges = [edge for _, fit in fitted for edge in fit.hyperedges]
    if are_spikes(results):
        skipped = f" ({len(results) - len(fitted)} skipped)" if len(fitted) < len(results) else ""
        where = f"in an analysis of {counted(len(fitted), 'stimulus', 'stimuli')}{skipped}"
    else:
        where = f"among {len(fitted[0][0].nodes):,} columns"
    if settings.method == "paper":
        return f"The paper's lasso selected {_in_words(edges)} {where}, with no test."
    each = " in each" if len(fitted) > 1 else ""
    if are_spikes(results) and not all(samples.timescale for samples, _ in fitted):
        return f"Found {_in_words(edges)} {where}, with no allowance for slow shared state."
    return f"Found {_in_words(edges)} {where}, with {error_control(settings)}{each}."


def _finding(samples: Samples, fit: IsingFit) -> str:
    name = f"{samples.name}: " if samples.name else ""
    if fit.skipped:
        return f"{name}skipped. {fit.skipped}" if name else fit.skipped
    nodes = counted(len(samples.nodes), "unit" if name else "column")
    text = f"{_in_words(fit.hyperedges)} among {nodes}, in {len(samples.x):,} rows"
    if fit.control is not None:
        text += f"; {_in_words(fit.control)} in the control"
    return f"{name}{text if name else text[0].upper() + text[1:]}.{_replication(fit)}{_power(fit)}"


def _replication(fit: IsingFit) -> str:
    if not fit.replication:
        return ""
    one, other, both = map(sum, zip(*map(astuple, fit.replication.values()), strict=True))
    return (
        f" Fitted on their own, the two halves of the {'trials' if fit.name else 'rows'} give "
        f"{one:,} and {other:,} hyperedges, of which {both:,} are in both with the same sign."
    )


def _state(samples: Samples, fit: IsingFit) -> str:
    """What the units share, which is a finding but no interaction."""
    if not (samples.name and samples.slow_coupling) or fit.skipped:
        return ""
    scale = f"windows of {1000 * samples.timescale:.0f} ms" if samples.timescale else "time"
    fast = "No faster drive is common to many units."
    if fit.state_factors:
        fast = f"A faster common drive has {counted(fit.state_factors, 'factor')}."
    least, middle, most = (own(samples.slow_coupling) for own in (min, median, max))
    return (
        f"{samples.name}, shared state: over {scale}, a unit's spike count correlates with that of "
        f"all others by {middle:.2f} (median; {least:.2f} to {most:.2f}), beyond the response. "
        f"{fast} See units.tsv."
    )


def _power(fit: IsingFit) -> str:
    """What an order without hyperedges rules out."""
    empty = [order for order in fit.orders if order not in _by_order(fit.hyperedges)]
    if fit.method == "paper" or not empty:
        return ""
    sizes = [f"{fit.detectable[k]:.2g} for {order_name(k)}" for k in empty if k in fit.detectable]
    blind = [order_name(order) for order in empty if order not in fit.detectable]
    text = ""
    if sizes:
        text += f" A coupling would likely have been detected from a size of {listing(sizes)}."
    if blind:
        text += f" The data are too few to detect any size of coupling for {listing(blind)}."
    return text


def _control_cautions(fit: IsingFit) -> list[str]:
    if not fit.control:
        return []
    return [
        f"The control has no interactions, yet gives {_in_words(fit.control)}. As many "
        f"of the {len(fit.hyperedges):,} found in the data, or more, may be false."
    ]


def _merged(sentences: Iterable[tuple[str, Iterable[str]]]) -> list[str]:
    """Each sentence once, after the names of the stimuli to which it applies."""
    names: dict[str, list[str]] = {}
    for name, own in sentences:
        for sentence in own:
            names.setdefault(sentence, []).append(name)
    return [f"{listing(own)}: {text}" if any(own) else text for text, own in names.items()]


def _table(title: str, rows: list[dict[str, str]], note: str = "") -> Table:
    """A table without the columns that are empty throughout."""
    columns = [column for column in (rows[0] if rows else ()) if any(row[column] for row in rows)]
    return Table(title, columns, [[row[column] for column in columns] for row in rows], note)


def brief_table(
    title: str, columns: Mapping[str, Sequence[object]], file: str, note: str
) -> list[Table]:
    """The first rows of a result's table, for the report; or no table if it has none."""

    def cell(value: object) -> str:
        if isinstance(value, bool):
            return "yes" if value else "no"
        return _number(value, 3) if isinstance(value, float) else str(value)

    headers = [name.replace("_", " ").capitalize().replace("P value", "p") for name in columns]
    rows = list(zip(*columns.values(), strict=True))
    shown = [dict(zip(headers, map(cell, row), strict=True)) for row in rows[:MOST_LISTED]]
    more = f" These are the first {MOST_LISTED}; {file} has all {len(rows):,}."
    return [_table(title, shown, note + more * (len(rows) > MOST_LISTED))] * bool(rows)


def _number(value: float | None, digits: int = 2) -> str:
    return "" if value is None or value != value else f"{value:.{digits}g}"


def _orders_table(fitted: Results) -> Table:
    rows = [
        {
            "Stimulus": fit.name,
            "Order": str(order),
            "Found": f"{_by_order(fit.hyperedges)[order]:,}",
            "In the control": "" if fit.control is None else f"{_by_order(fit.control)[order]:,}",
            "In each half": f"{halves.one:,} and {halves.other:,}" if halves else "",
            "In both": f"{halves.both:,}" if halves else "",
            "Detectable |w|": _number(fit.detectable.get(order)),
            "Largest p that passes": _number(fit.thresholds.get(order)),
            "Held-out gain": f"{gain.mean:.2g} ± {gain.se:.2g}" if gain else "",
        }
        for _, fit in fitted
        for order in fit.orders
        for gain, halves in [(fit.gains.get(order), fit.replication.get(order))]
    ]
    note = (
        "Half of the data has less power, so it gives fewer hyperedges. "
        "A coupling of the detectable size among typical nodes is found 4 times in 5. The gain is "
        "what an order adds to the log pseudolikelihood of held-out rows, in nats a row, ± its "
        "standard error. It is exactly 0 if no hyperedge of that order passes without those rows."
    )
    return _table("By order", rows, note if any(fit.thresholds for _, fit in fitted) else "")


def _hyperedges_table(fitted: Results) -> Table:
    rows = [
        {
            "Stimulus": samples.name,
            "Order": str(order),
            "Nodes": ", ".join(join_names([samples.nodes[node]]) for node in edge.nodes),
            "Areas": ", ".join(samples.areas[n] or "?" for n in edge.nodes)
            if any(samples.areas)
            else "",
            "Weight": _number(edge.weight, 3),
            "Standard error": _number(edge.se),
            "p": "< 1e-300" if edge.p_value == 0 else _number(edge.p_value),
        }
        for samples, fit in fitted
        for order in fit.orders
        for edge in [e for e in fit.hyperedges if len(e.nodes) == order][:MOST_LISTED]
    ]
    total = sum(len(fit.hyperedges) for _, fit in fitted)
    notes = [
        f"The first {MOST_LISTED} of each order; hyperedges.tsv has all {total:,}."
        * (total > len(rows)),
        "p-values are not corrected for the number of candidates; the threshold is."
        * any(row["p"] for row in rows),
    ]
    return _table("Hyperedges", rows, " ".join(filter(None, notes)))


def _record_table(record: list[dict[str, str]]) -> Table:
    rows = [
        {
            key.capitalize(): f"{int(cell):,}" if key == "count" else cell
            for key, cell in row.items()
        }
        for row in record
    ]
    return _table("What was read", rows)


def _stimuli_table(results: Results) -> Table:
    rows = [
        {
            "Stimulus": samples.name,
            "Presentations": f"{samples.n_trials:,}",
            "Conditions": f"{samples.n_conditions:,}",
            "Window (s)": "{:g} to {:g}".format(*samples.window) if samples.window else "",
            "Units used": f"{len(samples.nodes):,} of {samples.units_total:,}",
            "Rows used": f"{len(samples.x):,} of {samples.rows_total:,}",
        }
        for samples, _ in results
    ]
    return _table("What was analysed", rows)


def _captions(results: Results) -> dict[str, str]:
    sentences = []
    if skipped := [fit.name for _, fit in results if fit.skipped and fit.name]:
        sentences.append(f"Not fitted: {listing(skipped)}.")
    if len(results) - len(skipped) > MOST_DRAWN:
        sentences.append(f"Figures show the {MOST_DRAWN} stimuli with the most hyperedges.")
    if any(fit.method == "paper" for _, fit in results):
        sentences.append("These hyperedges come from the paper's lasso, and are not tested.")
    return dict.fromkeys(("hypergraph", "area_shares", "stimuli"), " ".join(sentences))
