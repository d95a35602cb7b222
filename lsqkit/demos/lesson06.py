"""Lesson 06: the three criteria, a linear program in two unknowns, and the narrowest strip."""

from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes

from lsqkit import models
from lsqkit.common import Array
from lsqkit.demos.drawing import across, grips, limits, points_of, set_scene, slider, tidy
from lsqkit.fitting.result import Fit
from lsqkit.showing.plots import BLUE, GREEN, GREY, ORANGE, PINK
from lsqkit.showing.sliders import Demo, explore
from lsqkit.text import number

__all__ = ["constant_scores", "criteria_lines", "feasible_region", "move_an_outlier", "narrowest_strip"]

STYLES: dict[str, dict[str, Any]] = {
    "squares": {"color": ORANGE, "linestyle": "-"},
    "absolute": {"color": GREEN, "linestyle": "--"},
    "minimax": {"color": PINK, "linestyle": "-."},
}


def constant_scores(readings: Any) -> None:
    """Plot each criterion's score against the one number b that is fitted to the readings."""
    y = np.asarray(readings, float)
    constants = np.union1d(np.linspace(*limits(y, margin=0.15), 300), y)
    _, axes = plt.subplots(1, 3, figsize=(9, 3))
    bests = y.mean(), np.median(y), (y.min() + y.max()) / 2
    constants = np.union1d(constants, bests)
    misses = np.abs(y - constants[:, None])
    scores = {"Σ r²": (misses**2).sum(axis=1), "Σ |r|": misses.sum(axis=1), "max |r|": misses.max(axis=1)}
    for ax, (name, style), best, (label, score) in zip(axes, STYLES.items(), bests, scores.items()):
        ax.plot(constants, score, color=style["color"])
        ax.plot(best, score.min(), "k*", markersize=14)
        ax.plot(y, 0 * y, "o", color=BLUE, clip_on=False, zorder=3)
        ax.set(xlabel="constant b", ylabel=label, title=f"{name}: least at b = {number(best)}", ylim=(0, None))


def criteria_lines(x: Any, y: Any, *, data: Any = None) -> None:
    """Plot the points with the best line under each criterion."""
    points, ax = points_of(x, y, data), plt.gca()
    lines = {name: Fit.of(points, models.line, name) for name in STYLES}
    set_scene(ax, points, ylim=limits(points.y, *(line(points.x) for line in lines.values())), color="black")
    for name, line in lines.items():
        ax.plot(across(ax), line(across(ax)), label=name, **STYLES[name])
    ax.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=3, borderaxespad=0)


def feasible_region(readings: Any) -> None:
    """Plot the linear program for the minimax constant: each rule is a line, and what they all allow is shaded."""
    y, ax = np.asarray(readings, float), plt.gca()
    b = np.linspace(*limits(y, margin=0.25), 401)
    top, best, worst = 1.1 * np.ptp(y), (y.min() + y.max()) / 2, np.ptp(y) / 2
    ax.fill_between(b, worst + np.abs(b - best), 2 * top, color=GREEN, alpha=0.2, lw=0)
    ax.text(best, 0.85 * top, "every rule\nis obeyed", ha="center", va="center")
    for reading in y:
        ax.plot(b, reading - b, color=BLUE, linewidth=1.2)
        ax.plot(b, b - reading, color=ORANGE, linewidth=1.2, linestyle="--")
    ax.plot(best, worst, "k*", markersize=16)
    ax.set(xlabel="constant b", ylabel="allowance E", xlim=(b[0], b[-1]), ylim=(0, top), xticks=[*y, best])
    names = ["E = reading − b", "E = b − reading", "lowest feasible point"]
    ax.legend([*ax.lines[:2], ax.lines[-1]], names, loc="lower left", bbox_to_anchor=(0, 1), ncols=3, borderaxespad=0)


def move_an_outlier(x: Any, y: Any, *, data: Any = None) -> Demo:
    """Shift one point up or down, and see how far the line of each criterion follows it."""
    points = points_of(x, y, data).in_order()
    before = {name: Fit.of(points, models.line, name) for name in STYLES}
    x, y, reach = points.x, points.y, np.ptp(points.y) or 1.0

    def backdrop(ax: Axes) -> None:
        set_scene(ax, points, ylim=limits(y - reach, y + reach, margin=0.04), color="black")

    def draw(ax: Axes, shift: float, point: int) -> str:
        i, moved, followed = point - 1, y.copy(), []
        moved[i] += shift
        ax.plot([x[i], x[i]], [y[i], moved[i]], ":", color=GREY)
        ax.plot(x[i], y[i], "o", color="white", markeredgecolor=GREY, markersize=7, zorder=4)
        ax.plot(x[i], moved[i], "D", color=BLUE, markersize=8, zorder=5, label="shifted point")
        for name, style in STYLES.items():
            line = Fit.of(points._replace(y=moved), models.line, name)
            ax.plot(ax.get_xlim(), line(ax.get_xlim()), label=name, **style)
            change = line(x[i]) - before[name](x[i])
            followed.append(f"{name} {number(tidy(change, reach), 3)}")
        return f"At that point, each line has moved by:   {',   '.join(followed)}"

    demo = explore(draw, backdrop, shift=slider(-reach, reach, 0), point=(1, len(x), 1, len(x) - 1))
    return demo.draggable(lambda shift, point: (x[point - 1], y[point - 1] + shift))


def narrowest_strip(x: Any, y: Any, *, data: Any = None) -> Demo:
    """Tilt a strip that closes in on the points. At its narrowest, three of them touch alternate edges."""
    points = points_of(x, y, data).in_order()
    best, x, y = Fit.of(points, models.line, "minimax").params["slope"], points.x, points.y
    tilt = (np.ptp(y) or 1.0) / np.ptp(x)
    slopes = slider(best - 1.1 * tilt, best + 0.8 * tilt, best - 0.9 * tilt)

    def backdrop(ax: Axes) -> None:
        set_scene(ax, points, ylim=limits(y, margin=0.6))

    def draw(ax: Axes, slope: float) -> str:
        if abs(slope - best) <= slopes[2] / 2:  # the slider's nearest step stands for the best slope
            slope = best
        heights = y - slope * (x - x.mean())
        middle, worst = (heights.max() + heights.min()) / 2, np.ptp(heights) / 2
        r, ends = heights - middle, np.array(ax.get_xlim())
        touching, line = np.abs(r) >= worst - 1e-9 * np.ptp(y), middle + slope * (ends - x.mean())
        ax.fill_between(ends, line - worst, line + worst, color=ORANGE, alpha=0.15, label="within E of the line")
        ax.plot(ends, line, color=ORANGE, label="line")
        ax.plot(x[touching], y[touching], "ko", markersize=14, markerfacecolor="none", label="on an edge")
        edges = ", ".join("top" if residual > 0 else "bottom" for residual in r[touching][:8])
        return f"E = {number(worst)}      Edges touched, from left to right: {edges}"

    held = grips(x)

    def centre_line(slope: float) -> tuple[Array, Array]:
        heights = y - slope * x
        return held, (heights.max() + heights.min()) / 2 + slope * held

    return explore(draw, backdrop, slope=slopes).draggable(centre_line)
