"""What the workflow must know before any job runs: a data set's files, and how to split it."""

import math
import os
import time
from functools import cache
from pathlib import Path
from typing import Any

from tensift.errors import InputError, require_file
from tensift.hic import settings as hic
from tensift.hic.read import inputs as hic_inputs
from tensift.hic.settings import PoolSettings
from tensift.ising.settings import NO_CONTRAST
from tensift.runs.config import Config, Dataset
from tensift.runs.recipe import files_digest
from tensift.settings import checked
from tensift.spikes import settings as spikes
from tensift.spikes.read import inputs as spike_inputs

SIMULATED = {"hic": "simulated/contacts.scool", "spikes": "simulated/session.nwb"}
_MB_IN_A_PART = 500
_FILES_IN_A_PART = 2000
_MOST_PARTS = 64
_MB_OF_A_SESSION = 2500
_MB_OF_SPIKES, _MOST_FITS = 100, 16
_MB_OF_SHORT_JOBS = 50
# Snakemake checks each declared input for each job. Beyond this, a digest alone watches them.
_MOST_DECLARED = 100
_settled_digest = cache(files_digest)


def short_path(path: Path) -> Path:
    """`path` from the working folder if it lies inside: Snakemake matches files by spelling."""
    whole = path.absolute()
    return whole.relative_to(Path.cwd()) if whole.is_relative_to(Path.cwd()) else whole


def out_folder(config: Config) -> Path:
    out = short_path(config.out)
    if {"{", "}"} & set(str(out)):
        raise InputError(
            f"Snakemake would take the braces in {out} for a wildcard. Run from there."
        )
    return out


def is_simulated(dataset: Dataset) -> bool:
    return dataset.values.get("simulate", False)


def values_for_jobs(dataset: Dataset) -> dict[str, Any]:
    if not is_simulated(dataset):
        return dataset.values
    source = str((dataset.folder / SIMULATED[dataset.kind]).resolve())
    return dataset.values | {"input": [source] if dataset.kind == "hic" else source}


def check_inputs(dataset: Dataset) -> None:
    """Refuse a missing or empty file before anything is written."""
    if not is_simulated(dataset):
        _find_sources(dataset)
    for path in dataset.files(("cells", "phasing_track", "model", "genes", "markers")):
        require_file(path)
    if dataset.kind == "ising" and dataset.values["contrast"] and not dataset.values["groups"]:
        raise InputError("--contrast needs --groups, the column whose values it names.")
    if wants_contrast(dataset) and dataset.values["method"] == "paper":
        raise InputError(NO_CONTRAST)
    if dataset.values.get("markers") and not dataset.values["genes"]:
        raise InputError("--markers needs --genes, to know where the markers lie.")


def sources(dataset: Dataset) -> list[Path]:
    """The files that the ingest reads. A rule of the user's own may have yet to make them."""
    if is_simulated(dataset):
        return [dataset.folder / SIMULATED[dataset.kind]]
    try:
        return _find_sources(dataset)
    except InputError:
        if missing := [path for path in dataset.files() if not path.exists()]:
            return missing
        raise


@cache
def _find_sources(dataset: Dataset) -> list[Path]:
    if dataset.kind == "hic":
        return hic_inputs.input_files(dataset.settings(hic.ReadSettings))
    if dataset.kind == "spikes":
        try:
            return spike_inputs.input_files(dataset.settings(spikes.ReadSettings))
        except InputError:
            if dataset.in_study and all(map(Path.exists, dataset.files())):
                return dataset.files()  # its own job will fail, and the others go on
            raise
    return [require_file(path) for path in dataset.files(["input"])]


def users_files(dataset: Dataset) -> list[Path]:
    if dataset.kind == "study":
        return []
    return dataset.files() + ([] if is_simulated(dataset) else sources(dataset))


