"""Lesson 12: allowing for a second predictor, reading an interaction, and predictors that are nearly alike."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

import lsqkit as lk
from lsqkit.common import Array, FitError
from lsqkit.demos.drawing import across, grips, label_axes, limits, points_of, slider, tidy, with_unit
from lsqkit.points import Points
from lsqkit.showing.lettering import as_written
from lsqkit.showing.plots import BLUE, GREEN, GREY, ORANGE
from lsqkit.showing.sliders import Demo, explore
from lsqkit.text import number, plus_minus

__all__ = ["make_allowance", "move_the_zero", "twin_predictors"]

CORRELATIONS = [0.0, 0.3, 0.5, 0.7, 0.8, 0.9, 0.95, 0.98, 0.99]  # closer together near 1, where most happens
TWIN_POINTS = 25  # with noise of SD 1, unrelated predictors then have a standard error of 0.2
TWIN_REPEATS = 300  # enough to show the cloud's shape, and few enough to draw quickly


def _two_predictors(x: Any, y: Any, other: Any, data: Any) -> tuple[Points, Points]:
    """The response against x, and against the other predictor, row for row."""
    points = points_of(x, y, data)
    second = points_of(other, y, data)
    if not np.array_equal(points.y, second.y):
        raise FitError("This demo needs both predictors in every row. Leave out the rows with a gap.")
    return points, second


def _name(points: Points) -> str:
    """What to call the second predictor, which has no name of its own if it came as a bare array."""
    return "z" if points.x_name == "x" else points.x_name


def make_allowance(x: Any, y: Any, other: Any, *, data: Any = None) -> Demo:
    """Add an allowance to y for each unit of another predictor, and fit a line in x to what results."""
    points, second = _two_predictors(x, y, other, data)
    x, y, z = points.x, points.y, second.x
    best = -lk.fit({"x": x, "z": z}, y).params["z"]
    reach = tidy(1.7 * best, np.ptp(y) / np.ptp(z)) or np.ptp(y) / np.ptp(z)
    allowances = slider(min(0, reach), max(0, reach), 0, steps=80)
    plain = lk.fit(x, y)
    extra = lk.fit(x, z)  # a line fitted to y + k·z is the line for y, plus k times this one
    high = z > np.mean(z)

    def sse(allowance: float) -> float:
        return float(np.sum((plain.residuals + allowance * extra.residuals) ** 2))

    def backdrop(left: Axes, right: Axes) -> None:
        label_axes(left, points, with_unit(f"adjusted {points.response.name}", points.y_unit))
        left.set(xlim=limits(x), ylim=limits(y, y + reach * z), title="After the allowance")
        tallest = max(sse(0), sse(reach))
        right.set(xlim=limits(allowances[:2], margin=0.03), ylim=(0, 1.1 * tallest), title="What the line leaves")
        label = f"allowance for each unit of {_name(second)}"
        right.set_xlabel(label, **as_written(label))
        right.set_ylabel("SSE")

    def draw(left: Axes, right: Axes, allowance: float) -> str:
        adjusted = y + allowance * z
        slope = plain.params["slope"] + allowance * extra.params["slope"]
        left.plot(x[~high], adjusted[~high], "o", color=BLUE, label=f"{_name(second)} below the mean")
        left.plot(x[high], adjusted[high], "^", color=GREEN, label=f"{_name(second)} above the mean")
        left.plot(across(left), adjusted.mean() + slope * (across(left) - x.mean()), color=ORANGE, label="line")
        passed = np.linspace(0, allowance, 40)
        right.plot(passed, [sse(k) for k in passed], color=GREY)
        right.plot(allowance, sse(allowance), "o", color=ORANGE, markersize=9)
        return f"Slope: {number(slope, 3)}      SSE = {number(sse(allowance), 5)}"

    demo = explore(draw, backdrop, allowance=allowances)
    return demo.draggable(lambda allowance: (allowance, sse(allowance)), panel=1)


def move_the_zero(x: Any, y: Any, indicator: Any, *, data: Any = None) -> Demo:
    """Give two groups, marked 0 and 1, a line each. The indicator's coefficient depends on which x is called zero."""
    points, second = _two_predictors(x, y, indicator, data)
    x, y, d = points.x, points.y, second.x
    if set(d) != {0, 1}:
        raise FitError(f"{_name(second)} must hold only 0 and 1, to mark the two groups.")
    both = lk.fit({"d": d, "x": x, "dx": d * x}, y)
    c = both.params
    zeros = slider(x.min(), x.max() + np.ptp(x), float(np.clip(0, x.min(), x.max())), steps=40)
    ends = np.array(limits(zeros[:2], margin=0.03))

    def height(group: int, at: Any) -> Array:
        return c["intercept"] + c["x"] * at + group * (c["d"] + c["dx"] * at)

    def backdrop(ax: Axes) -> None:
        for group, marker, colour in [(0, "o", BLUE), (1, "^", GREEN)]:
            own = x[d == group]
            seen = np.array([own.min(), own.max()])
            ax.plot(own, y[d == group], marker, color=colour, markersize=5, label=f"{_name(second)} = {group}")
            ax.plot(seen, height(group, seen), color=colour)
            ax.plot(ends, height(group, ends), ":", color=colour, linewidth=1)
        label_axes(ax, points)
        ax.set(xlim=tuple(ends), ylim=limits(y, height(0, ends), height(1, ends)))

    def draw(ax: Axes, zero: float) -> str:
        gap = both.derive(lambda d, dx: d + dx * zero)
        ax.plot([zero, zero], ax.get_ylim(), "--", color=GREY, linewidth=1, label="called zero")
        ax.plot([zero, zero], [height(0, zero), height(1, zero)], color=ORANGE, linewidth=4, label="coefficient")
        estimate = plus_minus(gap.value, gap.stderr)
        return f"Coefficient of {_name(second)}: {estimate}      SSE = {number(both.sse)}"

    held = grips(np.concatenate([y, height(0, ends), height(1, ends)]))
    return explore(draw, backdrop, zero=zeros).draggable(lambda zero: (np.full(len(held), zero), held))


