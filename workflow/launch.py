"""Run a script against one copy of the core: `python launch.py PACKAGE_FOLDER SCRIPT`.

A conda environment holds only the libraries. Putting the core's parent folder on the path would
let the host's libraries in with it, so the core alone is loaded by its location.
"""

import runpy
import sys
from importlib.util import module_from_spec, spec_from_file_location

package, script = sys.argv[1:]
spec = spec_from_file_location("tensift", f"{package}/__init__.py")
sys.modules["tensift"] = module_from_spec(spec)
spec.loader.exec_module(sys.modules["tensift"])
runpy.run_path(script, run_name="__main__")
