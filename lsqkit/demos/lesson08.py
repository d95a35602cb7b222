"""Lesson 08: the error on points that a fit has not seen, and where that error comes from."""

from collections.abc import Sequence
from itertools import cycle
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from ipywidgets import SelectionSlider
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.ticker import LogLocator, MaxNLocator, NullFormatter

from lsqkit import models
from lsqkit.common import Array, FitError
from lsqkit.demos.drawing import label_axes, limits, points_of, with_unit
from lsqkit.fitting.fit import as_model
from lsqkit.fitting.result import Fit
from lsqkit.points import Points, check_points
from lsqkit.showing.lettering import as_written
from lsqkit.showing.plots import BLUE, GREEN, ORANGE, PINK, draw_points
from lsqkit.showing.sliders import Demo, explore
from lsqkit.text import for_plot, number

__all__ = ["gap_and_forecast", "hold_out", "redraw_noise"]

HIGHEST_DEGREE = 12
REDRAWS, SHOWN = 400, 20
TOP = 1.2  # of the panel for bias and variance, in units of σ². The variance never passes 1.


def _rms(values: Array) -> float:
    return float(np.sqrt(np.mean(values**2)))


def _degrees(points: Points, spare: int) -> range:
    """The degrees to offer, from a line upwards, if `spare` of the distinct x may be missing from a fit."""
    highest = min(HIGHEST_DEGREE, len(np.unique(points.x)) - spare - 1)
    if highest < 2:
        raise FitError("There are too few distinct x to compare even a line with a parabola. Add points.")
    return range(1, highest + 1)


def _score_axes(ax: Axes, degrees: range, label: str, **scale: Any) -> None:
    ax.set(xlabel="degree", xlim=limits(degrees), **scale)
    ax.set_ylabel(label, **as_written(label))
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    ax.yaxis.set_major_formatter("{x:g}")