def twin_predictors() -> Demo:
    """Fit made-up data, y = x + z + noise, many times over, as the two predictors are made more alike."""
    random = np.random.RandomState(12)
    ones = np.ones(TWIN_POINTS)
    noise = random.normal(size=(TWIN_POINTS, TWIN_REPEATS))

    def new_direction(*columns: Array) -> Array:
        """Random values of SD 1, orthogonal to those columns, so that each correlation comes out exactly."""
        A = np.column_stack(columns)
        values = random.uniform(size=TWIN_POINTS)
        left_over = values - A @ lk.solve(A, values)
        return left_over / left_over.std()

    x = new_direction(ones)
    unrelated = new_direction(ones, x)

    def backdrop(left: Axes, right: Axes) -> None:
        left.set(xlim=(-2.6, 2.6), ylim=(-2.6, 2.6), xlabel="x", ylabel="z", title="Where we measure")
        left.plot(1, 1, "*", color=GREEN, markersize=15, zorder=3, label="P")
        left.plot(1, -1, "s", color="black", markersize=8, label="Q")
        right.set(xlim=(-4, 6), ylim=(-4, 6), xlabel="coefficient of x", ylabel="coefficient of z")
        right.set_title(f"{TWIN_REPEATS} repeats, where both are truly 1")
        right.axhline(0, color=GREY, linewidth=1)
        right.axvline(0, color=GREY, linewidth=1)

    def draw(left: Axes, right: Axes, correlation: float) -> str:
        z = correlation * x + np.sqrt(1 - correlation**2) * unrelated
        A = np.column_stack([ones, x, z])
        c0, c1, c2 = np.linalg.solve(A.T @ A, A.T @ ((x + z)[:, None] + noise))
        left.plot(x, z, "o", color=BLUE, markersize=5, label="points")
        right.plot(c1, c2, ".", color=ORANGE, alpha=0.6, markersize=4, label="one repeat's fit")
        forecasts = f"of the forecast at P: {np.std(c0 + c1 + c2):.2f}      at Q: {np.std(c0 + c1 - c2):.2f}"
        return f"SD of the coefficient of x: {c1.std():.2f}      {forecasts}"

    return explore(draw, backdrop, correlation=CORRELATIONS)
