"""Run one share of the replicates of the Ising paper's simulations."""

from pathlib import Path

from tensift.paper.ising_experiments import experiments
from tensift.paper.replicates import run_share, save_rows


def main(rows: Path, quick: bool, random_state: int | None, part: int, parts: int) -> None:
    save_rows(run_share(experiments(quick), random_state, part, parts), rows)
