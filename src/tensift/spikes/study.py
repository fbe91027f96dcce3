"""Pools the area tables and contrasts of several sessions, with the sessions as replicates."""

import csv
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import stdtr, stdtrit

from tensift.hypergraph.summary import brief_table
from tensift.ising.result import join_names
from tensift.report.summary import Summary, Table
from tensift.results import read_own_table
from tensift.significance import Z_95, wilson
from tensift.spikes.areas import in_order, without_layer
from tensift.wording import counted

EVERYWHERE = "all"
AREA_KEYS, CONTRAST_KEYS = ["stimulus", "order", "areas"], ["group_a", "group_b", "order", "areas"]
AREA_NUMBERS = ["order", "candidates", "findings", "expected"]
CONTRAST_NUMBERS = ["order", "weight_a", "weight_b", "difference", "selection_bias", "se"]
METHODS = (
    "Sessions were the replicates. For each set of areas, the hyperedges found in all sessions "
    "were "
    "divided by the number expected from each session's total and its units' rates. That ratio was "
    "tested for an excess by a one-sided t test on its logarithm, with the larger of the variance "
    "between sessions and that of a Poisson count, and with Bonferroni's correction."
)


def _joined(files: Mapping[str, Path], texts: list[str], numbers: list[str]) -> pd.DataFrame:
    rows = [row | {"session": name} for name, file in files.items() for row in read_own_table(file)]
    table = pd.DataFrame(rows, columns=["session", *dict.fromkeys([*texts, *numbers])])
    return table.astype(dict.fromkeys(numbers, float) | {"order": int})


def pooled_areas(files: Mapping[str, Path], level: float) -> pd.DataFrame:
    rows = _joined(files, AREA_KEYS, AREA_NUMBERS)
    rows["expected"] *= rows["candidates"]
    rows = rows.assign(sessions=1, informed=rows["expected"] > 0)
    groups = rows.groupby(AREA_KEYS, sort=False)
    sums = ["sessions", "informed", "candidates", "findings", "expected"]
    table, place = groups[sums].sum().astype(float).reset_index(), groups.ngroup().to_numpy()
    n, found = table["sessions"].to_numpy(), table["findings"].to_numpy()

    def spread(base: str, sessions: np.ndarray) -> np.ndarray:
        """The variance of the findings about their ratio to `base`, over a Poisson count's."""
        residuals = (
            rows["findings"] - (found / table[base].to_numpy().clip(1e-300))[place] * rows[base]
        )
        squares = np.bincount(place, residuals**2, len(table)) * sessions / (sessions - 1).clip(1)
        return (squares / found.clip(1)).clip(1)

    def widening(sessions: np.ndarray) -> np.ndarray:
        return np.where(sessions > 1, stdtrit((sessions - 1).clip(1), 0.975), np.nan)

    ratio, informed = (found / table["candidates"]).to_numpy(), table.pop("informed").to_numpy()
    low, high = wilson(
        ratio, table["candidates"] / spread("candidates", n) * (Z_95 / widening(n)) ** 2
    )
    excess, se = (
        found / table["expected"].replace(0, np.nan),
        np.sqrt(spread("expected", informed) / found.clip(1)),
    )
    p_value = stdtr(np.where(informed > 1, informed - 1, np.nan), -np.log(excess.clip(1e-300)) / se)
    reach = np.exp(np.where(found > 0, widening(informed) * se, np.nan).clip(max=50))
    table = table.assign(
        ratio=ratio,
        low=low,
        high=high,
        expected=table.pop("expected") / table["candidates"],
        excess=excess,
        excess_low=excess / reach,
        excess_high=excess * reach,
        p_value=p_value,
    ).astype(dict.fromkeys(["sessions", "candidates", "findings"], int))
    return table.assign(significant=_passing(table, ["stimulus", "order"], level))


