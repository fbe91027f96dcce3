"""Run a script's `main` with one copy of the core: `python launch.py PACKAGE_FOLDER SCRIPT LABEL`.

A conda environment holds only the libraries. Putting the core's parent folder on the path would
let the host's libraries in with it, so the core alone is loaded by its location.
"""

import gc
import os
import sys
from importlib import import_module
from importlib.util import module_from_spec, spec_from_file_location

# A job is short and its garbage is arrays, which need no collector. Sweeping the objects of large
# libraries, while they load and again at exit, would be a third of a small job's time.
gc.set_threshold(200_000)
# As in tensift.hdf5, for the libraries that open files by themselves.
os.environ.setdefault("HDF5_USE_FILE_LOCKING", "FALSE")

package, *arguments = sys.argv[1:]
spec = spec_from_file_location("tensift", f"{package}/__init__.py")
sys.modules["tensift"] = module_from_spec(spec)
spec.loader.exec_module(sys.modules["tensift"])
import_module("tensift.runs.warm").main(*arguments)
