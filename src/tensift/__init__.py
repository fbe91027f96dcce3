"""Tensor models for single-cell Hi-C and for multi-neuron interactions."""

from importlib import import_module
from typing import Any

__version__ = "0.1.0"

# Imported on first use, so that `tensift --help` and small jobs do not wait for numba.
# Editors read __init__.pyi instead.
_HOMES = {
    "Contacts": "containers.contacts",
    "InputError": "errors",
    "Recording": "containers.spikes",
    "Samples": "containers.samples",
    "TensorIsing": "ising.estimator",
    "ZITS": "zits.estimator",
    "contrast_spikes": "spikes.contrast",
    "find_connections": "spikes.directed.connections",
    "load_model": "zits.model_file",
    "nodewise_lasso_path": "ising.paper.lasso",
    "preprocess_spikes": "spikes.preprocess",
    "read_contacts": "hic.read.contacts",
    "read_result": "results",
    "read_spikes": "spikes.read.recording",
    "recovery_conditions": "ising.paper.theory",
    "sample_ising": "ising.sampler",
    "save_model": "zits.model_file",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'tensift' has no attribute {name!r}")
    return getattr(import_module(f"tensift.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
