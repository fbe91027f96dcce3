"""Run a script's `main` with one copy of the core: `python launch.py PACKAGE_FOLDER SCRIPT LABEL`.

A conda environment holds only the libraries. Putting the core's parent folder on the path would
let the host's libraries in with it, so the core alone is loaded by its location.
"""

import gc
import os
import runpy
import sys
from importlib import import_module
from importlib.util import module_from_spec, spec_from_file_location

# A job is short and its garbage is arrays, which need no collector. Sweeping the objects of large
# libraries, while they load and again at exit, would be a third of a small job's time.
gc.set_threshold(200_000)
# As in tensift.hdf5, for the libraries that open files by themselves.
os.environ.setdefault("HDF5_USE_FILE_LOCKING", "FALSE")

package, script, label = sys.argv[1:]
spec = spec_from_file_location("tensift", f"{package}/__init__.py")
sys.modules["tensift"] = module_from_spec(spec)
spec.loader.exec_module(sys.modules["tensift"])
# Said before the script's imports, which can take seconds.
print(import_module("tensift.progress").STARTED + label, file=sys.stderr, flush=True)
import_module("tensift.runs.job").run(runpy.run_path(script)["main"])
sys.stdout.flush()
sys.stderr.flush()
os._exit(0)
