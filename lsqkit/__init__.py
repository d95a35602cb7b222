"""Least squares and model selection: the small kit behind the course.

>>> import lsqkit as lk
>>> line = lk.fit("load", "length", data=lk.dataset("spring"))
>>> round(line.params["slope"], 4)
0.1831
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from . import models
from .choosing import compare, f_test, ladder
from .common import FitError, FitWarning
from .fitting.fit import fit, solve
from .fitting.result import Fit
from .tables.table import Table

if TYPE_CHECKING:
    from .exercises import exercise
    from .reading.read import read
    from .showing.sliders import explore
    from .tables.datasets import dataset

__all__ = ["Fit", "FitError", "FitWarning", "Table", "compare", "dataset", "fit", "ladder", "models", "solve"]
__all__ += ["f_test", "exercise", "explore", "read"]

_LOADED_ON_USE = {
    "dataset": "tables.datasets",
    "exercise": "exercises",
    "explore": "showing.sliders",
    "read": "reading.read",
}


def __getattr__(name: str) -> Any:
    """Load the heavier parts when they are first used, so that `import lsqkit` costs little more than NumPy."""
    if name in ("demos", "homework"):
        return import_module(f"lsqkit.{name}")
    if name in _LOADED_ON_USE:
        return getattr(import_module(f"lsqkit.{_LOADED_ON_USE[name]}"), name)
    raise AttributeError(f"module 'lsqkit' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "demos", "homework"]
