"""Lesson 02: what repeats of an experiment would give, and what one point can do."""

from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes

from lsqkit import models
from lsqkit.common import Array, FitError
from lsqkit.demos.drawing import across, label_axes, limits, points_of, set_scene, slider, tidy, with_unit
from lsqkit.fitting.result import Fit
from lsqkit.points import Points
from lsqkit.showing.lettering import as_written
from lsqkit.showing.plots import BLUE, GREY, ORANGE, PINK
from lsqkit.showing.sliders import Demo, explore
from lsqkit.text import number

__all__ = ["catch_the_slope", "one_more_point", "repeat_the_experiment", "residual_patterns"]


def _truth(points: Points) -> tuple[float, float]:
    """The slope and the noise SD that a simulation takes to be true: those of the data's own line."""
    line = Fit.of(points, models.line)
    if line.dof < 1 or line.rmse <= 1e-14 * np.abs(points.y).max():
        raise FitError("These points lie exactly on a line, so there is no noise to imitate. Use points that scatter.")
    return line.params["slope"], line.residual_sd


def _noise(n: int, seed: int) -> Array:
    """Normal noise of SD 1, with a row for each repeat. Large experiments get fewer repeats, to save memory."""
    return np.random.RandomState(seed).normal(size=(int(np.clip(1_000_000 // n, 100, 10_000)), n))


def _slope_label(points: Points) -> str:
    unit = f" ({points.y_unit} per {points.predictors[0].unit or f'unit of {points.x_name}'})" if points.y_unit else ""
    return f"slope{unit}"


def repeat_the_experiment(x: Any, y: Any, *, data: Any = None) -> Demo:
    """Simulate repeats about the data's line. Change the noise, the readings at each x, and the spread of x."""
    points = points_of(x, y, data)
    (slope, s), centre = _truth(points), points.x.mean()
    dx = points.x - centre
    edges = np.linspace(-7, 7, 71) * s / np.sqrt(dx @ dx)

    def simulate(readings: int) -> tuple[Array, Array, Array]:
        """For noise of SD 1: the first repeat's readings, and every repeat's error in height and in slope."""
        noise = _noise(readings * len(dx), seed=readings)
        offsets = np.tile(dx, readings)
        return noise[0], noise.mean(axis=1), noise @ offsets / (offsets @ offsets)

    repeats = {readings: simulate(readings) for readings in range(1, 10)}

    def backdrop(left: Axes, right: Axes) -> None:
        label_axes(left, points, with_unit("gap from the true line", points.y_unit))
        left.set(xlim=limits(points.x), ylim=(-7 * s, 7 * s), title="The first 20 repeats")
        left.axhline(0, color="black", linestyle="--", linewidth=1)
        right.set(xlim=slope + edges[[0, -1]], ylim=(0, 1.1), yticks=[], title="The slopes of all the repeats")
        right.set_xlabel(_slope_label(points), **as_written(_slope_label(points)))
        right.set_ylabel("how often")
        right.locator_params(axis="x", nbins=5)
        right.axvline(slope, color="black", linestyle="--", linewidth=1, label="the truth")

    def draw(left: Axes, right: Axes, noise: float, readings: int, spread: float) -> str:
        first, heights, tilts = repeats[readings]
        errors = noise * tilts / spread
        ends = np.array([*left.get_xlim(), np.nan])  # the gap lets one artist draw all the lines
        lines = noise * heights[:20, None] + errors[:20, None] * (ends - centre)
        left.plot(np.tile(ends, 20), lines.ravel(), color=ORANGE, alpha=0.6, linewidth=1, label="fitted lines")
        at = centre + spread * np.tile(dx, readings)
        left.plot(at, noise * first, "o", color=BLUE, markersize=5, label="readings of one repeat")
        counts = np.histogram(errors, edges)[0]
        right.fill(slope + np.repeat(edges, 2), [0, *np.repeat(counts / counts.max(), 2), 0], color=ORANGE, alpha=0.6)
        return f"SD of {len(errors):,} slopes: {number(errors.std(), 2)}"

    return explore(draw, backdrop, noise=slider(s / 4, 2 * s, s, 10), readings=(1, 9, 1, 1), spread=(0.25, 1, 0.25, 1))


def catch_the_slope(x: Any, y: Any, *, data: Any = None) -> Demo:
    """Each simulated repeat reports slope ± multiplier × its own standard error. How many catch the true slope?"""
    points = points_of(x, y, data)
    (slope, s), n = _truth(points), len(points.x)
    dx, noise = points.x - points.x.mean(), s * _noise(n, seed=1)
    errors = noise @ dx / (dx @ dx)
    residuals = noise - noise.mean(axis=1, keepdims=True) - np.outer(errors, dx)
    se = np.sqrt(np.sum(residuals**2, axis=1) / (n - 2) / (dx @ dx))
    widest = max(4.0, 1.2 * np.quantile(np.abs(errors) / se, 0.95))
    shown = np.arange(60)

    def backdrop(ax: Axes) -> None:
        ax.axhline(slope, color="black", linestyle="--", linewidth=1, label="true slope")
        reach = 8 * s / np.sqrt(dx @ dx)
        ax.set(xlim=(0, len(shown) + 1), ylim=(slope - reach, slope + reach), xlabel="repeat")
        ax.set_ylabel(_slope_label(points), **as_written(_slope_label(points)))

    def draw(ax: Axes, multiplier: float) -> str:
        caught = np.abs(errors) <= multiplier * se
        for rows, colour, marker, label in [
            (shown[caught[shown]], BLUE, "o", "catches it"),
            (shown[~caught[shown]], ORANGE, "X", "misses it"),
        ]:
            middle, half = slope + errors[rows], multiplier * se[rows]
            ax.vlines(rows + 1, middle - half, middle + half, color=colour, linewidth=1.5)
            ax.plot(rows + 1, middle, marker, color=colour, markersize=4 if marker == "o" else 8, label=label)
        return f"{caught.mean():.1%} of {len(caught):,} intervals catch the true slope"

    return explore(draw, backdrop, multiplier=slider(0.5, widest, 1, 35))


def residual_patterns() -> None:
    """Plot the residuals of lines fitted to four made-up sets: one healthy, and three that break an assumption."""
    x, noise = np.linspace(0, 10, 60), np.random.RandomState(5).normal(size=(4, 60))
    errors = {
        "Noise": noise[0],
        "A bend": 0.4 * noise[1] + (x - 5) ** 2 / 6,
        "A funnel": noise[2] * x / 6,
        "Long runs": np.convolve(noise[3], np.ones(7) / 2, mode="same"),
    }
    panels = plt.subplots(1, 4, sharey=True, figsize=(9, 2.6))[1]
    for ax, (title, y) in zip(panels, errors.items()):
        ax.axhline(0, color=ORANGE, linewidth=1)
        ax.plot(x, Fit.of(points_of(x, y), models.line).residuals, "o", color=BLUE, markersize=3.5)
        ax.set(title=title, xlabel="x")
    panels[0].set_ylabel("residual")


def one_more_point(x: Any, y: Any, *, data: Any = None) -> Demo:
    """Add a point at some `position` in x, and `lift` it off the data's line. How far does the line follow?"""
    points = points_of(x, y, data)
    before, x, y = Fit.of(points, models.line), points.x, points.y
    rise = np.ptp(y) or 1.0
    positions = slider(x.min(), x.max() + 2 * np.ptp(x), x.mean(), 100)
    lifts = slider(-rise, rise, -0.65 * rise, 40)

    def backdrop(ax: Axes) -> None:
        heights = np.add.outer(before(np.array(positions[:2])), lifts[:2])
        set_scene(ax, points, limits(positions[:2], margin=0.04), limits(y, heights, margin=0.04))
        ax.plot(across(ax), before(across(ax)), "--", color=GREY, linewidth=1.5, label="line without it")

    def draw(ax: Axes, position: float, lift: float) -> str:
        all_x, all_y = np.append(x, position), np.append(y, before(position) + lift)
        dx = all_x - all_x.mean()
        slope = dx @ (all_y - all_y.mean()) / (dx @ dx)
        ax.plot(across(ax), all_y.mean() + slope * (across(ax) - all_x.mean()), color=ORANGE, label="line with it")
        ax.plot(position, all_y[-1], "D", color=PINK, markersize=9, label="the extra point")
        leverage = 1 / len(dx) + dx[-1] ** 2 / (dx @ dx)
        now, was = (number(tidy(value, rise / np.ptp(x)), 3) for value in (slope, before.params["slope"]))
        return (
            f"Slope: {now} (it was {was})      "
            f"The point's residual: {number(tidy((1 - leverage) * lift, rise), 2)}      Its leverage: {leverage:.2f}"
        )

    centre, height, tilt = x.mean(), y.mean(), before.params["slope"]
    demo = explore(draw, backdrop, position=positions, lift=lifts)
    return demo.draggable(lambda position, lift: (position, height + tilt * (position - centre) + lift))