def hold_out(x: Any, y: Any, *, data: Any = None) -> Demo:
    """Hide a third of the points, fit polynomials to the rest, and score each on both sets."""
    points = points_of(x, y, data).in_order()
    places, place = np.unique(points.x, return_inverse=True)
    degrees, grid = _degrees(points, len(places) // 3), np.linspace(places[0], places[-1], 300)
    inner = (place > 0) & (place < len(places) - 1)  # the ends always stay, so that no fit has to extrapolate
    hidden = {split: inner & (place % 3 == split % 3) for split in (1, 2, 3)}
    hidden = {split: rows for split, rows in hidden.items() if rows.any()}
    curves, scores = {}, {}
    for split, rows in hidden.items():
        fits = [Fit.of(points.take(~rows), models.polynomial(degree)) for degree in degrees]
        curves[split] = [fit(grid) for fit in fits]
        scores[split] = np.array([(fit.rmse, _rms(points.y[rows] - fit(points.x[rows]))) for fit in fits])
    worst = max(errors.max() for errors in scores.values()) or 1.0
    least = max(min(errors.min() for errors in scores.values()), worst / 1e4)

    def backdrop(left: Axes, right: Axes) -> None:
        label_axes(left, points)
        left.set(xlim=limits(points.x, margin=0.04), ylim=limits(points.y, margin=0.2))
        label = with_unit("RMSE", points.y_unit)
        _score_axes(right, degrees, label, yscale="log", ylim=(least / 1.5, worst * 1.5))
        right.yaxis.set_major_locator(LogLocator(subs=(1, 3)))
        right.yaxis.set_minor_formatter(NullFormatter())

    def draw(left: Axes, right: Axes, degree: int, split: int) -> str:
        rows, (training, held_out) = hidden[split], scores[split][:degree].T
        draw_points(left, points.take(~rows), label="training")
        draw_points(left, points.take(rows), color=GREEN, markerfacecolor="white", markeredgewidth=2, label="held out")
        left.plot(grid, curves[split][degree - 1], color=ORANGE, label="fit to the training points")
        right.plot(degrees[:degree], training, "o-", color=BLUE)
        right.plot(degrees[:degree], held_out, "o--", color=GREEN, markerfacecolor="white", markeredgewidth=2)
        return (
            f"Training RMSE: {number(training[-1], 3)}      Held-out RMSE: {number(held_out[-1], 3)}      "
            f"Lowest held-out so far: degree {degrees[int(held_out.argmin())]}"
        )

    return explore(draw, backdrop, degree=(1, degrees[-1], 1, 2), split=(1, len(hidden), 1, 1))


def redraw_noise(x: Any, y: Any, *, data: Any = None) -> Demo:
    """Take y as the truth, add fresh noise again and again, and split each degree's error into bias and variance."""
    points = points_of(x, y, data).in_order()
    degrees, truth = _degrees(points, 0), points.y
    rise = np.ptp(truth) or 1.0
    levels = [float(f"{share * rise:.1g}") for share in (0.005, 0.015, 0.05, 0.15, 0.5)]
    unit_noise = np.random.RandomState(0).normal(size=(REDRAWS, len(truth)))
    grid = np.linspace(points.x[0], points.x[-1], 100)
    # A fit to truth + σ·noise is the fit to the truth, plus σ times the fit to the noise: one solve serves every σ.
    centres, wobbles, biases, variances = [], [], [], []
    for degree in degrees:
        A, on_grid = (_design(at, points, degree) for at in (points.x, grid))
        c = np.linalg.lstsq(A, np.column_stack([truth, unit_noise.T]), rcond=None)[0]
        centres.append(on_grid @ c[:, 0])
        wobbles.append((on_grid @ c[:, 1 : SHOWN + 1]).T)
        biases.append(_rms(A @ c[:, 0] - truth) ** 2)
        variances.append(_rms(A @ c[:, 1:]) ** 2)

    def backdrop(left: Axes, right: Axes) -> None:
        label_axes(left, points)
        left.plot(points.x, truth, color="black", label="truth")
        left.set(xlim=limits(points.x, margin=0.04), ylim=limits(truth, margin=0.7))
        _score_axes(right, degrees, "mean square / σ²", ylim=(-0.03, TOP))

    def draw(left: Axes, right: Axes, degree: int, noise: float, sample: int) -> str:
        fits = centres[degree - 1] + noise * wobbles[degree - 1]
        bias, variance = np.array(biases[:degree]) / noise**2, np.array(variances[:degree])  # in units of σ²
        total = bias + variance
        others = [np.column_stack([grid, fit]) for fit in fits]
        left.add_collection(LineCollection(others, colors=[(ORANGE, 0.25)], linewidths=1), autolim=False)
        left.plot(grid, fits[sample - 1], color=ORANGE, label="fits")
        draw_points(left, points, truth + noise * unit_noise[sample - 1], label="one sample")
        right.plot(degrees[:degree], total, color="0.75", linewidth=6, label="bias² + variance")
        right.plot(degrees[:degree], bias, ".--", color=GREEN, label="bias²")
        right.plot(degrees[:degree], variance, ".:", color=PINK, label="variance")
        here = total[degree - 1]
        right.plot(degree, min(here, TOP), "o" if here <= TOP else "^", color=ORANGE, markersize=9, clip_on=False)
        parts = [f"{values[degree - 1]:.2f}" for values in (bias, variance, total)]
        best = degrees[total.argmin()]
        return f"bias² {parts[0]} + variance {parts[1]} ≈ {parts[2]}      Lowest so far, at this noise: degree {best}"

    noises = SelectionSlider(options=levels, index=3)
    return explore(
        draw, backdrop, degree=(1, degrees[-1], 1, min(3, degrees[-1])), noise=noises, sample=(1, SHOWN, 1, 1)
    )


def _design(x: Array, points: Points, degree: int) -> Array:
    """The powers of x, once the range of the points is scaled to run from −1 to 1."""
    return np.vander(2 * (x - points.x[0]) / np.ptp(points.x) - 1, degree + 1)


def gap_and_forecast(x: Any, y: Any, candidates: Sequence[Any], at: Any, horizon: int, *, data: Any = None) -> None:
    """Predict the point at x = `at` twice: from all the others, and from `horizon` distinct x before it."""
    points, asked = points_of(x, y, data).in_order(), at
    places, at = np.unique(points.x), float(check_points(x, y, None, data).predictor.from_user(at))
    if at not in places or not 1 <= horizon <= np.searchsorted(places, at):
        raise FitError(f"at must be one of the x, with at least horizon = {horizon} others before it, not {asked}.")
    index, target = np.searchsorted(places, at), points.x == at
    near = points.take(np.isin(points.x, places[max(index - horizon - 1, 0) : index + 2]))
    grid = np.linspace(near.x[0], near.x[-1], 200)
    tasks = {"Filling a gap": ~target, "Forecasting": points.x <= places[index - horizon]}
    _, axes = plt.subplots(1, 2, sharey=True, figsize=(9, 3.3), layout="constrained")
    for ax, (task, known) in zip(axes, tasks.items()):
        seen = np.isin(near.x, points.x[known])
        draw_points(ax, near.take(seen), color="black")
        draw_points(ax, near.take(~seen), color="black", markerfacecolor="white", label="hidden")
        for model, (colour, dashes) in zip(candidates, cycle([(ORANGE, "-"), (GREEN, "--"), (PINK, ":")])):
            fit = Fit.of(points.take(known), as_model(model))
            miss = number(abs(points.y[target].mean() - fit(at)), 2)
            ax.plot(grid, fit(grid), dashes, color=colour, label=f"{for_plot(fit.model.name)}: misses by {miss}")
        ax.axvline(at, color="0.8", linewidth=1, zorder=0)
        label_axes(ax, points, "" if ax is axes[1] else None)
        ax.set_title(task)
        ax.legend()
    plt.show()
