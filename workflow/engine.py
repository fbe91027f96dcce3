"""Snakemake's own command line, as `tensift` starts it: `python engine.py OPTIONS`."""

import atexit
import gc
import sys
from importlib import import_module
from types import ModuleType


class Deferred(ModuleType):
    """Stands in for a module until something is asked of it."""

    def __getattr__(self, name: str) -> object:
        if sys.modules.get(self.__name__) is self:
            del sys.modules[self.__name__]
        return getattr(import_module(self.__name__), name)


# The Slurm plugin imports pandas for an optional report, which would be a third of the start.
sys.modules["pandas"] = Deferred("pandas")
# Collecting garbage among the many imports, and again at the exit, would add a second to each run.
gc.set_threshold(200_000)
atexit.register(gc.freeze)
import_module("snakemake.cli").main()
