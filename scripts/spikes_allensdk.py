"""Read an Allen session with allensdk itself, and export it as a folder of plain tables.

This runs in allensdk's environment (envs/allensdk.yaml), which lacks Tensift's libraries.
"""

from pathlib import Path

import numpy as np
import pyarrow as pa
from allensdk.brain_observatory.ecephys.ecephys_session import EcephysSession
from pyarrow import parquet

from tensift.errors import InputError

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


def main(session: str, all_units: bool, exported: Path) -> None:
    filters = NO_FILTERS if all_units else {}
    exported.mkdir()
    try:
        # allensdk's cache classes would download the file again on any error.
        export(EcephysSession.from_nwb_path(session, api_kwargs=filters), exported)
    except Exception as error:  # allensdk reads lazily, and raises every kind for a bad file
        raise InputError(f"allensdk cannot export {session}: {error!r:.300}") from None
