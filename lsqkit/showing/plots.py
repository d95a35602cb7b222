"""Pictures of fits."""

from functools import partial
from math import ceil
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.dates import ConciseDateFormatter
from matplotlib.figure import Figure

from lsqkit.common import Array, FitError, largest, predictors_in, quietly
from lsqkit.fitting import calibration, intervals
from lsqkit.fitting.result import Fit
from lsqkit.points import Points
from lsqkit.text import for_plot

from .lettering import as_written, label_axis, wrapped

BLUE = "#0072B2"
ORANGE = "#D55E00"
GREEN = "#009E73"
PINK = "#CC79A7"
GREY = "#777777"
COLOURS = [BLUE, GREEN, PINK, GREY, "#E69F00"]  # of the points of each fit in one axes
MARKERS = "os^Dv"
CURVE = "lsqkit-curve"  # marks a fitted curve, so that the next one can differ
FEW = 100  # points, beyond which markers are small and lie behind the curve
FAR = 100  # times the largest y: where an infinite edge is drawn, so that it runs off the picture
SQUASHED = 5  # data that fill less than one part in so many of the height are too flat to read
CROWDED = 20_000  # with more points than this, most would hide behind one another
SPOTS = 400  # along each axis, each smaller than a marker
PANELS = 4  # in a row
LETTERS = 13  # of a label, for each inch of its axis
SHORTEST_LINE = 16  # letters, so that a unit stays whole beside the smallest panel
DATE_LETTERS = 50  # that the ticks of dates need, side by side
BELOW_OFFSET = 15  # points from the ticks of dates to the label, which leaves a line for their year and month
NAME_LINE = 24  # letters of a model's name, which fit over a panel or in a third of the legend


def plot_fit(fit: Fit, ax: Axes | None) -> Figure:
    """The fit, above its residuals against each predictor; or, in a given `ax`, the fit alone."""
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
        below = figure.add_subplot(grid[columns + j], sharex=None if points.several else top)
        _draw_residuals(fit, below, points._replace(x=predictors_in(points.x)[j], predictors=(predictor,)))
    if not points.several:
        top.label_outer()
    if fit.params:  # the swings of a curve through every point are what its plot is for
        _keep_data_in_view(top, [fit])
    fonts = as_written(fit.model.name)["family"]
    figure.legend(loc="outside upper center", ncols=3, frameon=False, prop={"family": fonts})
    figure.align_ylabels()
    return _shown_once(figure)


def plot_comparison(fits: list[Fit]) -> Figure:
    """Each fit above its residuals, side by side on common scales."""
    if not fits:
        raise FitError("No model could be fitted, so there is nothing to draw. The note column says why.")
    rows, columns = _rows_and_columns(len(fits))
    figure = plt.figure(figsize=(1.5 + 2.4 * max(columns, 2), 4.2 * rows), layout="constrained")
    grid = figure.add_gridspec(2 * rows, columns, height_ratios=(3, 2) * rows)
    top = below = None  # each panel takes its scales from the one before
    for i, fit in enumerate(fits):
        row, column = divmod(i, columns)
        top = figure.add_subplot(grid[2 * row, column], sharex=top, sharey=top)
        below = figure.add_subplot(grid[2 * row + 1, column], sharex=top, sharey=below)
        _draw_residuals(fit, below, _draw_fit(fit, top))
        top.set_title(wrapped(fit.model.name, NAME_LINE), size="medium", **as_written(fit.model.name))
        top.label_outer()
    _keep_data_in_view(top, fits)
    return _shown_once(figure)


def _rows_and_columns(panels: int) -> tuple[int, int]:
    rows = ceil(panels / PANELS)
    return rows, ceil(panels / rows)


def _shown_once(figure: Any) -> Figure:
    """A notebook shows the last value of a cell, and then every open figure. Keep this one from appearing twice."""
    if "inline" in plt.get_backend():
        figure._repr_html_ = partial(plt.close, figure)  # called on display; None means "no HTML"
    return figure