def declared(paths: list[Path]) -> list[Path]:
    """Those of a job's files that Snakemake should know of.

    It takes braces for wildcards, and a file that is dated in the future for a fault of the clock.
    """
    short = [short_path(path) for path in paths] if len(paths) <= _MOST_DECLARED else []
    return [
        path
        for path in short
        if "{" not in str(path)
        and (not path.exists() or (path.is_file() and path.stat().st_mtime < time.time()))
    ]


def watched(paths: list[Path]) -> str:
    """The state of a job's files. A rule may yet remake those that are declared, but no others."""
    few = len(paths) <= _MOST_DECLARED
    return (files_digest if few else _settled_digest)(tuple(paths))


@cache
def source_mb(dataset: Dataset) -> float:
    if dataset.kind == "spikes" and wants_download(dataset):
        return _MB_OF_A_SESSION
    return sum(path.stat().st_size for path in sources(dataset) if path.is_file()) / 1e6


def parts(dataset: Dataset) -> int:
    if dataset.kind == "ising":
        return 1
    if dataset.kind == "spikes":
        return dataset.values["parts"] or min(
            int(source_mb(dataset) / _MB_OF_SPIKES) + 1, _MOST_FITS
        )
    needed = max(source_mb(dataset) / _MB_IN_A_PART, len(sources(dataset)) / _FILES_IN_A_PART)
    return dataset.values["parts"] or min(math.ceil(needed), _MOST_PARTS)


def mb_in_a_part(dataset: Dataset) -> float:
    return source_mb(dataset) / parts(dataset)


def wants_pooling(dataset: Dataset) -> bool:
    return dataset.settings(PoolSettings).wants_pooling(dataset.values["groups"])


def wants_features(dataset: Dataset) -> bool:
    return dataset.values["features"] is not False


def has_small_trains(dataset: Dataset) -> bool:
    """Whether its fit and its search for connections are both too short to use many threads."""
    is_binned = any(path.suffix == ".npz" for path in sources(dataset))
    return wants_connections(dataset) and not is_binned and source_mb(dataset) < _MB_OF_SHORT_JOBS


def wants_connections(dataset: Dataset) -> bool:
    return dataset.values.get("connections", False)


def wants_contrast(dataset: Dataset) -> bool:
    return dataset.kind in ("spikes", "ising") and any(
        map(dataset.values.get, ("contrast", "groups"))
    )


def further_questions(dataset: Dataset) -> list[str]:
    """Those that are asked beside the hyperedges. Each has a summary of its own."""
    return ["connection"] * wants_connections(dataset) + ["contrast"] * wants_contrast(dataset)


def wants_download(dataset: Dataset) -> bool:
    settings = dataset.settings(spikes.ReadSettings)
    return not is_simulated(dataset) and spike_inputs.wants_download(settings)


def wants_allensdk(dataset: Dataset) -> bool:
    return dataset.values["reader"] == "allensdk"


def allensdk_python() -> str:
    """allensdk's interpreter, for a run in which Snakemake does not manage environments."""
    if python := os.environ.get("TENSIFT_ALLENSDK_PYTHON"):
        return python
    raise InputError(
        "allensdk needs an environment of its own. End the command with `-- --sdm conda` to have "
        "it built, or set TENSIFT_ALLENSDK_PYTHON to the interpreter of one that you have."
    )


def allensdk_arguments(dataset: Dataset) -> dict[str, Any]:
    settings = checked(spikes.ReadSettings, values_for_jobs(dataset))
    return {"session": str(spike_inputs.source(settings)), "all_units": settings.all_units}


def simulation_results(dataset: Dataset) -> list[str]:
    """The input, truth and score that a simulated data set gets besides its results."""
    if not is_simulated(dataset):
        return []
    genes = ["simulated/genes.tsv", "simulated/markers.tsv"] * (dataset.kind == "hic")
    return [SIMULATED[dataset.kind], "simulated/truth.tsv", *genes, "score.tsv"]
