"""Lesson 07: the polynomial through every point, the spline's conditions, and the smoothing penalty."""

import math
from functools import cache
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from lsqkit import models
from lsqkit.common import Array
from lsqkit.demos.drawing import label_axes, limits, points_of, set_scene, slider
from lsqkit.fitting.result import Fit
from lsqkit.models.base import Model
from lsqkit.points import Points
from lsqkit.showing.plots import BLUE, GREEN, GREY, ORANGE, draw_points
from lsqkit.showing.sliders import Demo, explore
from lsqkit.text import number

__all__ = ["close_the_kinks", "curves_through", "stiffen_the_spline", "through_every_point"]

MOST_POINTS = 30  # for the polynomial: by then it has shown what it does


def _knots(x: Any, y: Any, data: Any, model: Model = models.spline) -> Points:
    """Points that a curve can pass through: at least three, in order, and each x once."""
    points = points_of(x, y, data, fewest=3)
    model.check(points)
    knots, first = np.unique(points.x, return_index=True)
    return points._replace(x=knots, y=points.y[first])


def _second_derivatives(knots: Array, heights: Array) -> Array:
    """The natural spline's m at each knot."""
    from scipy.interpolate import CubicSpline

    return CubicSpline(knots, heights, bc_type="natural")(knots, 2)


def curves_through(x: Any, y: Any, *, data: Any = None) -> None:
    """Plot the polynomial and the spline through the points, side by side, each on its own scale."""
    points = _knots(x, y, data)
    grid = np.linspace(points.x[0], points.x[-1], 600)
    _, axes = plt.subplots(1, 2, figsize=(9, 3.3))
    for ax, model, title in zip(axes, (models.interpolant, models.spline), ("polynomial", "spline")):
        draw_points(ax, points, markersize=5)
        label_axes(ax, points)
        ax.plot(grid, Fit.of(points, model)(grid), color=ORANGE)
        ax.set_title(title)


def through_every_point(x: Any, y: Any, *, data: Any = None) -> Demo:
    """Pass one polynomial through more and more of the points, from the left."""
    everything = _knots(x, y, data, models.interpolant)
    x, y = everything.x[:MOST_POINTS], everything.y[:MOST_POINTS]

    def backdrop(ax: Axes) -> None:
        set_scene(ax, everything._replace(x=x, y=y), ylim=limits(y, margin=0.5), color="0.75", label="not used yet")

    def draw(ax: Axes, points: int) -> str:
        curve = Fit.of(everything._replace(x=x[:points], y=y[:points]), models.interpolant)
        grid, last_gap = np.linspace(x[0], x[points - 1], 20 * points), x[points - 2 : points].mean()
        ax.plot(grid, curve(grid), color=ORANGE, label="polynomial")
        ax.plot(x[:points], y[:points], "o", color=BLUE, zorder=4, label="used")
        return (
            f"Degree {points - 1}. The last two points used have heights {number(y[points - 2])} and "
            f"{number(y[points - 1])}. Halfway between them: {number(curve(last_gap))}"
        )

    return explore(draw, backdrop, points=(2, len(x), 1, min(7, len(x))))


def close_the_kinks(x: Any, y: Any, *, data: Any = None) -> Demo:
    """Join the points by cubics, and bend them until their slopes agree.

    The slider is the second derivative at the knot where the spline bends most. The other knots keep in proportion.
    """
    points = _knots(x, y, data)
    x, y, gap = points.x, points.y, np.diff(points.x)
    natural = _second_derivatives(x, y)
    best = natural[np.argmax(np.abs(natural))]
    usual = (np.ptp(y) or 1.0) / np.ptp(x) ** 2
    straight = abs(best) < 1e-9 * usual  # then the spline has no bend to copy, so bend every inner knot alike
    shape, reach = (np.pad(np.ones(len(x) - 2), 1), usual) if straight else (natural / best, best)
    low, high = sorted((-0.4 * reach, 2 * reach))
    settings = slider(low, high, 0)
    t = np.linspace(0, 1, 30)[:, None] * gap  # one column for each piece

    def pieces(m: float) -> tuple[Array, Array]:
        """The height and the slope along each cubic."""
        left, right = m * shape[:-1], m * shape[1:]
        start, change = np.diff(y) / gap - gap * (2 * left + right) / 6, (right - left) / gap
        return y[:-1] + start * t + left * t**2 / 2 + change * t**3 / 6, start + left * t + change * t**2 / 2

    def backdrop(curve: Axes, slope: Axes) -> None:
        heights, slopes = zip(pieces(settings[0]), pieces(settings[1]))
        set_scene(curve, points, ylim=limits(*heights), color="black")
        label_axes(slope, points, "slope of the curve")
        slope.set(xlim=limits(x), ylim=limits(*slopes))

    def draw(curve: Axes, slope: Axes, m: float) -> str:
        exact = abs(m - best) <= settings[2] / 2  # the slider's nearest step stands for the spline
        heights, slopes = pieces(best if exact else m)
        for ax, values in ((curve, heights), (slope, slopes)):
            lines = np.stack([(x[:-1] + t).T, values.T], axis=-1)  # the (x, y) along each piece
            ax.add_collection(LineCollection(list(lines), colors=[ORANGE, GREEN], linestyles=["-", "--"]))
        arriving, leaving = slopes[-1, :-1], slopes[0, 1:]
        slope.vlines(x[1:-1], arriving, leaving, color=GREY, linestyle=":")
        return "No kink: this is the spline." if exact else f"The slope jumps by {number(max(abs(leaving - arriving)))}"

    return explore(draw, backdrop, m=settings)


def stiffen_the_spline(x: Any, y: Any, *, data: Any = None) -> Demo:
    """Set a smoothing spline's penalty by hand, from nearly none to enough for a straight line."""
    points = points_of(x, y, data, fewest=4)
    knots = np.unique(points.x)
    gap, grid = np.diff(knots), np.linspace(knots[0], knots[-1], 500)
    low, high = round(3 * math.log10(np.median(gap))) - 2, round(math.log10(len(points.x) * np.ptp(knots) ** 3))

    @cache
    def smoothed(penalty: float) -> tuple[Array, str]:
        curve = Fit.of(points, models.smoothing_spline(penalty))
        m, heights = _second_derivatives(knots, curve(knots)), curve(grid)
        bending = np.sum(gap * (m[:-1] ** 2 + m[:-1] * m[1:] + m[1:] ** 2)) / 3
        turns = np.count_nonzero(np.diff(np.diff(heights) > 1e-12 * np.abs(points.y).max()))
        return heights, (
            f"λ = {number(penalty, 3)}      SSE = {number(curve.sse)}      Bending = {number(bending, 3)}\n"
            f"Peaks and dips: {turns}      Height at the left end: {number(heights[0], 3)}"
        )

    def backdrop(ax: Axes) -> None:
        set_scene(ax, points, ylim=limits(points.y, margin=0.12), markersize=4)

    def draw(ax: Axes, log10_penalty: float) -> str:
        heights, score = smoothed(10.0**log10_penalty)
        ax.plot(grid, heights, color=ORANGE)
        return score

    return explore(draw, backdrop, log10_penalty=(low, high, 0.25, low + 1))
