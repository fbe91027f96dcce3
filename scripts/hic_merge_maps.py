"""Join the shares of the per-cell maps."""

from pathlib import Path

from tensift.hic.outputs.coolers import merge_scools
from tensift.hic.outputs.false_zeros import Tally, summarise_zeros


def main(
    imputed_parts: list[Path],
    denoised_parts: list[Path],
    imputed: Path,
    denoised: Path,
    tallies: list[Path],
    summary: Path,
) -> None:
    summarise_zeros(list(map(Tally.load, tallies))).save(summary)
    merge_scools(imputed_parts, imputed)
    merge_scools(denoised_parts, denoised)
