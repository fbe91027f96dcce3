"""Threads over kernels that release the GIL. One thread count governs these and BLAS."""

import os
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from functools import lru_cache

from threadpoolctl import ThreadpoolController


def thread_count() -> int:
    """`OMP_NUM_THREADS`, which Snakemake sets to a job's threads, or else every usable core."""
    if requested := os.environ.get("OMP_NUM_THREADS"):
        return int(requested.split(",")[0])
    return os.process_cpu_count() or 1


def thread_map[Item, Result](
    function: Callable[[Item], Result], items: Iterable[Item]
) -> Iterator[Result]:
    """Yield `function(item)` in order, working only a few items ahead so that memory is bounded."""
    threads = thread_count()
    if threads == 1:
        yield from map(function, items)
        return
    with _libraries(len(sys.modules)).limit(limits=1), ThreadPoolExecutor(threads) as pool:
        pending: deque[Future[Result]] = deque()
        for item in items:
            pending.append(pool.submit(function, item))
            if len(pending) > 2 * threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()


@lru_cache(maxsize=1)
def _libraries(n_modules: int) -> ThreadpoolController:
    """Finding them takes milliseconds, and only an import can add one."""
    return ThreadpoolController()
