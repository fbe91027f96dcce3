"""Run benchmarks, and rewrite docs/benchmarks.md from the latest result of each.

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

`uv run --group benchmarks python benchmarks/run.py` rewrites this page; give names to run some.
It reads the real data sets from `$TENSIFT_DATA` (see [data](data.md)), and installs each peer in an
environment of its own. Tensift and its peers are timed in the same run.

Each section shows its own last run. For the time of whole commands with all of today's default
outputs, see `commands_against_release`: the other timings of commands leave some of those out.
"""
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


def section(name, result):
    title, _, method = inspect.getdoc(BENCHMARKS[name]).partition("\n")
    lines = [f"## {title.rstrip('.')}", "", f"`{name}`. {method.strip()}", ""]
    lines += ["| Measure | Result | Target | |", "|---|---|---|---|"]
    for row in result["rows"]:
        cells = [row["measure"], row["result"], row["target"], VERDICTS[row["met"]]]
        lines.append(f"| {' | '.join(cells)} |")
    return "\n".join(lines) + "\n"


def write_page():
    done = [name for name in BENCHMARKS if result_file(name).exists()]
    results = {name: json.loads(result_file(name).read_text()) for name in done}
    machines = "; ".join(sorted({result["hardware"] for result in results.values()}))
    sections = [section(name, result) for name, result in results.items()]
    page = "\n".join([INTRODUCTION, f"Hardware: {machines}.\n", *sections])
    (HERE.parent / "docs" / "benchmarks.md").write_text(page)


if __name__ == "__main__":
    for module in sorted(HERE.glob("bench_*.py")):
        import_module(module.stem)
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help=", ".join(BENCHMARKS))
    parser.add_argument("--page-only", action="store_true", help="only rewrite the page")
    options = parser.parse_args()
    for name in [] if options.page_only else options.names or BENCHMARKS:
        # Each in a process of its own, since a child's peak memory starts from its parent's.
        with ProcessPoolExecutor(1, get_context("fork")) as process:
            process.submit(run, name).result()
    write_page()
