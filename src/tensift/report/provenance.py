"""The settings and versions that made a result."""

import platform
from importlib import metadata
from typing import Any

import yaml

from tensift import __version__
from tensift.errors import listing
from tensift.report.summary import Table

_LIBRARIES = (
    "numpy", "scipy", "numba", "scikit-learn", "pandas", "h5py", "cooler", "cooltools",
    "matplotlib",
)  # fmt: skip
_CONFIG_HEADER = """\
# The settings that made this folder. To change one, edit a copy and give it to `tensift run`.
"""


def config_text(config: dict[str, Any]) -> str:
    return _CONFIG_HEADER + yaml.safe_dump(config, sort_keys=False, allow_unicode=True)


def settings_table(settings: dict[str, Any]) -> Table:
    rows = [
        [key, listing(value, most=5) if isinstance(value, list) else str(value)]
        for key, value in settings.items()
        if value not in (None, [], "")
    ]
    note = "Settings that are not listed were left unset. config.yaml has them all."
    return Table("Settings", ["Setting", "Value"], rows, note)


def versions_table(snakemake_version: str) -> Table:
    rows = [["tensift", __version__], ["python", platform.python_version()]]
    rows.append(["snakemake", snakemake_version])
    for library in _LIBRARIES:
        rows += [[library, found.version] for found in metadata.distributions(name=library)][:1]
    return Table("Versions", ["Software", "Version"], rows)
