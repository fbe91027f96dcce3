"""Run benchmarks, and rewrite their two pages from the latest result of each.

uv run python benchmarks/run.py            all of them
uv run python benchmarks/run.py NAME...    some; the page lists the names
"""

import argparse
import inspect
import json
import os
from concurrent.futures import ProcessPoolExecutor
from dataclasses import asdict
from importlib import import_module
from multiprocessing import get_context
from pathlib import Path

from harness import BENCHMARKS, HERE

INTRODUCTION = """\
# Benchmarks

`uv run python benchmarks/run.py` rewrites this page; give names to run some.
It reads the real data sets from `$TENSIFT_DATA` (see [data](data.md)), and installs each peer in an
environment of its own. Tensift and its peers are timed in the same run.

Each section shows its own last run. [Further benchmarks](../benchmarks/README.md) check the parts:
readers, the papers' own methods, more null data, and the constants.
"""
FURTHER = """\
# Further benchmarks

These check Tensift's parts. [The manual's page](../docs/benchmarks.md) has what a user would ask
first, and says how to run them. Each section shows its own last run. For the time of whole
commands, go by that page: the timings here leave out some of the default outputs.
"""
QUESTIONS = {
    "How well are Hi-C cells sorted?": "zits_clustering zits_cycle zits_doublets hic_naming",
    "Can I trust the maps and scores?": "zits_denoising zits_deeper hic_cell_scores "
    "hic_differences hic_boundaries",
    "Can I trust a hyperedge?": "ising_nulls_state ising_nulls_shifted ising_nulls_sorting "
    "ising_replication ising_power_synchrony",
    "Can I trust a connection or a contrast?": "directed_accuracy directed_nulls contrasts",
    "How long does it take, and how much memory?": "commands_small commands_real "
    "commands_against_release zits_atlas ising_session directed_speed",
}
VERDICTS = {True: "met", False: "**missed**", None: ""}


def hardware():
    lines = Path("/proc/cpuinfo").read_text().splitlines()
    model = next(line.split(":")[1].strip() for line in lines if line.startswith("model name"))
    kernels = os.environ.get("OPENBLAS_CORETYPE", "native")
    return f"{os.cpu_count()} cores of {model}, OpenBLAS with {kernels} kernels"


def result_file(name):
    return HERE / "results" / f"{name}.json"


def run(name):
    rows = []
    for row in BENCHMARKS[name]():
        print(f"{name}: {row.measure}: {row.result} [{row.target}] {VERDICTS[row.met]}", flush=True)
        rows.append(asdict(row) | {"met": None if row.met is None else bool(row.met)})
    result = {"hardware": hardware(), "rows": rows}
    result_file(name).write_text(json.dumps(result, indent=1, ensure_ascii=False) + "\n")


def section(name, result, level):
    title, _, method = inspect.getdoc(BENCHMARKS[name]).partition("\n")
    lines = [f"{'#' * level} {title.rstrip('.')}", "", f"`{name}`. {method.strip()}", ""]
    lines += ["| Measure | Result | Target | |", "|---|---|---|---|"]
    for row in result["rows"]:
        cells = [row["measure"], row["result"], row["target"], VERDICTS[row["met"]]]
        lines.append(f"| {' | '.join(cells)} |")
    return "\n".join(lines) + "\n"


def write_pages():
    done = [name for name in BENCHMARKS if result_file(name).exists()]
    results = {name: json.loads(result_file(name).read_text()) for name in done}
    machines = "; ".join(sorted({result["hardware"] for result in results.values()}))
    manual = [INTRODUCTION, f"Hardware: {machines}.\n"]
    for question, names in QUESTIONS.items():
        manual.append(f"## {question}\n")
        manual += [section(name, results.pop(name), 3) for name in names.split() if name in done]
    (HERE.parent / "docs" / "benchmarks.md").write_text("\n".join(manual))
    further = [section(name, result, 2) for name, result in results.items()]
    (HERE / "README.md").write_text("\n".join([FURTHER, *further]))


if __name__ == "__main__":
    for module in sorted(HERE.glob("bench_*.py")):
        import_module(module.stem)
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help=", ".join(BENCHMARKS))
    parser.add_argument("--page-only", action="store_true", help="only rewrite the pages")
    options = parser.parse_args()
    for name in [] if options.page_only else options.names or BENCHMARKS:
        # Each in a process of its own, since a child's peak memory starts from its parent's.
        with ProcessPoolExecutor(1, get_context("fork")) as process:
            process.submit(run, name).result()
    write_pages()
