"""Where the workflow's files are, and where a run keeps its own."""

from pathlib import Path

PACKAGE = Path(__file__).parents[1]
# A checkout has the Snakefile at its top; a wheel carries a copy inside the package.
_CHECKOUT = PACKAGE.parents[1]
WORKFLOW = _CHECKOUT if PACKAGE.parent.name == "src" else PACKAGE / "bundled"
CAPTIONS = WORKFLOW / "workflow" / "report"

# Inside each result folder.
WORK = ".tensift"
LOGS = f"{WORK}/logs"
SUMMARY = f"{WORK}/summary.json"
REPORT = "report.html"
LAUNCH = WORKFLOW / "workflow" / "launch.py"
ENGINE = WORKFLOW / "workflow" / "engine.py"
