"""What the demos share."""

import math
import re
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes

from lsqkit.common import Array, FitError
from lsqkit.points import Points, check_points
from lsqkit.showing.lettering import label_axis
from lsqkit.showing.plots import draw_points
from lsqkit.variables import Variable

__all__ = ["scatter"]

ROUNDING = 1e-9  # a share of the numbers that went into a result, below which the result is only rounding error
WIDE, TALL = 75, 30  # the letters in a line of label, below a panel and beside it
GRIPS = 17  # along a line that can be dragged: they then overlap, so that it can be held anywhere


def scatter(x: Any, y: Any, *, sigma: Any = None, data: Any = None, ax: Axes | None = None, **style: Any) -> None:
    """Plot the points, with their names and units on the axes. Later `plt.plot` calls add to the same picture."""
    points = check_points(x, y, sigma, data)
    ax = ax or plt.gca()
    draw_points(ax, points, **style)
    label_axes(ax, points)
    show_years(ax, points)


def label_axes(ax: Axes, points: Points, y_label: str | None = None) -> None:
    """Label the axes with the data's names and units."""
    label_axis(ax.xaxis, points.predictor.label, WIDE)
    label_axis(ax.yaxis, points.response.label if y_label is None else y_label, TALL)


def show_years(ax: Axes, points: Points) -> None:
    """If x counts steps of some years, as the unit "5 years since 1940" says, write the year under each step."""
    if found := re.fullmatch(r"(\d+) years since (\d+)", points.predictor.unit):
        length, first = map(int, found.groups())
        ax.xaxis.set_major_formatter(lambda step, _: f"{step:g}\n{first + length * step:g}".replace("-", "−"))


def with_unit(label: str, unit: str, gap: str = " ") -> str:
    """A label, followed by its unit in brackets if it has one."""
    return f"{label}{gap}({unit})" if unit else label


def tidy(value: float, size: float) -> float:
    """The value, or 0 if it is only the rounding error left by numbers of that size."""
    return 0.0 if abs(value) <= ROUNDING * size else value


def points_of(x: Any, y: Any, data: Any = None, fewest: int = 2) -> Points:
    """Check a demo's data, which need so many distinct x. Dates become numbers of days, which sliders can move."""
    return _ready(check_points(x, y, None, data), fewest)


def points_and_place(x: Any, y: Any, data: Any, at: Any, fewest: int = 2) -> tuple[Points, float]:
    """The same, for a demo that looks `at` one more x: a date if they are dates, or None for half their range ahead."""
    points = check_points(x, y, None, data)
    place = points.x.max() + np.ptp(points.x) / 2 if at is None else points.predictor.from_user(at)
    if np.ndim(place) or not np.isfinite(place):
        raise FitError(f"at must be a single finite value of {points.x_name}, not {at!r}.")
    return _ready(points, fewest), float(place)


def _ready(points: Points, fewest: int) -> Points:
    if (found := points.distinct(fewest)) < fewest:
        raise FitError(f"This demo needs {fewest} distinct values of {points.x_name}, and the data have {found}.")
    unit = points.predictor.unit if points.predictor.origin is None else f"days since {points.predictor.show(0)}"
    return Points(points.x, points.y, None, (Variable(points.x_name, unit),), points.response)


def limits(*values: Any, margin: float = 0.08) -> tuple[float, float]:
    """Limits for an axis that holds all the values, with a margin."""
    together = np.concatenate([np.ravel(value) for value in values])
    low, high = together.min(), together.max()
    room = margin * (high - low or abs(high) or 1)
    return float(low - room), float(high + room)


def set_scene(ax: Axes, points: Points, xlim: Any = None, ylim: Any = None, **style: Any) -> None:
    """Draw the points on labelled axes whose limits stay fixed."""
    draw_points(ax, points, **style)
    label_axes(ax, points)
    show_years(ax, points)
    ax.set(xlim=xlim or limits(points.x), ylim=ylim or limits(points.y))


def across(ax: Axes) -> Array:
    """Enough x to draw a smooth curve from one side of the axes to the other."""
    return np.linspace(*ax.get_xlim(), 300)


def grips(x: Array, margin: float = 0.06) -> Array:
    """The x at which a line through the data can be held."""
    return np.linspace(*limits(x, margin=margin), GRIPS)


def slider(low: float, high: float, start: float, steps: int = 100) -> tuple[float, float, float, float]:
    """A slider that covers low to high in at least so many steps, each a round number."""
    rough = (high - low) / steps
    unit = 10.0 ** math.floor(math.log10(rough))
    step = unit * max(k for k in (1, 2, 5) if k * unit <= rough * (1 + 1e-9))
    ends = (
        math.floor(low / step + 1e-9) * step,
        math.ceil(high / step - 1e-9) * step,
        step,
        round(start / step) * step,
    )
    return tuple(float(f"{end:.12g}") for end in ends)  # type: ignore[return-value]
