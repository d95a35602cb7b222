"""Lesson 15: likelihood, and fits to counts."""

from typing import Any

import numpy as np
from ipywidgets import SelectionSlider
from matplotlib.axes import Axes

from lsqkit import models
from lsqkit.common import Array, FitError
from lsqkit.demos.drawing import across, limits, points_of, set_scene, slider
from lsqkit.fitting.fit import fit
from lsqkit.showing.plots import BLUE, GREEN, GREY, ORANGE
from lsqkit.showing.sliders import Demo, explore
from lsqkit.text import number

__all__ = ["lowest_kept", "noise_laws", "root_count_bars"]

LAWS = ["normal", "Laplace", "uniform"]
TRUE_MEANS = [3, 4, 5, 7, 10, 20, 50, 100]  # the demo starts at the last, where the bars do little harm
WIDEST = 3.5  # the largest count that is drawn, over the true mean
LARGEST_COUNT = 400  # 30 standard deviations above the largest mean, so the chances that are left out add nothing


def _density(law: str, residuals: Array, at: Array) -> Array:
    """A law's density at some errors, with the width that makes these residuals likeliest."""
    if law == "normal":
        sigma = np.sqrt(np.mean(residuals**2))
        return np.exp(-0.5 * (at / sigma) ** 2) / (sigma * np.sqrt(2 * np.pi))
    if law == "Laplace":
        width = np.mean(np.abs(residuals))
        return np.exp(-np.abs(at) / width) / (2 * width)
    limit = np.max(np.abs(residuals))
    return (np.abs(at) <= limit) / (2 * limit)


def noise_laws(readings: Any) -> Demo:
    """Drag the centre of a law of noise along some readings. The likelihood is the product of its heights."""
    y = points_of(readings, readings).y
    centres = slider(y.min(), y.max(), y.min() + 0.85 * np.ptp(y), steps=40)
    bests = {"normal": y.mean(), "Laplace": np.median(y), "uniform": (y.min() + y.max()) / 2}

    def log_likelihood(law: str, centre: float) -> float:
        return float(np.sum(np.log(_density(law, y - centre, y - centre))))

    def peak(law: str, centre: float) -> float:
        return float(_density(law, y - centre, np.zeros(1))[0])

    top = 1.1 * max(peak(law, best) for law, best in bests.items())

    def backdrop(ax: Axes) -> None:
        ax.plot(y, 0 * y, "o", color=BLUE, clip_on=False, zorder=3, label="readings")
        ax.set(xlabel="reading", ylabel="probability density", xlim=limits(y, margin=0.6), ylim=(0, top))

    def draw(ax: Axes, centre: float, law: str) -> str:
        along = np.union1d(across(ax), [centre, *y])
        ax.plot(along, _density(law, y - centre, along - centre), color=ORANGE, label="law of the noise")
        ax.vlines(y, 0, _density(law, y - centre, y - centre), color=GREEN, label="heights to multiply")
        ax.plot([centre, centre], [0, top], "--", color=GREY, linewidth=1, label="centre")
        score = log_likelihood(law, centre)
        share = np.exp(score - log_likelihood(law, bests[law]))
        return f"ln L = {number(score)}      L is {share:.1%} of the most that this law can reach"

    demo = explore(draw, backdrop, centre=centres, law=LAWS)
    return demo.draggable(lambda centre: (np.full(9, centre), np.linspace(0, top, 9)))


def root_count_bars() -> Demo:
    """Average an endless run of Poisson counts: plainly, and with the error bar √count on each that is not zero."""
    counts = np.arange(LARGEST_COUNT + 1)

    def backdrop(ax: Axes) -> None:
        ax.set(xlabel="count ÷ true mean", ylabel="chance ÷ greatest chance", xlim=(-0.1, WIDEST), ylim=(0, 1.1))
        ax.plot(1, 1.05, "v", color=GREEN, markersize=10, label="plain mean")

    def draw(ax: Axes, true_mean: int) -> str:
        chances = np.exp(-true_mean) * np.cumprod([1, *(true_mean / counts[1:])])
        weighted = np.average(counts[1:], weights=chances[1:] / counts[1:])
        seen = counts <= WIDEST * true_mean
        ax.vlines(counts[seen] / true_mean, 0, chances[seen] / chances.max(), color=BLUE, label="counts")
        ax.plot([weighted / true_mean] * 2, [0, 1.1], "--", color=ORANGE, label="mean with bars of √count")
        shortfall = 1 - weighted / true_mean
        return f"Plain mean: {chances @ counts:.1f}      With bars of √count: {weighted:.1f}, or {shortfall:.0%} low"

    return explore(draw, backdrop, true_mean=SelectionSlider(options=TRUE_MEANS, value=TRUE_MEANS[-1]))


def lowest_kept(x: Any, y: Any, start: float | None = None, *, data: Any = None) -> Demo:
    """Drag the lowest x that is kept in a Poisson fit of an exponential to falling counts. It begins at `start`."""
    points = points_of(x, y, data, fewest=6)
    x, y = points.x, points.y
    places = np.unique(x)
    step = float(f"{np.median(np.diff(places)):.6g}")
    first = float(places[0])
    last = float(places[len(places) // 2])
    if start is not None and not first <= start <= last:
        raise FitError(f"start must lie in the lower half of {points.x_name}, from {first:g} to {last:g}.")

    def backdrop(left: Axes, right: Axes) -> None:
        set_scene(left, points, ylim=(-0.05 * y.max(), 1.7 * y.max()))
        right.axhspan(-2, 2, color=GREY, alpha=0.15, linewidth=0)
        right.axhline(0, color=GREY, linewidth=1)
        right.set(xlabel=left.get_xlabel(), ylabel="residual ÷ √μ", xlim=left.get_xlim(), ylim=(-9, 9))

    def draw(left: Axes, right: Axes, lowest: float) -> str:
        edge = lowest - step / 2
        kept = x > edge
        curve = fit(x[kept] - lowest, y[kept], models.exponential, criterion="poisson")
        along = np.linspace(lowest, x.max(), 100)
        left.plot(along, curve(along - lowest), color=ORANGE, label="Poisson fit")
        left.plot([edge, edge], left.get_ylim(), "--", color=GREEN, label="left of this is left out")
        right.plot(x[kept], curve.residuals / np.sqrt(curve(x[kept] - lowest)), "o", color=BLUE)
        factor = curve.derive(lambda b: np.exp(-b))
        return (
            f"Factor: {factor.value:.1f} ± {factor.stderr:.1f}      "
            f"Deviance: {curve.objective:.1f} on {curve.dof:g} degrees of freedom"
        )

    heights = np.linspace(0, 1.7 * y.max(), 9)
    demo = explore(draw, backdrop, lowest=(first, last, step, first if start is None else float(start)))
    return demo.draggable(lambda lowest: (np.full(9, lowest - step / 2), heights))
