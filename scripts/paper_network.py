"""Run one replicate of the 3-tensor model on a network's triangles."""

from pathlib import Path

from tensift import job
from tensift.paper.network import read_triangles
from tensift.paper.network_experiment import experiment
from tensift.paper.replicates import run_share, save_rows


def main(
    rows: Path, network: str, users: int | None, random_state: int | None, part: int, parts: int
) -> None:
    triangles = read_triangles(Path(network), users)
    save_rows(run_share([experiment(triangles, replicates=parts)], random_state, part, parts), rows)


if __name__ == "__main__":
    job.run(main)
