"""The few names that every layer shares."""

import sys
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping
from linecache import getline
from numbers import Integral
from time import process_time
from traceback import walk_stack, walk_tb
from typing import Any

import numpy as np

Array = np.ndarray
Pair = tuple[Array, Any]
Strings = list[str]
Names = tuple[str, ...]
Values = Mapping[str, float]  # by the name of a parameter
Map = Callable[[Array], Array]  # such as a curve, from x to y
EPSILON = sys.float_info.epsilon
PATIENCE = 2.0  # seconds of computing, after which a loop shows its progress
REFRESH = 0.5  # seconds between one showing and the next

# A decorator for work in which what is not defined becomes NaN on purpose, so that NumPy should not warn of it.
quietly = np.errstate(all="ignore")


class FitError(ValueError):
    """The data cannot be fitted as asked. The message says why, and what to do."""

    def _render_traceback_(self) -> Strings:
        """What a notebook shows: the message first, and then only the user's own lines."""
        lines = [f"FitError: {self}"]
        for frame, number in walk_tb(self.__traceback__):
            if frame.f_globals.get("__name__") == "__main__":
                lines.append(f"  line {number}: {getline(frame.f_code.co_filename, number).strip()}")
        return lines


class FitWarning(UserWarning):
    """The fit succeeded, but there is something that you should know, such as a point left out."""


class ReadOnly(dict):
    """A dict that cannot be changed. Its copies are plain."""

    def _refuse(self, *args: Any, **options: Any) -> Any:
        raise TypeError("This cannot be changed. Copy it with dict(...), or as in Table({**table, 'new': values}).")

    __setitem__ = __delitem__ = __ior__ = clear = pop = popitem = setdefault = update = _refuse

    def __reduce__(self) -> tuple:
        return dict, (dict(self),)


def standardised(values: Array, sigma: Array | None) -> Array:
    """Values in units of their error bars, if there are any."""
    return values if sigma is None else values / sigma


def largest(values: Array) -> Any:
    """The greatest size, whatever its sign."""
    return abs(values).max()


def predictors_in(x: Array) -> Array:
    """One row for each predictor, whether there is one or several."""
    return x[None] if x.ndim == 1 else x.T


def thinned(values: Array, most: int) -> Array:
    """Every so many of the values, so that at most this many are left."""
    return values[:: 1 + len(values) // most]


def check_count(value: Any, meaning: str) -> None:
    if not isinstance(value, Integral) or value < 1:
        raise FitError(f"{meaning}, so it is a whole number of at least 1, not {value!r}.")


def warn(message: str) -> None:
    """Issue a `FitWarning` that points at the user's own line of code."""
    for level, (frame, _) in enumerate(walk_stack(sys._getframe()), 1):
        if not frame.f_globals.get("__name__", "").startswith(("lsqkit", "numpy")):
            return warnings.warn(message, FitWarning, level)


def counted(items: Iterable, label: str) -> Iterator:
    """Pass the items on. If the loop over them proves slow, count them in one line, which is wiped at the end."""
    due = process_time() + PATIENCE
    line = ""
    try:
        for done, item in enumerate(items):
            if process_time() > due:
                line = f"{label}: {done:,} so far"
                due = process_time() + REFRESH
                print(line, end="\r", flush=True)
            yield item
    finally:
        if line:
            print(" " * len(line), end="\r", flush=True)
