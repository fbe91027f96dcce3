"""The command line. Each analysis's options come from its settings classes."""

import argparse
import re
from collections.abc import Sequence

from tensift import __version__
from tensift.errors import suggestion
from tensift.runs.options import Option, options

_PURPOSES = {
    "hic": "Cluster single-cell Hi-C cells, find false zeros and denoise their maps.",
    "spikes": "Find signed interactions among the neurons of a recording.",
    "ising": "Find signed interactions among the columns of a two-valued table.",
    "paper": "Reproduce the figures of both papers.",
    "run": "Run a config of many data sets, here or on a cluster.",
}
_EXAMPLES = {
    "hic": [
        "tensift hic cells.scool --out results/cortex",
        "tensift hic pairs/ --cells cells.csv --batch donor --clusters 4 --out results/cortex",
    ],
    "spikes": [
        "tensift spikes session.nwb --out results/session",
        "tensift spikes spikes.csv --presentations trials.csv --areas VISp,CA1 --out results/v1",
        "tensift spikes sessions/*.nwb --contrast flashes,gabors --out results/study",
    ],
    "ising": ["tensift ising votes.tsv --order 4 --out results/votes"],
    "paper": ["tensift paper --quick --out results/paper"],
    "run": ["tensift run study.yaml", "tensift run study.yaml --profile slurm"],
}


def parse_arguments(words: Sequence[str]) -> argparse.Namespace:
    """Parse a command line. What is meant for Snakemake ends up in `snakemake`."""
    words = list(words)
    cut = words.index("--") if "--" in words else len(words)
    parser = build_parser()
    arguments, unknown = parser.parse_known_args(_attach_negative_values(words[:cut]))
    if unknown and arguments.command != "run":
        parser.exit(2, f"error: {_unknown_option(unknown[0], arguments.command)}\n")
    arguments.snakemake = unknown + words[cut + 1 :]
    return arguments


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="tensift",
        description="Tensor models for single-cell Hi-C and for multi-neuron interactions.",
        epilog=_examples([examples[0] for examples in _EXAMPLES.values()]),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=f"tensift {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, purpose in _PURPOSES.items():
        command = commands.add_parser(
            name,
            help=purpose,
            description=purpose,
            usage=f"tensift {name} {_required(name)} [options] [-- SNAKEMAKE OPTIONS]",
            epilog=_examples(_EXAMPLES[name]),
            formatter_class=argparse.RawDescriptionHelpFormatter,
            allow_abbrev=False,
        )
        _add_running(command, name)
        if name != "run":
            _add_settings(command, name)
    return parser


def _required(name: str) -> str:
    if name == "run":
        return "CONFIG"
    source = options(name).get("input")
    return ("" if source is None else "INPUT... " if source.is_list else "INPUT ") + "--out DIR"


def _examples(lines: list[str]) -> str:
    return "examples:\n" + "\n".join(f"  {line}" for line in lines)


def _add_running(command: argparse.ArgumentParser, name: str) -> None:
    if name == "run":
        command.add_argument("config", metavar="CONFIG", help="A YAML file of data sets.")
    else:
        command.add_argument("--out", required=True, metavar="DIR", help="The result folder.")
    command.add_argument("--cores", "-c", type=_cores, metavar="N", help="Default: all.")
    command.add_argument(
        "--profile", metavar="FOLDER", help="A Snakemake profile, or `slurm` for the shipped one."
    )
    command.add_argument("--verbose", action="store_true", help="Show Snakemake's own log.")


def _cores(word: str) -> str:
    if not re.fullmatch(r"all|[1-9]\d*", word):
        raise argparse.ArgumentTypeError("give a number of 1 or more, or 'all'")
    return word


def _add_settings(command: argparse.ArgumentParser, kind: str) -> None:
    groups: dict[str, argparse._ArgumentGroup] = {}
    for key, option in options(kind).items():
        text = _help(option)
        if key == "input":
            count = "*" if option.is_list or kind == "spikes" else "?"
            command.add_argument(key, nargs=count, metavar="INPUT", help=text)
            continue
        if option.stage not in groups:
            groups[option.stage] = command.add_argument_group(option.stage)
        group = groups[option.stage]
        if option.is_switch:
            action = "store_true" if option.default is False else argparse.BooleanOptionalAction
            group.add_argument(option.flag, action=action, default=None, help=text)
        elif option.is_list:
            group.add_argument(option.flag, action="append", metavar=option.shape, help=text)
        else:
            group.add_argument(option.flag, metavar=option.shape, help=text)


def _help(option: Option) -> str:
    default = f" Default: {option.shown_default}." if option.shown_default else ""
    return (option.help + default).replace("%", "%%")


def _attach_negative_values(words: list[str]) -> list[str]:
    """argparse takes `-0.1,0.3` for an option, unless it is written `--window=-0.1,0.3`."""
    joined: list[str] = []
    for word in words:
        if re.match(r"-[\d.]", word) and joined and re.fullmatch(r"--[\w-]+", joined[-1]):
            joined[-1] += f"={word}"
        else:
            joined.append(word)
    return joined


def _unknown_option(word: str, kind: str) -> str:
    if not word.startswith("-"):
        return f"'{word}' is one argument too many. See `tensift {kind} --help`."
    flags = ["--out", "--cores", "--profile", *(option.flag for option in options(kind).values())]
    return f"Unknown option '{word}'. {suggestion(word.split('=')[0], flags)}"
