"""Lesson 04: straightening data on the ladder of powers."""

from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from ipywidgets import SelectionSlider
from matplotlib.axes import Axes

from lsqkit import models
from lsqkit.choosing import LADDER
from lsqkit.common import Array
from lsqkit.demos.drawing import label_axes, limits, points_of, set_scene, show_years, with_unit
from lsqkit.fitting.result import Fit
from lsqkit.models.rungs import Rung
from lsqkit.points import Points
from lsqkit.showing.plots import BLUE, GREY, ORANGE, draw_points
from lsqkit.showing.sliders import Demo, explore
from lsqkit.text import number

__all__ = ["climb_ladder", "four_bends", "rungs_as_rulers", "shift_before_log", "two_kinds_of_miss"]

EDGES = (-0.1, 1.1)  # of the panel in which the transformed data run from 0 to 1
S_SHARE = 0.6  # of the parabola's SSE. A cubic that leaves more than this has found scatter, and no S
PLAIN_STRAY = 5  # per cent of the points' height: more than this off the line, and they do not look straight
PAPER: dict[str, Any] = {"color": "0.85", "linewidth": 1, "zorder": 1}


def rungs_as_rulers() -> None:
    """Show where each rung puts the numbers 1 to 5."""
    z = np.arange(1.0, 6)
    _, ax = plt.subplots(figsize=(7.5, 3.6))
    for height, power in enumerate(LADDER[::-1]):
        places = _from_0_to_1(Rung(power).forward(z))
        ax.plot(places, [height] * len(z), "o-", color=ORANGE if power == 1 else BLUE, markersize=13, linewidth=1)
        for place, digit in zip(places, "12345"):
            ax.text(place, height, digit, color="white", size=9, weight="bold", ha="center", va="center_baseline")
    ax.set_yticks(range(len(LADDER)), [Rung(power).label("z") for power in LADDER[::-1]])
    ax.set(xticks=[], xlabel="place on the rung (each ruler drawn to the same length)", ylabel="rung")
    ax.margins(y=0.08)


def four_bends() -> None:
    """Show the four ways in which a curve can bend, each with the moves that straighten it."""
    _, panels = plt.subplots(1, 4, figsize=(9, 2.9))
    angles = np.linspace(0.1, np.pi / 2 - 0.1, 9)
    way = {1: "up", -1: "down"}
    for ax, (right, up) in zip(panels, [(1, -1), (-1, 1), (-1, -1), (1, 1)]):
        ax.plot(right * np.cos(angles), up * np.sin(angles), "o-", color=BLUE, linewidth=1)
        ax.annotate("", (right, up), (0.76 * right, 0.76 * up), arrowprops={"color": ORANGE, "width": 2})
        ax.set(xticks=[], yticks=[], xlabel="x", ylabel="y", title=f"x {way[right]}, or y {way[up]}")


def two_kinds_of_miss(fit: Fit) -> None:
    """Plot a fit's residuals beside its relative errors."""
    points = fit.points
    _, panels = plt.subplots(1, 2, figsize=(9, 3.2))
    labels = [with_unit("residual", points.y_unit), "relative error (%)"]
    for ax, misses, label in zip(panels, [fit.residuals, 100 * fit.relative_errors], labels):
        ax.axhline(0, color=ORANGE, linewidth=1)
        ax.vlines(points.predictor.to_user(points.x), 0, misses, color=GREY, linewidth=1)
        draw_points(ax, points, misses)
        label_axes(ax, points, label)
        show_years(ax, points)


def climb_ladder(x: Any, y: Any, *, data: Any = None) -> Demo:
    """Put each axis on a rung, and fit a line there. The sliders offer the rungs that the data allow."""
    points = points_of(x, y, data, fewest=3)  # a bend needs three different x
    grid = np.linspace(points.x.min(), points.x.max(), 200)
    rules: list[Array] = []

    def backdrop(left: Axes, right: Axes) -> None:
        _set_scenes(left, right, points, "x on its rung", "y on its rung")
        left.set_title("")  # each frame names its rungs there, and a new title would cost a new background
        right.locator_params(nbins=7)  # so that the layout cannot move the rules
        right.grid(**PAPER)
        for ticks, values in [(right.get_xticks(), points.x), (right.get_yticks(), points.y)]:
            rules.append(ticks[(values.min() <= ticks) & (ticks <= values.max())])

    def draw(left: Axes, right: Axes, x_rung: float, y_rung: float) -> str:
        across, up = Rung(x_rung), Rung(y_rung)
        u, v = across.forward(points.x), up.forward(points.y)
        left.vlines(_from_0_to_1(across.forward(rules[0]), u), *EDGES, **PAPER)
        left.hlines(_from_0_to_1(up.forward(rules[1]), v), *EDGES, **PAPER)
        shape = _draw_straightened(left, u, v)
        rungs = f"{up.label('y')} against {across.label('x')}"
        left.text(0.5, 1.03, rungs, transform=left.transAxes, ha="center", va="bottom", weight="bold")
        fit = Fit.of(points, models.rung(x_rung, y_rung))
        curve = fit(grid)
        beyond_pole = (y_rung < 0) & (curve * points.y[0] < 0)
        right.plot(grid, np.where(beyond_pole, np.nan, curve), color=ORANGE)
        miss = "the curve shoots off to infinity among the data" if fit.curve.warnings else _rmse(fit)
        return f"{rungs}: {shape}\nIn the original units: {miss}"

    return explore(draw, backdrop, x_rung=_rung_slider(points.x, "x"), y_rung=_rung_slider(points.y, "y"))


