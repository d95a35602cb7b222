"""Lesson 03: parabolas, and polynomials of any degree."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from lsqkit import models
from lsqkit.common import Array
from lsqkit.demos.drawing import across, label_axes, limits, points_and_place, points_of, set_scene, slider, with_unit
from lsqkit.fitting.result import Fit
from lsqkit.points import Points
from lsqkit.showing.plots import BLUE, GREEN, ORANGE
from lsqkit.showing.sliders import Demo, explore
from lsqkit.text import number

__all__ = ["raise_the_degree", "slide_the_vertex"]


def _residual_scene(ax: Axes, points: Points, largest: float) -> None:
    """Empty axes for residuals up to a given size."""
    label_axes(ax, points, with_unit("residual", points.y_unit))
    ax.axhline(0, color=ORANGE, linewidth=1)
    ax.set(xlim=limits(points.x), ylim=limits(-largest, largest))


def _draw_residuals(ax: Axes, x: Array, residuals: Array) -> None:
    ax.vlines(x, 0, residuals, color=BLUE, linewidth=1)
    ax.plot(x, residuals, "o", color=BLUE)


def slide_the_vertex(x: Any, y: Any, *, data: Any = None) -> Demo:
    """Choose where a parabola turns. Least squares then finds the best a and b in a(x − vertex)² + b."""
    points = points_of(x, y, data, fewest=3)
    x, y = points.x, points.y
    low, high = x.min() - np.ptp(x) / 3, x.max() + 2 * np.ptp(x) / 3
    vertices = slider(low, high, np.clip(0, low, high), 150)

    def backdrop(left: Axes, right: Axes) -> None:
        set_scene(left, points, limits(vertices[:2], margin=0.03), limits(y, margin=0.4))
        _residual_scene(right, points, np.abs(y - y.mean()).max())

    def turning_at(vertex: float) -> Fit:
        return Fit.of(Points((x - vertex) ** 2, y), models.line)

    def draw(left: Axes, right: Axes, vertex: float) -> str:
        line = turning_at(vertex)
        left.plot(across(left), line((across(left) - vertex) ** 2), color=ORANGE, label="best parabola")
        left.plot(vertex, line(0), "D", color=GREEN, markersize=8, label="its vertex")
        _draw_residuals(right, x, line.residuals)
        return f"SSE = {number(line.sse)}"

    return explore(draw, backdrop, vertex=vertices).draggable(lambda vertex: (vertex, turning_at(vertex)(0)))


def raise_the_degree(x: Any, y: Any, *, at: Any = None, data: Any = None) -> Demo:
    """Fit polynomials of rising degree, and see what each says `at` an x beyond the data."""
    points, ahead = points_and_place(x, y, data, at, fewest=3)
    x, y = points.x, points.y
    fits = {degree: Fit.of(points, models.polynomial(degree)) for degree in range(1, points.distinct(11))}

    def backdrop(left: Axes, right: Axes) -> None:
        set_scene(left, points, limits(x, ahead), limits(y, fits[1](ahead), margin=0.4))
        left.axvspan(x.min(), x.max(), color="0.93", label="range of the data")
        left.plot([], [], "*", color=GREEN, markersize=14, label="forecast")
        _residual_scene(right, points, max(np.abs(fits[1].residuals).max(), 1e-6 * np.ptp(y)))

    def draw(left: Axes, right: Axes, degree: int) -> str:
        fit = fits[degree]
        left.plot(across(left), fit(across(left)), color=ORANGE, label="polynomial")
        low, high = left.get_ylim()
        marker = "^" if fit(ahead) > high else "v" if fit(ahead) < low else "*"  # an arrow, if it is off the picture
        left.plot(ahead, np.clip(fit(ahead), low, high), marker, color=GREEN, markersize=14, clip_on=False)
        _draw_residuals(right, x, fit.residuals)
        sse = 0 if fit.rmse <= 1e-12 * np.abs(y).max() else fit.sse
        return f"SSE = {number(sse)}      R² = {number(fit.r2, 6)}      At {number(ahead)}: {number(fit(ahead), 3)}"

    return explore(draw, backdrop, degree=(1, len(fits), 1, 1))
