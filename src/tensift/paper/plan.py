"""Which parts of the papers a run can make, from which files, and in how many jobs."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from tensift.errors import InputError, require_file
from tensift.hic.read import inputs as hic_inputs
from tensift.hic.settings import ReadSettings as HicSettings
from tensift.paper.settings import PaperSettings
from tensift.spikes.read import inputs as spike_inputs
from tensift.spikes.settings import ReadSettings as SpikeSettings

PAPER_SESSION = "791319847"
READINGS = ("bins", "presentations")  # what one of the paper's samples may be
OF_A_SESSION = (*READINGS, "or_rule", "default")
OF_THE_SIMULATION = ("bins", "default")
ANALYSES = (*OF_A_SESSION, "shuffled", "flashes")
KINDS = ("hypergraphs", "areas", "stimuli")  # the paper's Figures 5, 6 and 7
SIMULATED = "A simulated session with planted hyperedges"
# Each figure has a table of the same name.
FIGURES = {
    "ising": ["ising_recovery", "ising_scaling", "ising_incoherence"],
    "network": ["ising_network"],
    "allen": ["allen_control"],  # after those of each analysis
    "zits": [
        "zits_rate",
        "zits_settings",
        "zits_clustering",
        "zits_false_zeros",
        "zits_ablation",
        "zits_identifiability",
        "zip_distribution",
    ],
    "hic": ["zits_real"],
}
TABLES = FIGURES | {"allen": [*FIGURES["allen"], "allen_counts"]}
IN_FOLDER = {
    "network": "lastfm/user_friends.dat",
    "hic": "lee2019/contacts.scool",
    "labels": "lee2019/cells.tsv",
    "flashes": "allen_flashes/counts.npz",
}


@dataclass(frozen=True)
class Published:
    """What the Ising paper reports of one stimulus of its session."""

    units: int
    rows: int
    rows_total: int
    leading_areas: tuple[str, ...]  # those that occur most often in hyperedges
    leading_group: str = ""


ALLEN = {
    "natural_scenes": Published(33, 3784, 5950, ("VISp",), "visual cortex"),
    "static_gratings": Published(27, 4226, 6000, ("SUB",), "hippocampal formation"),
    "gabors": Published(12, 2945, 3645, ("LGv",)),
    "flashes": Published(23, 94, 150, ("VISam", "CA3")),
}
ALLEN_UNITS = 44  # active under any stimulus


def source(settings: PaperSettings, name: str) -> Any:
    """A setting that names data, or else its file in the data folder, or else None."""
    if (own := getattr(settings, name, None)) or name not in IN_FOLDER:
        return own
    # The folder's labels belong to the folder's cells alone.
    if not settings.data or (name == "labels" and settings.hic):
        return None
    path = Path(settings.data, IN_FOLDER[name])
    return str(path) if path.exists() else None


def topics(settings: PaperSettings) -> list[str]:
    """The parts that can be made, once their files are found in order."""
    if settings.data and not any(Path(settings.data, file).exists() for file in IN_FOLDER.values()):
        raise InputError(
            f"{settings.data} is no folder with any of {', '.join(IN_FOLDER.values())}. "
            "Name other files with --network, --hic and --labels, or --session."
        )
    if bool(source(settings, "hic")) != bool(source(settings, "labels")):
        raise InputError("The Hi-C figure needs both the cells (--hic) and their types (--labels).")
    needs = {"network": "network", "hic": "hic"}
    found = [topic for topic in FIGURES if topic not in needs or source(settings, needs[topic])]
    for topic in found:
        files(settings, topic)
    return found


def files(settings: PaperSettings, topic: str) -> list[Path]:
    """The user's files that a part reads."""
    if topic == "network":
        return [require_file(source(settings, "network"))]
    if topic == "flashes":
        return [Path(own) for own in [source(settings, topic)] if own]
    if topic == "allen" and settings.session:
        return spike_inputs.input_files(SpikeSettings(**session_settings(settings)))
    if topic == "hic":
        cells = hic_inputs.input_files(HicSettings(input=_hic_input(settings)))
        return [*cells, require_file(source(settings, "labels"))]
    return []


def table_files(topic: str) -> list[str]:
    return [f"tables/{name}.tsv" for name in TABLES[topic]]


def fitted(settings: PaperSettings) -> tuple[str, ...]:
    """The analyses of the session that is given, or else of the simulated one."""
    return OF_A_SESSION if settings.session else OF_THE_SIMULATION


def allen_names(analysis: str) -> list[str]:
    return [f"allen_{kind}_{analysis}" for kind in KINDS]


def names(settings: PaperSettings, listed: dict[str, list[str]]) -> list[str]:
    """Of the run's `FIGURES` or `TABLES`."""
    others = ["shuffled"] * bool(settings.session) + ["flashes"] * bool(source(settings, "flashes"))
    allen = [name for analysis in (*fitted(settings), *others) for name in allen_names(analysis)]
    return [
        name for topic in topics(settings) for name in allen * (topic == "allen") + listed[topic]
    ]


def all_table_files(settings: PaperSettings) -> list[str]:
    return [f"tables/{name}.tsv" for name in names(settings, TABLES)]


def parts(settings: PaperSettings, topic: str) -> int:
    """The jobs of a simulated part. A job of the network's is one replicate."""
    if topic == "network":
        return 1 if settings.quick or settings.users == "all" else 2
    return 2 if settings.quick else 8


def simulation_arguments(settings: PaperSettings, topic: str, part: str) -> dict[str, Any]:
    share = {"part": int(part), "parts": parts(settings, topic)}
    if topic != "network":
        return share
    users = settings.users or (100 if settings.quick else 500)
    return share | {
        "network": source(settings, "network"),
        "users": None if users == "all" else users,
    }


def session_settings(settings: PaperSettings) -> dict[str, Any]:
    """The settings with which `tensift spikes` would read the session."""
    reading = SpikeSettings(
        input=settings.session or "",
        allen_cache=settings.allen_cache,
        download=settings.download,
    )
    return asdict(reading)


def wants_download(settings: PaperSettings) -> bool:
    return spike_inputs.wants_download(SpikeSettings(**session_settings(settings)))


def stand_in(settings: PaperSettings) -> str:
    """The name of the session, if it stands in for the paper's. Allen's files bear their id."""
    name = Path(settings.session or SIMULATED).name
    return "" if PAPER_SESSION in name else name


def allen_arguments(settings: PaperSettings, analysis: str) -> dict[str, Any]:
    """What to fit, if no session is given."""
    if analysis == "flashes":
        return {"analysis": analysis, "counts": source(settings, "flashes")}
    return {"analysis": analysis} | ({} if settings.session else {"quick": settings.quick})


def hic_arguments(settings: PaperSettings) -> dict[str, Any]:
    return {"hic": _hic_input(settings), "labels": source(settings, "labels")}


def summary_arguments(settings: PaperSettings) -> dict[str, Any]:
    skipped = [topic for topic in FIGURES if topic not in topics(settings)]
    skipped += ["flashes"] * (not source(settings, "flashes"))
    return {"skipped": skipped, "stand_in": stand_in(settings)}


def _hic_input(settings: PaperSettings) -> tuple[str, ...]:
    return settings.hic or (source(settings, "hic"),)