@quietly
def _draw_fit(fit: Fit, ax: Axes) -> Points:
    """Draw the data with the curve; or, with several predictors, against the fitted values. Return what was drawn."""
    points = fit.points
    turn = sum(line.get_gid() == CURVE for line in ax.lines) % len(COLOURS)
    colour = COLOURS[turn] if turn else ORANGE  # a later curve matches its points
    if points.several:
        fitted = points.response._replace(name=f"fitted {points.response.name}")
        points = points._replace(x=fit.evaluate(points.x), predictors=(fitted,))
    _draw_panel(ax, points, points.response.label, label="data", color=COLOURS[turn], marker=MARKERS[turn])
    grid = calibration.grid_over(points, points.x, 600)
    if fit.points.several:
        ax.plot(grid, grid, color=colour, gid=CURVE, label="observed = fitted")
        return points
    if grid[0] > 0:  # the user may go on to choose a log axis
        grid = np.union1d(grid, np.geomspace(grid[0], grid[-1], 200))
    x = points.predictor.to_user(grid)
    curve, *edges = intervals.limits(fit, grid, 0.95)
    ax.plot(x, curve, color=colour, gid=CURVE, label=for_plot(wrapped(fit.model.name, NAME_LINE)))
    if not fit.why_no_errors:
        far = FAR * largest(points.y)
        low, high = np.nan_to_num(edges, nan=np.nan, neginf=-far, posinf=far)
        ax.fill_between(x, low, high, color=colour, alpha=0.2, lw=0, label="95% band")
    return points


@quietly
def _draw_residuals(fit: Fit, ax: Any, points: Points) -> None:
    """Draw the residuals against the x of these points. The first panel of a row shows the scale for them all."""
    ax.axhline(0, color=ORANGE, linewidth=1)
    residuals = 0 * points.y if fit.is_exact() else fit.residuals
    _draw_panel(ax, points, f"residual\n({points.y_unit})" if points.y_unit else "residual", y=residuals)
    ax.margins(y=0.2)
    ax.yaxis.set_visible(ax.get_subplotspec().is_first_col())


def draw_points(ax: Axes, points: Points, y: Array | None = None, **style: Any) -> None:
    """Draw the data, or other values at their x, with error bars if there are any."""
    x = points.x
    if y is None:
        y = points.y
    crowded = len(x) > CROWDED
    if crowded:  # keep the last point in each spot
        column, row = (np.nan_to_num((v - v.min()) / np.ptp(v) * (SPOTS - 1)).astype(int) for v in (x, y))
        last = np.full((SPOTS, SPOTS), -1)
        last[column, row] = np.arange(len(x))
        kept = last[last >= 0]
        x, y = x[kept], y[kept]
    if points.predictor.origin is not None:
        x = points.predictor.to_user(x)
    size, depth = (6, 3) if len(x) <= FEW else (2.5, 0.5)
    style = {"color": BLUE, "marker": "o", "markersize": size, "zorder": depth} | style
    ax.plot(x, y, linestyle="none", **style)
    if points.has_error_bars and not crowded:
        ax.errorbar(x, y, points.sigma, points.sigma_x, "none", color=style["color"], linewidth=1, zorder=depth)


def _draw_panel(ax: Any, points: Points, y_label: str, **options: Any) -> None:
    """Draw the points as `draw_points` does, with labels that fit the panel. Show dates and groups as such."""
    draw_points(ax, points, **options)
    x_letters, y_letters = np.maximum(ax.bbox.size / ax.figure.dpi * LETTERS, SHORTEST_LINE)
    predictor = points.predictor
    x_label = predictor.label
    names = "".join(predictor.levels)
    tick_letters = len(names)
    if groups := len(predictor.levels):
        ax.set_xticks(range(groups), predictor.levels, **as_written(names))
        ax.set_xlim(-0.5, groups - 0.5)
    if predictor.origin is not None:
        tick_letters = DATE_LETTERS
        ax.xaxis.set_major_formatter(ConciseDateFormatter(ax.xaxis.get_major_locator()))
        ax.xaxis.labelpad = BELOW_OFFSET
        x_label = "date" if predictor.name == "x" else predictor.name
        if predictor.zone:
            x_label += f" ({predictor.zone})"
    if tick_letters > x_letters:
        ax.tick_params("x", rotation=90)
    label_axis(ax.xaxis, x_label, x_letters)
    label_axis(ax.yaxis, y_label, y_letters)


def _keep_data_in_view(ax: Any, fits: list[Fit]) -> None:
    """Let a pole or a wild swing run off the picture, where it would otherwise squash the data flat."""
    points = fits[0].points
    y = points.y
    height = np.ptp(y)
    miss = max(np.median(np.nan_to_num(abs(fit.residuals))) for fit in fits)
    reach = height / 3 + 3 * miss
    if points.has_error_bars:
        reach += points.sigma.max()
    if height and np.ptp(ax.get_ylim()) > SQUASHED * (height + 2 * reach):
        ax.set_ylim(y.min() - reach, y.max() + reach)
