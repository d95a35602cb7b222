"""The few names that every layer shares."""

import sys
import time
import traceback
import warnings
from collections.abc import Callable, Mapping
from linecache import getline
from typing import Any

from numpy.typing import NDArray

Array = NDArray[Any]
Values = Mapping[str, float]  # by the name of a parameter
Map = Callable[[Array], Array]  # such as a curve, from x to y
EPSILON = sys.float_info.epsilon
PATIENCE = 2.0  # seconds of computing, after which work shows its progress
REFRESH = 0.5  # seconds between one showing and the next


class FitError(ValueError):
    """The data cannot be fitted as asked. The message says why, and what to do."""

    def _render_traceback_(self) -> list[str]:
        """What a notebook shows: the message first, and then only the user's own lines."""
        lines = [f"FitError: {self}"]
        for frame, number in traceback.walk_tb(self.__traceback__):
            if frame.f_globals.get("__name__") == "__main__":
                source = getline(frame.f_code.co_filename, number).strip()
                lines.append(f"  line {number}: {source}")
        return lines


class FitWarning(UserWarning):
    """The fit succeeded, but there is something that you should know, such as a point left out."""


def standardised(values: Array, sigma: Array | None) -> Array:
    """Values in units of their error bars, if there are any."""
    return values if sigma is None else values / sigma


def warn(message: str) -> None:
    """Issue a `FitWarning` that points at the user's own line of code."""
    frame = sys._getframe()
    level = 1
    while frame.f_back and frame.f_globals.get("__name__", "").startswith(("lsqkit", "contextlib", "numpy")):
        frame = frame.f_back
        level += 1
    warnings.warn(message, FitWarning, stacklevel=level)


class Progress:
    """One line that counts the steps of slow work, and is wiped at the end. Use it in a `with`, and call `tick`."""

    def __init__(self, label: str):
        self.label = label
        self.steps = 0
        self.line = ""
        self.due = time.process_time() + PATIENCE

    def tick(self, steps: int = 1) -> None:
        self.steps += steps
        if time.process_time() > self.due:
            self.line = f"{self.label}: {self.steps:,} so far"
            self.due = time.process_time() + REFRESH
            print(self.line, end="\r", flush=True)

    def __enter__(self) -> "Progress":
        return self

    def __exit__(self, *_: object) -> None:
        if self.line:
            print(" " * len(self.line), end="\r", flush=True)
