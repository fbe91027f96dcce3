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
            continue
        # The part must stay until this job has ended, or a killed run could not resume.
        try:
            path.hardlink_to(parts[0])
        except OSError:  # exFAT and some network drives have no hard links
            shutil.copyfile(parts[0], path)
