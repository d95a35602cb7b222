"""Pictures of fits."""

import functools
import math
from collections.abc import Sequence
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib import dates
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from lsqkit import text
from lsqkit.common import Array, FitError
from lsqkit.fitting import intervals, quietly
from lsqkit.fitting.calibration import grid_over
from lsqkit.fitting.result import Fit
from lsqkit.points import Points

from .lettering import as_written, wrapped

BLUE, ORANGE, GREEN, PINK, GREY = "#0072B2", "#D55E00", "#009E73", "#CC79A7", "#777777"
# For each fit in one axes: the colours of its points and of its curve, and its marker.
LOOKS = [(BLUE, ORANGE, "o"), (GREEN, GREEN, "s"), (PINK, PINK, "^"), (GREY, GREY, "D"), ("#E69F00", "#E69F00", "v")]
CURVE = "lsqkit-curve"  # marks a fitted curve, so that the next one can differ
FEW = 100  # points, beyond which markers are small and lie behind the curve
FAR = 100  # times the largest y: where an infinite edge is drawn, so that it runs off the picture
SQUASHED = 5  # data that fill less than one part in so many of the height are too flat to read
CROWDED = 20_000  # with more points than this, most would hide behind one another
SPOTS = 400  # along each axis, each smaller than a marker
PANELS = 4  # in a row
WIDE, TALL, NARROW = 75, 30, 22  # the characters in a line of label: below a figure, beside a panel, on a small one


def _shown_once(figure: Any) -> Figure:
    """A notebook shows the last value of a cell, and then every open figure. Keep this one from appearing twice."""
    if "inline" in plt.get_backend():
        figure._repr_html_ = functools.partial(plt.close, figure)  # called on display; None means "no HTML"
    return figure


def label_axes(ax: Axes, points: Points, y_label: str | None = None) -> None:
    """Label the axes with the data's names and units."""
    _label(ax.xaxis, points.label("x"), WIDE)
    _label(ax.yaxis, points.label("y") if y_label is None else y_label, TALL)


def _label(axis: Any, label: str, width: int) -> None:
    axis.set_label_text(wrapped(label, width), **as_written(label))
    if hasattr(formatter := axis.get_major_formatter(), "set_useMathText"):
        formatter.set_useMathText(True)  # ×10⁻⁶, not 1e−6


def draw_points(ax: Axes, points: Points, y: Array | None = None, **style: Any) -> None:
    """Draw the data, or other values at their x, with error bars if there are any."""
    x = points.x
    y = points.y if y is None else y
    crowded = len(x) > CROWDED
    if crowded:  # keep one point for each spot
        column, row = (np.nan_to_num((v - v.min()) / np.ptp(v) * (SPOTS - 1)).astype(int) for v in (x, y))
        last = np.full((SPOTS, SPOTS), -1)
        last[column, row] = np.arange(len(x))
        x, y = x[last[last >= 0]], y[last[last >= 0]]
    few = len(x) <= FEW
    style = {"color": BLUE, "marker": "o", "markersize": 6 if few else 2.5, "zorder": 3 if few else 0.5} | style
    places = x if points.origin is None else points.to_user(x)
    ax.plot(places, y, linestyle="none", **style)
    bars = {"color": style["color"], "linewidth": 1, "zorder": style["zorder"]}
    if points.has_error_bars and not crowded:
        ax.vlines(places, y - points.sigma, y + points.sigma, **bars)
    if points.sigma_x is not None and not crowded:
        ax.hlines(y, x - points.sigma_x, x + points.sigma_x, **bars)


@quietly
def _draw_fit(fit: Fit, ax: Axes) -> Points:
    """Draw the data with the curve; or, with several predictors, against the fitted values. Return what was drawn."""
    points = fit.points
    point_colour, colour, marker = LOOKS[sum(line.get_gid() == CURVE for line in ax.lines) % len(LOOKS)]
    if points.several:
        fitted = points.response._replace(name=f"fitted {points.y_name}")
        points = points._replace(x=fit.evaluate(points.x), predictors=(fitted,))
    draw_points(ax, points, label="data", color=point_colour, marker=marker)
    label_axes(ax, points)
    grid = grid_over(points, points.x, 600)
    if fit.points.several:
        ax.plot(grid, grid, color=colour, gid=CURVE, label="observed = fitted")
        return points
    if grid[0] > 0:  # the user may go on to choose a log axis
        grid = np.union1d(grid, np.geomspace(grid[0], grid[-1], 200))
    x = points.to_user(grid)
    curve, *edges = intervals.limits(fit, grid, 0.95)
    ax.plot(x, curve, color=colour, gid=CURVE, label=text.for_plot(wrapped(fit.model.name, TALL)))
    if not intervals.why_none(fit):
        far = FAR * np.abs(points.y).max()
        low, high = np.nan_to_num(edges, nan=np.nan, neginf=-far, posinf=far)
        ax.fill_between(x, low, high, color=colour, alpha=0.2, lw=0, label="95% band")
    _mark_x(ax, points, WIDE)
    return points


