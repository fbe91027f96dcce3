"""Judge each claim of the papers from the tables, and say what was skipped."""

from pathlib import Path

from tensift import job
from tensift.paper.summary import claim_rows, summarise_claims
from tensift.paper.tables import read_rows, write_rows


def main(
    tables: list[Path], claims: Path, summary: Path, skipped: list[str], stand_in: str, quick: bool
) -> None:
    rows = claim_rows({table.stem: read_rows(table) for table in tables}, stand_in)
    write_rows(rows, claims)
    summarise_claims(rows, skipped, stand_in, quick).save(summary)


if __name__ == "__main__":
    job.run(main)
