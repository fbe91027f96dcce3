"""Read an Allen session with allensdk itself, and export it as a folder of plain tables.

This runs in allensdk's environment (envs/allensdk.yaml), which does not have Tensift.
"""

import argparse
import sys
import tempfile
from pathlib import Path

import numpy as np
import pyarrow as pa
from allensdk.brain_observatory.ecephys.ecephys_session import EcephysSession
from pyarrow import parquet

NO_FILTERS = {
    "filter_by_validity": False,
    "filter_out_of_brain_units": False,
    "amplitude_cutoff_maximum": None,
    "presence_ratio_minimum": None,
    "isi_violations_maximum": None,
}


def export(session: EcephysSession, folder: Path) -> None:
    units = session.units[["structure_acronym", "probe_description"]]
    units.to_csv(folder / "units.tsv", sep="\t")
    presentations = session.get_stimulus_table(
        include_detailed_parameters=True, include_unused_parameters=True
    )
    presentations = presentations.drop(columns="stimulus_condition_id")
    presentations.to_csv(folder / "presentations.tsv", sep="\t")
    if len(session.invalid_times):
        session.invalid_times.to_csv(folder / "invalid_times.tsv", sep="\t")
    schema = pa.schema([("unit_id", pa.int64()), ("time", pa.float64())])
    with parquet.ParquetWriter(folder / "spikes.parquet", schema) as writer:
        for unit, times in session.spike_times.items():
            writer.write_table(pa.table([np.full(len(times), unit), times], schema=schema))


def export_whole(session: EcephysSession, folder: Path) -> None:
    """Let `folder` appear only once it is complete."""
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
        draft = Path(scratch, "draft")
        draft.mkdir()
        export(session, draft)
        draft.replace(folder)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("session", type=Path, help="the session's NWB file")
    parser.add_argument("folder", type=Path, help="a new folder for the tables")
    parser.add_argument("--all-units", action="store_true", help="turn the unit filters off")
    arguments = parser.parse_args()
    filters = NO_FILTERS if arguments.all_units else {}
    try:
        # allensdk's cache classes would download the file again on any error.
        session = EcephysSession.from_nwb_path(str(arguments.session), api_kwargs=filters)
        export_whole(session, arguments.folder)
    except Exception as error:  # allensdk reads lazily, and raises every kind for a bad file
        sys.exit(f"error: allensdk cannot export {arguments.session}: {error!r:.300}")


if __name__ == "__main__":
    main()
