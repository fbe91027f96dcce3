"""The papers' claims beside our findings, for the report."""

from collections import Counter
from collections.abc import Callable, Iterable

import pandas as pd

from tensift import __version__
from tensift.paper import allen_claims, ising_claims, zits_claims
from tensift.paper.plan import ANALYSES, IN_FOLDER, OF_A_SESSION, PAPER_SESSION, allen_names
from tensift.paper.replicates import Row
from tensift.paper.verdicts import AGREES, DISAGREES, PARTLY, UNTESTED, Finding
from tensift.report.summary import Summary, Table

JUDGES: dict[str, Callable[[pd.DataFrame], Iterable[Finding]]] = {
    "ising_recovery": ising_claims.ising_recovery,
    "ising_scaling": ising_claims.ising_scaling,
    "ising_incoherence": ising_claims.ising_incoherence,
    "ising_network": ising_claims.ising_network,
    "allen_counts": allen_claims.counts,
    **{
        name: judge if analysis in OF_A_SESSION else allen_claims.described
        for analysis in ANALYSES
        for name, judge in zip(
            allen_names(analysis),
            (allen_claims.hypergraphs, allen_claims.areas, allen_claims.stimuli),
            strict=True,
        )
    },
    "allen_control": allen_claims.control,
    "zits_rate": zits_claims.zits_rate,
    "zits_settings": zits_claims.zits_settings,
    "zits_clustering": zits_claims.zits_clustering,
    "zits_false_zeros": zits_claims.zits_false_zeros,
    "zits_ablation": zits_claims.zits_ablation,
    "zits_identifiability": zits_claims.zits_identifiability,
    "zip_distribution": zits_claims.zip_distribution,
    "zits_real": zits_claims.zits_real,
}
SKIPPED = {
    "network": ("The friendship network", "--network EDGES", IN_FOLDER["network"]),
    "flashes": ("Figures 5 to 7 on real units", "--session FILE", IN_FOLDER["flashes"]),
    "hic": ("Real Hi-C cells", "--hic CELLS --labels TABLE", "lee2019/"),
}
METHODS = (
    f"The experiments were run with Tensift {__version__}. The grids, weights, basis and criteria "
    "of agreement are ours, not the papers'; each table lists its settings. Ising samples are "
    "last states of independent Gibbs chains. The paper's method is the node-wise lasso, with λ "
    "chosen by BIC and nodes merged by the AND rule. Bars are 95% Wilson intervals for shares of "
    "runs or of hyperedges, and ± one standard error over seeded replicates otherwise."
)


def claim_rows(tables: dict[str, pd.DataFrame], stand_in: str) -> list[Row]:
    """One row for each finding. A stand-in cannot confirm or refute a claim about another mouse."""
    return [
        {
            "figure": name,
            "claim": finding.claim,
            "found": finding.found,
            "verdict": UNTESTED if stand_in and name.startswith("allen") else finding.verdict,
        }
        for name, judge in JUDGES.items()
        if name in tables
        for finding in judge(tables[name])
    ]


def summarise_claims(rows: list[Row], skipped: list[str], stand_in: str, quick: bool) -> Summary:
    claims = [row for row in rows if row["claim"]]
    counts = Counter(row["verdict"] for row in claims)
    tested = len(claims) - counts[UNTESTED]
    summary = Summary(
        headline=f"Of {tested} claims tested, our results agree with {counts[AGREES]}, partly with "
        f"{counts[PARTLY]}, and disagree with {counts[DISAGREES]}.",
        findings=[
            f"Disagrees: {r['claim']} {r['found']}" for r in claims if r["verdict"] == DISAGREES
        ],
        cautions=_cautions(skipped, stand_in, quick),
        methods=METHODS,
    )
    columns = ["Figure", "The paper's claim", "What we found", "Verdict"]
    note = "Each figure's numbers are in tables/, under its name."
    summary.finding_tables.append(
        Table("Claims", columns, [list(r.values()) for r in claims], note)
    )
    for row in rows:
        opening = summary.captions.get(row["figure"], "We found:")
        summary.captions[row["figure"]] = f"{opening} {row['found']}"
    return summary


def _cautions(skipped: list[str], stand_in: str, quick: bool) -> list[str]:
    cautions = [
        f"Skipped for lack of data: {part}. Give {options}, or --data with a folder that holds "
        f"{file}."
        for part, options, file in map(SKIPPED.__getitem__, skipped)
    ]
    if stand_in:
        cautions.append(
            f"{stand_in} stands in for the paper's session {PAPER_SESSION}, so the claims about "
            f"that session are marked as not tested. For those, give --session {PAPER_SESSION} "
            "with --allen-cache FOLDER or --download."
        )
    if quick:
        cautions.append("This is the quick grid, with few replicates. Publish the full one.")
    return cautions