def pooled_contrasts(files: Mapping[str, Path], level: float) -> pd.DataFrame:
    """`stronger` is by how much a hyperedge lies further from 0 in the first group."""
    rows = _joined(files, CONTRAST_KEYS, CONTRAST_NUMBERS)
    sign = np.sign(rows["weight_a"] + rows["weight_b"])
    rows["stronger"] = sign * (rows["difference"] - rows["selection_bias"])
    rows["areas"] = [_as_set(areas) for areas in rows["areas"]]
    rows = pd.concat([rows.assign(areas=EVERYWHERE), rows[rows["areas"] != ""]])
    sessions = (
        rows.assign(variance=rows["se"] ** 2)
        .groupby([*CONTRAST_KEYS, "session"], sort=False)
        .agg(mean=("stronger", "mean"), size=("stronger", "size"), variance=("variance", "mean"))
    )
    sessions["variance"] /= sessions["size"]
    table = (
        sessions.groupby(level=CONTRAST_KEYS, sort=False)
        .agg(
            sessions=("mean", "size"),
            hyperedges=("size", "sum"),
            stronger=("mean", "mean"),
            se=("mean", "sem"),
            variance=("variance", "mean"),
        )
        .reset_index()
    )
    # A few sessions can agree by chance more closely than their own errors allow.
    table["se"] = np.maximum(table["se"], np.sqrt(table.pop("variance") / table["sessions"]))
    degrees = np.where(table["sessions"] > 1, table["sessions"] - 1, np.nan)
    table["p_value"] = 2 * stdtr(degrees, -abs(table["stronger"] / table["se"].replace(0, np.nan)))
    return table.assign(significant=_passing(table, CONTRAST_KEYS[:3], level))


def _as_set(areas: str) -> str:
    names = [without_layer(name) for name in next(csv.reader([areas]), [])]
    return join_names(sorted(names, key=in_order(names).index)) if any(names) else ""


def _passing(table: pd.DataFrame, family: list[str], level: float) -> pd.Series:
    """The families that have tests share the level equally, and so do the tests of a family."""
    counts = table.groupby(family)["p_value"]
    return table["p_value"] * counts.transform("count") * (counts.count() > 0).sum() <= level


def summarise_study(
    areas: pd.DataFrame,
    contrasts: pd.DataFrame,
    headlines: Mapping[str, str],
    failures: Mapping[str, str],
    level: float,
) -> Summary:
    excesses, changes = (
        own[own["significant"]].sort_values("p_value") for own in (areas, contrasts)
    )
    lost = f" ({len(failures):,} failed)" * bool(failures)
    summary = Summary(
        f"Across {counted(len(headlines), 'session')}{lost}, {counted(len(excesses), 'set')} of "
        "areas "
        f"{'has' if len(excesses) == 1 else 'have'} more hyperedges than the units' rates predict, "
        f"with the chance of any false excess held at {100 * level:g}%.",
        cautions=[
            f"Left out the session {name}, which failed: {why}" for name, why in failures.items()
        ],
        methods=METHODS,
    )
    summary.findings += [
        f"{row.stimulus}, {row.areas}: {row.findings:,} of {row.candidates:,} candidates, which is "
        f"{row.excess:.2g} times the expected number (95% interval, {row.excess_low:.2g} to "
        f"{row.excess_high:.2g})."
        for row in excesses.head(10).itertuples()
    ]
    if len(headlines) < 6:
        summary.cautions.append(
            "With so few sessions, only a very large and steady excess can pass."
        )
    summary.cautions.append(
        "Sessions count as independent, so give one for each animal. Neighbouring units are joined "
        "more often, so an excess within one area may only reflect distance."
    )
    clearest = areas[areas["findings"] > 0].sort_values("p_value").drop(columns=["low", "high"])
    note = "The excess is the findings over those that the units' rates predict."
    summary.finding_tables += brief_table("Areas", clearest.to_dict("list"), "areas.tsv", note)
    if len(contrasts):
        summary.findings.append(
            f"Of {counted(len(contrasts), 'pooled contrast')}, {len(changes):,} differ from 0."
        )
        summary.methods += (
            " Contrasts were pooled as each session's mean difference in the size of its weights, "
            "less the bias from selection, and tested by a t test."
        )
        note = "Stronger is by how much the weights lie further from 0 in group a than in group b."
        summary.finding_tables += brief_table(
            "Contrasts", contrasts.sort_values("p_value").to_dict("list"), "contrasts.tsv", note
        )
    summary.check_tables.append(
        Table("Sessions", ["Session", "Result"], list(map(list, headlines.items())))
    )
    return summary
