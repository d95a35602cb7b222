"""Least squares and model selection: the small kit behind the course.

>>> import lsqkit as lk
>>> line = lk.fit("load", "length", data=lk.dataset("spring"))
>>> round(line.params["slope"], 4)
0.1831
"""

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

__all__ = [
    "Fit",
    "FitError",
    "FitWarning",
    "Table",
    "compare",
    "dataset",
    "exercise",
    "explore",
    "f_test",
    "fit",
    "ladder",
    "models",
    "read",
    "solve",
]

_LOADED_ON_USE = {
    "dataset": "lsqkit.tables.datasets:dataset",
    "demos": "lsqkit.demos:",
    "exercise": "lsqkit.exercises:exercise",
    "explore": "lsqkit.showing.sliders:explore",
    "homework": "lsqkit.homework:",
    "read": "lsqkit.reading.read:read",
}


def __getattr__(name: str) -> Any:
    """Load the heavier parts when they are first used, so that `import lsqkit` costs little more than NumPy."""
    if name in _LOADED_ON_USE:
        from pkgutil import resolve_name

        return resolve_name(_LOADED_ON_USE[name])
    raise AttributeError(f"module 'lsqkit' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "demos", "homework"]
