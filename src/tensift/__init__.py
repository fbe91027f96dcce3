"""Tensor models for single-cell Hi-C and for multi-neuron interactions."""

from importlib import import_module
from typing import Any

__version__ = "0.1.0"

# Imported on first use, so that `tensift --help` and small jobs do not wait for numba.
_HOMES = {
    "Contacts": "containers.contacts",
    "InputError": "errors",
    "Recording": "containers.spikes",
    "TensorIsing": "ising.estimator",
    "ZITS": "zits.estimator",
    "load_model": "model_file",
    "nodewise_lasso_path": "ising.lasso",
    "preprocess_spikes": "spikes.stimuli",
    "read_contacts": "hic.read",
    "read_spikes": "spikes.read",
    "recovery_conditions": "ising.theory",
    "sample_ising": "ising.sampler",
    "save_model": "model_file",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'tensift' has no attribute {name!r}")
    return getattr(import_module(f"tensift.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
