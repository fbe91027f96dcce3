"""The Ising paper's claims about the Allen session, each judged from its figure's table."""

from collections.abc import Iterator

import pandas as pd

from tensift.paper.plan import ALLEN
from tensift.paper.tables import select
from tensift.paper.verdicts import UNTESTED, Finding, verdict

NEAR = 0.2  # counts within this share of the paper's agree with it
NOTHING = "No hyperedge was found."


def counts(table: pd.DataFrame) -> Iterator[Finding]:
    units = table.drop_duplicates("stimulus")
    yield Finding(
        "The rule of 25% active bins keeps 33, 27, 12 and 23 units, 44 in all.",
        f"It keeps {_each(units, '{units} for {name}')}; {units['units_in_all'].iloc[0]} in all.",
        verdict(_near(units, "units")),
    )
    for reading, rows in table.groupby("reading"):
        yield Finding(
            "3,784 of 5,950, 4,226 of 6,000, 2,945 of 3,645 and 94 of 150 samples are kept.",
            f"With {reading} as samples, we keep "
            f"{_each(rows, '{rows:,} of {rows_total:,} for {name}')}.",
            verdict(_near(rows, "rows") & _near(rows, "rows_total")),
        )


def hypergraphs(table: pd.DataFrame) -> Iterator[Finding]:
    found = [(table["stimulus"][table["order"] == 4] == stimulus).sum() for stimulus in ALLEN]
    each = ", ".join(f"{count:,} for {_name(s)}" for count, s in zip(found, ALLEN, strict=True))
    lower = (table["order"] < 4).sum()
    yield Finding(
        "Each of the four stimuli has 4-neuron interactions (Figure 5).",
        f"4-way hyperedges: {each}." + (f" Pairs and triples: {lower:,} in all." if lower else ""),
        verdict(found),
    )


def described(table: pd.DataFrame) -> Iterator[Finding]:
    """For a table that bears on no claim of the paper."""
    if "share" not in table:
        yield Finding("", f"Hyperedges in all: {len(table):,}.", UNTESTED)


def areas(table: pd.DataFrame) -> Iterator[Finding]:
    leaders = _leaders(table)
    yield Finding(
        "The most frequent area is VISp for natural scenes, SUB for static gratings, LGv for "
        "Gabors, and VISam and CA3 for flashes (Figure 6).",
        f"Most frequent: {_each(leaders, '{area} for {name} ({share:.0%})')}."
        if len(leaders)
        else NOTHING,
        verdict(_leads(leaders, s, paper.leading_areas) for s, paper in ALLEN.items()),
    )


def stimuli(table: pd.DataFrame) -> Iterator[Finding]:
    leaders = _leaders(select(table, level="group"))
    groups = {s: (paper.leading_group,) for s, paper in ALLEN.items() if paper.leading_group}
    yield Finding(
        "The visual cortex leads for natural scenes, and the hippocampal formation for static "
        "gratings (Figure 7).",
        f"Leading: {_each(leaders, '{area} for {name} ({share:.0%})')}."
        if len(leaders)
        else NOTHING,
        verdict(_leads(leaders, stimulus, group) for stimulus, group in groups.items()),
    )
    present = select(table[table["share"] > 0], level="area")
    used = {stimulus: (present["stimulus"] == stimulus).sum() for stimulus in ALLEN}
    yield Finding(
        "Fewer areas take part for flashes and Gabors than for scenes and gratings (Figure 7).",
        f"Areas in hyperedges: {', '.join(f'{n} for {_name(s)}' for s, n in used.items())}.",
        verdict(
            used[few] < used[many]
            for few in ("flashes", "gabors")
            for many in ("natural_scenes", "static_gratings")
        ),
    )


def control(table: pd.DataFrame) -> Iterator[Finding]:
    totals = select(table, order=4).groupby("analysis")[["data", "shuffled"]].sum().astype(int)
    words = {
        "bins": "the paper's method with bins as samples",
        "presentations": "with presentations",
        "or_rule": "under the OR rule",
        "default": "the default",
    }
    each = (
        f"{words[name]}, {row['data']:,} and {row['shuffled']:,}" for name, row in totals.iterrows()
    )
    found = f"4-way hyperedges in the data and in the control: {'; '.join(each)}."
    bins, default = totals.loc["bins"], totals.loc["default"]
    if len(sizes := select(table, order=4)["detectable_weight"].dropna()):
        found += f" It could have detected |w| from {sizes.min():.2g}, under the best stimulus."
    yield Finding(
        "The hyperedges found are interactions between neurons.",
        found,
        verdict([bins["shuffled"] < bins["data"] / 2, default["data"] > 0]),
    )


def cautions(counts: pd.DataFrame) -> Iterator[str]:
    """Why a stimulus shows no hyperedge without having been fitted, and what the chain noted."""
    for stimulus in ALLEN:
        rows = select(counts, stimulus=stimulus)
        if rows.empty:
            yield f"The session has no {_name(stimulus)}."
        for text in dict.fromkeys([*rows["skipped"].dropna(), *rows["notes"].dropna()]):
            yield f"Allen, {_name(stimulus)}: {text}"


def _name(stimulus: str) -> str:
    return stimulus.replace("_", " ")


def _each(rows: pd.DataFrame, form: str) -> str:
    return ", ".join(form.format(name=_name(row["stimulus"]), **row) for _, row in rows.iterrows())


def _near(rows: pd.DataFrame, column: str) -> pd.Series:
    return (rows[column] / rows[f"paper_{column}"] - 1).abs() <= NEAR


def _leaders(table: pd.DataFrame) -> pd.DataFrame:
    """The rows with each stimulus's largest share, ties included."""
    used = table[table["share"] > 0]
    return used[used["share"] == used.groupby("stimulus")["share"].transform("max")]


def _leads(leaders: pd.DataFrame, stimulus: str, expected: tuple[str, ...]) -> bool:
    return bool(select(leaders, stimulus=stimulus)["area"].isin(expected).any())
