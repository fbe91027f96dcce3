"""Turn a command line into a config, start the workflow on it, and say how it ended."""

import argparse
import json
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from tensift.cli.arguments import parse_arguments
from tensift.cli.watch import run_calmly
from tensift.errors import InputError
from tensift.report.summary import Summary
from tensift.runs import layout, plan, warm
from tensift.runs.config import Config, load_config, parse_config
from tensift.runs.options import options
from tensift.runs.recipe import digest


def main(words: Sequence[str] | None = None) -> None:
    arguments = parse_arguments(sys.argv[1:] if words is None else words)
    try:
        _run(arguments)
    except InputError as error:
        sys.exit(f"error: {error}")
    except OSError as error:
        sys.exit(f"error: {error.filename or 'The run'}: {error.strerror}. Fix that and run again.")
    except KeyboardInterrupt:
        print("\nInterrupted. The same command resumes the run.", file=sys.stderr)
        sys.exit(130)


def _run(arguments: argparse.Namespace) -> None:
    if not arguments.profile:
        warm.start()
    if arguments.command == "run":
        raw, config = _read_config(Path(arguments.config))
        directory = Path.cwd()
    else:
        raw = _config_of_command(arguments)
        config = parse_config(raw)
        directory = config.out
    for dataset in config.datasets.values():
        plan.check_inputs(dataset)
    # Jobs on a cluster read this file later, so another run must not be able to change it.
    text = json.dumps(raw)
    config_file = directory / ".snakemake" / "configs" / f"{digest([text.encode()])}.json"
    if not config_file.exists() or config_file.read_text() != text:
        config_file.parent.mkdir(parents=True, exist_ok=True)
        config_file.write_text(text)
    command = _snakemake_command(arguments, config_file, directory)
    folders = {name: dataset.folder for name, dataset in config.with_study().items()}
    try:
        if run_calmly(command, folders, verbose=arguments.verbose):
            _print_summaries(config)
    except InputError:
        if config.study:  # it goes on without the sessions that fail
            _print_summaries(config)
        raise


def _read_config(path: Path) -> tuple[dict[str, Any], Config]:
    raw = load_config(path)
    try:
        config = parse_config(raw)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    return config.as_plain(), config


def _config_of_command(arguments: argparse.Namespace) -> dict[str, Any]:
    kind = arguments.command
    entry = {"kind": kind}
    for key, option in options(kind).items():
        value = getattr(arguments, key)
        is_repeated = option.is_list and not option.is_file and value
        entry[key] = ",".join(value) if is_repeated else value
    folder = Path(arguments.out).expanduser().resolve()
    alone = {"out": str(folder), "subfolders": False, "datasets": {folder.name: entry}}
    return parse_config(alone).as_plain()


def _snakemake_command(
    arguments: argparse.Namespace, config_file: Path, directory: Path
) -> list[str]:
    command = [sys.executable, "-P", layout.ENGINE, "--snakefile", layout.WORKFLOW / "Snakefile"]
    command += ["--configfile", config_file, "--directory", directory]
    if arguments.profile:
        shipped = layout.WORKFLOW / "workflow" / "profiles" / arguments.profile
        command += ["--profile", shipped if shipped.is_dir() else arguments.profile]
    if arguments.cores or not arguments.profile:
        command += ["--cores", arguments.cores or "all"]
    return [*map(str, command), *arguments.snakemake]


def _print_summaries(config: Config) -> None:
    for name, dataset in config.with_study().items():
        report = dataset.folder / layout.REPORT
        if not report.exists():
            continue  # Snakemake was asked for less than everything
        summary = Summary.load(dataset.folder / layout.SUMMARY)
        print(f"\n{name}: {summary.headline}" if config.subfolders else f"\n{summary.headline}")
        for question in plan.further_questions(dataset):
            print(*Summary.load(dataset.folder / layout.WORK / f"{question}_summary.json").findings)
        for caution in [] if dataset.in_study else summary.cautions:
            print(f"Note: {caution}")
        print(f"Report: {report}")
