"""Run one share of the replicates of the ZITS paper's simulations."""

from pathlib import Path

from tensift.paper import zits_experiments
from tensift.paper.replicates import run_share, save_rows


def main(rows: Path, quick: bool, random_state: int | None, part: int, parts: int) -> None:
    experiments = [*zits_experiments.experiments(quick), zits_experiments.zip_distribution()]
    save_rows(run_share(experiments, random_state, part, parts), rows)
