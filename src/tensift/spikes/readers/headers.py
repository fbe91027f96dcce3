"""What labs call the columns of their tables, and the unit of time that a header states."""

from tensift.spikes.settings import TimeUnit
from tensift.tables import column_key

UNIT_WORDS: dict[TimeUnit, tuple[str, ...]] = {
    "s": ("s", "sec", "secs", "seconds"),
    "ms": ("ms", "msec", "milliseconds"),
    "us": ("us", "µs", "usec", "microseconds"),
    "samples": ("sample", "samples"),
}


def _timed(*names: str) -> tuple[str, ...]:
    """The names, also with a unit: `time`, `time_ms` and `Time (ms)`."""
    words = [word for spellings in UNIT_WORDS.values() for word in spellings]
    return (*names, *(f"{name} {word}" for name in names for word in words))


ALIASES = {
    "unit_id": ("unit", "cluster_id", "cluster", "neuron", "neuron_id", "cell", "cell_id", "id"),
    "area": (
        "structure_acronym",
        "ecephys_structure_acronym",
        "brain_area",
        "brain_region",
        "region",
        "location",
    ),
    "probe": ("probe_description", "probe_name"),
    "time": (*_timed("spike_time", "time", "spike_times", "timestamp", "t"), "sample", "samples"),
    "trial": (
        *(f"trial {word}" for word in ("id", "number", "num", "no", "index", "idx")),
        *("trials", "repeat", "repetition", "sweep", "stimulus_presentation_id"),
    ),
    "start_time": _timed(
        "start_time", "start", "onset", "onset_time", "event_time", "time", "trial_start"
    ),
    "stop_time": _timed(
        "stop_time", "stop", "end_time", "end", "offset", "offset_time", "trial_end"
    ),
    "duration": _timed("duration"),
    "stimulus": ("stimulus_name",),
}


def stated_unit(header: str) -> TimeUnit | None:
    key = column_key(header)
    endings = {column_key(word): unit for unit, words in UNIT_WORDS.items() for word in words}
    found = [ending for ending in endings if key.endswith(ending)]
    return endings[max(found, key=len)] if found else None
