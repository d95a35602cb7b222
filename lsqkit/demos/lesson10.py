"""Lesson 10: what an error bar does, χ², and reading a curve backwards."""

from typing import Any

import numpy as np
from ipywidgets import SelectionSlider
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection

from lsqkit import models
from lsqkit.common import FitError
from lsqkit.demos.drawing import across, label_axes, limits, points_of, set_scene, slider, with_unit
from lsqkit.fitting.fit import as_model, fit
from lsqkit.fitting.result import Fit
from lsqkit.points import Points, check_points
from lsqkit.showing.plots import BLUE, GREEN, GREY, ORANGE, PINK
from lsqkit.showing.sliders import Demo, explore
from lsqkit.text import number, rounded

__all__ = ["one_error_bar", "read_backwards", "scale_the_bars"]


def _with_bars(x: Any, y: Any, sigma: Any, data: Any, model: Any = models.line) -> Points:
    """The points in order of x. If they have no error bars, their scatter about the model stands in."""
    checked = check_points(x, y, sigma, data).in_order()
    plain = points_of(x, y, data) if checked.predictor.origin is not None else checked
    bars = checked.sigma
    if bars is None:
        scatter = fit(checked.x, checked.y, model).residual_sd
        bars = np.full(len(checked.x), scatter if scatter > 1e-9 * np.ptp(checked.y) else np.ptp(checked.y) / 100 or 1)
    return Points(checked.x, checked.y, bars, plain.predictors, plain.response)


def _slope(line: Fit, stretch: float = 1) -> str:
    error = stretch * line.stderr["slope"]
    return f"{rounded(line.params['slope'], error)} ± {rounded(error, error)}"


def one_error_bar(x: Any, y: Any, sigma: Any = None, *, data: Any = None) -> Demo:
    """Spoil the last reading, and change its error bar to change how much the line cares."""
    points = _with_bars(x, y, sigma, data)
    x, y, bars = points.x, points.y, np.asarray(points.sigma)
    rise, last = np.ptp(y) or 1.0, np.arange(len(x)) == len(x) - 1
    sizes = {k: float(f"{bars[-1] * 2 ** (k / 2):.2g}") for k in range(-7, 9)}

    def backdrop(left: Axes, right: Axes) -> None:
        left.plot(x[:-1], y[:-1], "o", color=BLUE, markersize=4)
        left.vlines(x[:-1], (y - bars)[:-1], (y + bars)[:-1], color=BLUE, linewidth=1)
        for ax in (left, right):
            label_axes(ax, points)
            ax.set_xlim(limits(x))
        left.set_ylim(limits(y, y[-1] - 0.3 * rise, y[-1] + 0.3 * rise, margin=0.05))
        right.set(ylabel="share of the total weight (%)", ylim=(0, 100))

    def draw(left: Axes, right: Axes, move_last_point: float, its_error_bar: float) -> str:
        moved, errors = y + move_last_point * last, np.where(last, its_error_bar, bars)
        weighted, equal = fit(x, moved, sigma=errors), fit(x, moved)
        left.plot(across(left), equal(across(left)), "--", color=GREEN, label="equal weights")
        left.plot(across(left), weighted(across(left)), color=ORANGE, label="weighted")
        left.plot(x[-1], moved[-1], "s", color=PINK, markersize=4, label="the last point")
        left.vlines(x[-1], moved[-1] - its_error_bar, moved[-1] + its_error_bar, color=PINK)
        shares, half = 100 * errors**-2 / np.sum(errors**-2), np.ptp(x) / 60
        corners = [[(u - half, 0), (u - half, v), (u + half, v), (u + half, 0)] for u, v in zip(x, shares)]
        right.add_collection(PolyCollection(corners, facecolors=[PINK if end else BLUE for end in last]))
        return (
            f"Weighted slope: {_slope(weighted)}      With equal weights: {number(equal.params['slope'], 3)}      "
            f"The last point has {number(shares[-1], 2)}% of the weight"
        )

    return explore(
        draw,
        backdrop,
        move_last_point=slider(-0.3 * rise, 0.3 * rise, -0.25 * rise, steps=50),
        its_error_bar=SelectionSlider(options=list(sizes.values()), value=sizes[0]),
    ).draggable(lambda move_last_point: (x[-1], y[-1] + move_last_point))


