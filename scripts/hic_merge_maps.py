"""Join the shares of the per-cell maps."""

import shutil
from pathlib import Path

from tensift.hic.outputs.false_zeros import summarise_zeros


def main(
    imputed_parts: list[Path],
    denoised_parts: list[Path],
    imputed: Path,
    denoised: Path,
    tallies: list[Path],
    summary: Path,
) -> None:
    summarise_zeros(tallies).save(summary)
    for parts, path in ((imputed_parts, imputed), (denoised_parts, denoised)):
        if len(parts) > 1:
            from tensift.hic.outputs.coolers import merge_scools

            merge_scools(parts, path)
        else:
            # A killed run needs the part to resume. A hard link would share its time stamp, and
            # Snakemake fails a job whose input is newer than any of its outputs.
            shutil.copyfile(parts[0], path)