def shift_before_log(x: Any, y: Any, *, data: Any = None) -> Demo:
    """Slide all the x along until the smallest is at `shift`, and fit a line to y against their logs."""
    points = points_of(x, y, data, fewest=3)
    from_first = points.x - points.x.min()
    grid = np.append(0, np.geomspace(1e-6, 1, 200)) * from_first.max()
    unit = 10 ** np.round(np.log10(from_first.max() / 10))
    shifts = [float(f"{unit * k:.1g}") for k in (0.001, 0.01, 0.03, 0.1, 0.3, 1, 2, 3, 5, 10, 30, 100, 1000)]

    def backdrop(left: Axes, right: Axes) -> None:
        _set_scenes(left, right, points, "ln of the shifted x", "y")

    def draw(left: Axes, right: Axes, shift: float) -> str:
        shape = _draw_straightened(left, np.log(from_first + shift), points.y)
        fit = Fit.of(points._replace(x=from_first + shift), models.rung(x=0))
        right.plot(points.x.min() + grid, fit(grid + shift), color=ORANGE)
        return f"With the smallest x moved to {shift:g}: {shape}\nIn the original units: {_rmse(fit)}"

    return explore(draw, backdrop, shift=SelectionSlider(options=shifts, index=5))


def _from_0_to_1(values: Array, data: Array | None = None) -> Array:
    """Rescale so that the data run from 0 to 1. That keeps their shape, and lets the axes stay as they are."""
    data = values if data is None else data
    return (values - data.min()) / (np.ptp(data) or 1)


def _set_scenes(left: Axes, right: Axes, points: Points, x_label: str, y_label: str) -> None:
    left.set(xlim=EDGES, ylim=EDGES, xlabel=x_label, ylabel=y_label, title="Transformed, with the best line")
    left.set_xticks([0, 1], ["least", "most"])
    left.set_yticks([0, 1], ["least", "most"])
    set_scene(right, points, ylim=limits(points.y, margin=0.2))
    right.set_title("The same line, in the original units")


def _draw_straightened(ax: Axes, u: Array, v: Array) -> str:
    """Draw transformed points with their line, and say how they bend."""
    u, v = _from_0_to_1(u), _from_0_to_1(v)
    line = Fit.of(Points(u, v), models.line)
    ax.plot(EDGES, line(EDGES), color=ORANGE)
    draw_points(ax, line.points)
    bend = _bend(u, v)
    r = np.sign(line.params["slope"]) * np.sqrt(np.maximum(line.r2, 0))
    return f"{bend}; r = {r:.3f}" if np.ptp(v) else bend


def _bend(u: Array, v: Array) -> str:
    """Measure a single bend by the depth of the best parabola, and an S by how far the best cubic swings from that."""
    parabola = Fit.of(Points(u, v), models.polynomial(2))
    bulge = round(100 * (parabola(0.5) - parabola([0, 1]).mean()))
    swing = 0
    if len(np.unique(u)) > 4:  # a cubic passes through any four
        cubic = Fit.of(Points(u, v), models.polynomial(3))
        if cubic.sse < S_SHARE * parabola.sse:
            swing = round(100 * np.abs(cubic(u) - parabola(u)).max())
    if swing > abs(bulge):
        return f"the points make an S, bending both ways by up to {swing}% of their height"
    if bulge:
        return f"the points {'arch' if bulge > 0 else 'sag'} by {abs(bulge)}% of their height"
    stray = round(100 * np.abs(parabola.residuals).max())
    if stray > PLAIN_STRAY:
        return f"neither a sag nor an arch, but the points stray by up to {stray}% of their height"
    return "no bend left"


def _rmse(fit: Fit) -> str:
    return with_unit(f"RMSE = {number(fit.rmse, 3)}", fit.points.y_unit)


def _rung_slider(values: Array, name: str) -> SelectionSlider:
    rungs = [(Rung(power).label(name), power) for power in LADDER[::-1] if Rung(power).allows(values).all()]
    return SelectionSlider(options=rungs, value=1)
