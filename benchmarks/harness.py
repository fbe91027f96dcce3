"""What the benchmarks share: real data, peers' environments, timing and the record of results.

A benchmark is a function marked `@benchmark` that yields `Row`s. `run.py` runs them, keeps each
one's rows in `results/`, and renders them into `docs/benchmarks.md` and `README.md` here.
"""

import os
import subprocess
import time
from collections.abc import Callable, Iterable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from multiprocessing import get_context
from pathlib import Path

HERE = Path(__file__).parent
DATA = Path(os.environ.get("TENSIFT_DATA", HERE.parents[1] / "shared" / "data"))
CACHE = HERE / ".cache"


@dataclass
class Row:
    measure: str
    result: str
    target: str = ""
    met: bool | None = None  # None where there is no target


Benchmark = Callable[[], Iterable[Row]]
BENCHMARKS: dict[str, Benchmark] = {}


def benchmark(function: Benchmark) -> Benchmark:
    """Register a benchmark. Its docstring is a title line, then the method, for the docs."""
    BENCHMARKS[function.__name__] = function
    return function


def peer_python(name: str, *, no_deps: Iterable[str] = ()) -> Path:
    """The interpreter of an environment that holds `peers/<name>.txt`, built on first use."""
    folder = CACHE / f"env-{name}"
    python = folder / "bin" / "python"
    if not (folder / "ready").exists():  # on 3.11, since several peers have no newer builds
        install = ["uv", "pip", "install", "--quiet", "--compile-bytecode", "--python", python]
        install += ["--excludes", HERE / "peers" / "excluded.txt"]
        subprocess.run(["uv", "venv", "--quiet", "--clear", "--python", "3.11", folder], check=True)
        subprocess.run([*install, "-r", HERE / "peers" / f"{name}.txt"], check=True)
        for package in no_deps:
            subprocess.run([*install, "--no-deps", package], check=True)
        (folder / "ready").touch()
    return python


def with_threads(threads: int) -> dict[str, str]:
    """An environment in which every library uses this many threads."""
    names = ("OMP", "OPENBLAS", "MKL", "NUMBA", "RAYON")
    return os.environ | {f"{name}_NUM_THREADS": str(threads) for name in names}


@dataclass
class Cost:
    wall_s: float
    cpu_s: float
    peak_gib: float
    stdout: str


def run_process(command: Iterable[object], *, threads: int = 1, cwd: Path | None = None) -> Cost:
    """Run a command, and measure it together with its children."""
    words = [str(word) for word in command]
    started = time.perf_counter()
    process = subprocess.Popen(
        words, env=with_threads(threads), cwd=cwd, stdout=subprocess.PIPE, text=True
    )
    stdout = process.stdout.read()
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise subprocess.CalledProcessError(os.waitstatus_to_exitcode(status), words, stdout)
    wall_s = time.perf_counter() - started
    return Cost(wall_s, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 2**20, stdout)


def best_cpu_s(function: Callable[[], object], repeats: int = 3) -> float:
    """The least CPU time of several calls, which leaves out compilation and cold caches."""
    times = []
    for _ in range(repeats):
        started = time.process_time()
        function()
        times.append(time.process_time() - started)
    return min(times)


def on_all_cores(function: Callable[[object], object], items: Iterable[object]) -> list[object]:
    """`function` of each item, in processes of one thread. For accuracy, never for timing."""
    first, *rest = items
    results = [function(first)]  # the processes then inherit its data and compiled code
    with ProcessPoolExecutor(
        os.process_cpu_count(), mp_context=get_context("fork"), initializer=_one_thread
    ) as pool:
        return results + list(pool.map(function, rest))


def _one_thread() -> None:
    from threadpoolctl import threadpool_limits

    os.environ["OMP_NUM_THREADS"] = "1"
    threadpool_limits(1)
