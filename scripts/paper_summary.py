"""Judge each claim of the papers from the tables, and say what was skipped."""

from pathlib import Path

from tensift.paper import allen_claims
from tensift.paper.summary import claim_rows, summarise_claims
from tensift.paper.tables import read_rows, write_rows


def main(
    tables: list[Path], claims: Path, summary: Path, skipped: list[str], stand_in: str, quick: bool
) -> None:
    named = {table.stem: read_rows(table) for table in tables}
    rows = claim_rows(named, stand_in)
    write_rows(rows, claims)
    result = summarise_claims(rows, skipped, stand_in, quick)
    if "allen_counts" in named:
        result.cautions += allen_claims.cautions(named["allen_counts"])
    result.save(summary)