def scale_the_bars(x: Any, y: Any, sigma: Any = None, *, data: Any = None) -> Demo:
    """Multiply every error bar by one factor. χ² and the standard error follow it; a rescaled one does not."""
    from scipy.special import gammaln, xlogy

    points = _with_bars(x, y, sigma, data)
    x, y, bars = points.x, points.y, np.asarray(points.sigma)
    first = fit(x, y, sigma=bars)
    if first.dof < 1:
        raise FitError("χ² needs more points than parameters. Give at least three.")
    r, dof = first.residuals, first.dof
    grid = np.linspace(0, dof + 7 * np.sqrt(2 * dof), 300)[1:]
    density = np.exp(xlogy(dof / 2 - 1, grid / 2) - grid / 2 - gammaln(dof / 2)) / 2

    def backdrop(left: Axes, right: Axes) -> None:
        left.axhline(0, color=ORANGE, linewidth=1)
        left.plot(x, r, "o", color=BLUE)
        label_axes(left, points, with_unit("residual", points.y_unit))
        left.set(xlim=limits(x), ylim=limits(r - 2 * bars, r + 2 * bars, margin=0.02))
        right.plot(grid, density, color=GREY, label="χ² if the bars and the line are right")
        right.set(xlabel="χ²", ylabel="how often", yticks=[], xlim=(0, grid[-1]), ylim=(0, 1.1 * density.max()))

    def draw(left: Axes, right: Axes, factor: float) -> str:
        line = fit(x, y, sigma=factor * bars)
        left.vlines(x, r - factor * bars, r + factor * bars, color=BLUE, linewidth=1.5)
        right.axvline(line.objective, color=ORANGE, linestyle="--", label="our χ²")
        if line.objective > grid[-1]:
            right.plot(grid[-1], density.max() / 2, ">", color=ORANGE, markersize=10, clip_on=False)
        tail = np.append(line.objective, grid[grid > line.objective])
        right.fill_between(tail, np.interp(tail, grid, density), color=ORANGE, alpha=0.3, linewidth=0, label="p")
        return (
            f"χ² = {number(line.objective, 3)} on {dof:g} degrees of freedom, p = {number(line.p_value, 3)}\n"
            f"Slope from the error bars: {_slope(line)}      "
            f"Rescaled to the scatter: {_slope(line, np.sqrt(line.objective / dof))}"
        )

    return explore(draw, backdrop, factor=(0.15, 2.0, 0.05, 1.0))


def read_backwards(x: Any, y: Any, model: Any = models.line, *, sigma: Any = None, data: Any = None) -> Demo:
    """Slide a new reading up and down, and see which x could have given it."""
    points = _with_bars(x, y, sigma, data, model)
    curve = Fit.of(points, as_model(model))
    x, bars = points.x, np.asarray(points.sigma)
    grid = np.linspace(x[0], x[-1] + 0.6 * np.ptp(x), 300)
    edges = curve.predict(grid, sigma=np.interp(grid, x, bars))
    low, high = limits(edges.value, margin=-0.01)
    if not np.ptp(edges.value) > 0:
        raise FitError("The fitted curve is level or not finite, so it cannot be read backwards. Try another model.")

    def backdrop(ax: Axes) -> None:
        set_scene(ax, points, limits(grid, margin=0.01), limits(points.y, low, high), markersize=4)
        ax.plot(grid, edges.value, color=ORANGE, linewidth=1)
        ax.fill_between(grid, edges.low, edges.high, color=ORANGE, alpha=0.3, linewidth=0, label="95% of new readings")

    def draw(ax: Axes, reading: float) -> str:
        ax.axhline(reading, color=GREEN, linestyle="--", linewidth=1.5, label="the reading")
        bar = bars[np.argmin(np.abs(points.y - reading))]
        try:
            found = curve.inverse(reading, sigma=bar, within=(grid[0], grid[-1]))
        except FitError:
            return f"No single {points.x_name} in the picture gives this reading."
        ax.axvspan(
            *np.clip([found.low, found.high], *ax.get_xlim()), color=GREEN, alpha=0.3, label="what could give it"
        )
        beyond = "      This extrapolates." if found.value > x[-1] else ""
        return f"{points.predictor.label}: {repr(found).splitlines()[0]}{beyond}"

    return explore(draw, backdrop, reading=slider(low, high, low + 0.3 * (high - low)))
