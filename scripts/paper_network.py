"""Run one replicate of the 3-tensor model on a network's triangles."""

from pathlib import Path

from tensift.paper.network import experiment, read_triangles
from tensift.paper.replicates import run_share, save_rows


def main(
    rows: Path, network: str, users: int | None, random_state: int | None, part: int, parts: int
) -> None:
    triangles = read_triangles(Path(network), users)
    save_rows(run_share([experiment(triangles, replicates=parts)], random_state, part, parts), rows)
