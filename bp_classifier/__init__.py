"""A classifier of spoken words and of feature tables, on back-propagation networks.

    from bp_classifier import load
    label, confidence = load().classify(samples, rate)

docs/classifier.md is the manual.
"""

from importlib import import_module
from typing import Any

# Imported on first use, so that `bp-classifier --help` does not wait for numpy.
_MODULES = {
    "load": "loading",
    "train": "training",
    "evaluate": "training",
    "Prediction": "prediction",
    "StreamDetector": "audio.stream",
    "save_plot": "plots",
}
__all__ = list(_MODULES)


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