@quietly
def _draw_residuals(fit: Fit, ax: Axes, points: Points, width: int) -> None:
    """Draw the residuals against the x of these points."""
    ax.axhline(0, color=ORANGE, linewidth=1)
    draw_points(ax, points, 0 * points.y if intervals.exact(fit) else fit.residuals)
    _label(ax.yaxis, f"residual\n({points.y_unit})" if points.y_unit else "residual", NARROW - 6)
    _mark_x(ax, points, width)
    ax.margins(y=0.2)


def _mark_x(ax: Axes, points: Points, width: int) -> None:
    """Label the x axis, and show dates as dates and groups by name."""
    predictor = points.predictors[0]
    label = predictor.label
    if predictor.origin is not None:
        ax.xaxis.set_major_formatter(dates.ConciseDateFormatter(ax.xaxis.get_major_locator()))
        label = "date" if predictor.name == "x" else predictor.name
        if predictor.zone:
            label += f" ({predictor.zone})"
    if levels := predictor.levels:
        turn = 90 if len("".join(levels)) > width else 0
        ax.set_xticks(range(len(levels)), levels, rotation=turn, **as_written("".join(levels)))
        ax.set_xlim(-0.5, len(levels) - 0.5)
    _label(ax.xaxis, label, width)


def _keep_data_in_view(ax: Axes, fits: Sequence[Fit]) -> None:
    """Let a pole or a wild swing run off the picture, where it would otherwise squash the data flat."""
    points = fits[0].points
    miss = max(np.median(np.nan_to_num(np.abs(fit.residuals))) for fit in fits)
    reach = np.ptp(points.y) / 3 + 3 * miss
    if points.sigma is not None and points.has_error_bars:
        reach += points.sigma.max()
    if np.ptp(points.y) and np.ptp(ax.get_ylim()) > SQUASHED * (np.ptp(points.y) + 2 * reach):
        ax.set_ylim(points.y.min() - reach, points.y.max() + reach)


def _rows_and_columns(panels: int) -> tuple[int, int]:
    rows = math.ceil(panels / PANELS)
    return rows, math.ceil(panels / rows)


def plot_fit(fit: Fit, ax: Axes | None) -> Figure:
    if ax is not None:
        _draw_fit(fit, ax)
        return _shown_once(ax.get_figure(root=True))
    points = fit.points
    rows, columns = _rows_and_columns(len(points.predictors))
    figure = plt.figure(figsize=(7.5, 3.6 + 1.7 * rows if points.several else 4.6), layout="constrained")
    grid = figure.add_gridspec(1 + rows, columns, height_ratios=[5] + [2] * rows)
    top = figure.add_subplot(grid[0, :])
    _draw_fit(fit, top)
    for j, predictor in enumerate(points.predictors):
        below = figure.add_subplot(grid[1 + j // columns, j % columns], sharex=None if points.several else top)
        against = points._replace(x=points.x[:, j], predictors=(predictor,)) if points.several else points
        _draw_residuals(fit, below, against, WIDE // columns - 3)
        if j % columns:
            below.yaxis.set_visible(False)
    if not points.several:
        top.label_outer()
    if fit.params:  # the swings of a curve through every point are what its plot is for
        _keep_data_in_view(top, [fit])
    fonts = {"family": as_written(fit.model.name)["family"]}
    figure.legend(*top.get_legend_handles_labels(), loc="outside upper center", ncols=3, frameon=False, prop=fonts)
    figure.align_ylabels()
    return _shown_once(figure)


def plot_comparison(fits: Sequence[Fit]) -> Figure:
    if not fits:
        raise FitError("No model could be fitted, so there is nothing to draw. The note column says why.")
    rows, columns = _rows_and_columns(len(fits))
    figure = plt.figure(figsize=(1.5 + 2.4 * max(columns, 2), 4.2 * rows), layout="constrained")
    grid = figure.subplots(2 * rows, columns, sharex=True, squeeze=False, height_ratios=(3, 2) * rows)
    tops = grid[::2].ravel()
    belows = grid[1::2].ravel()
    for i, (fit, top, below) in enumerate(zip(fits, tops, belows)):
        _draw_residuals(fit, below, _draw_fit(fit, top), NARROW)
        _label(top.yaxis, fit.points.label("y"), NARROW)
        top.set_xlabel("")
        top.set_title(wrapped(fit.model.name, NARROW), fontsize="medium", **as_written(fit.model.name))
        for ax, first in ((top, tops[0]), (below, belows[0])):
            ax.sharey(first)
            ax.tick_params(labelleft=i % columns == 0, labelbottom=ax is below)
            ax.yaxis.label.set_visible(i % columns == 0)
    for ax in (*tops[len(fits) :], *belows[len(fits) :]):
        ax.set_visible(False)
    for ax in (tops[0], belows[0]):
        ax.autoscale()
    _keep_data_in_view(tops[0], fits)
    return _shown_once(figure)
