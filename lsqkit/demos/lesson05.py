"""Lesson 05: transformed against direct fits, and the search for a minimum."""

from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes

from lsqkit import models
from lsqkit.common import Array, FitError
from lsqkit.demos.drawing import label_axes, limits, points_of, set_scene, show_years, slider
from lsqkit.fitting.result import Fit
from lsqkit.showing.plots import BLUE, GREEN, ORANGE, draw_points
from lsqkit.showing.sliders import Demo, explore
from lsqkit.text import number

__all__ = ["gauss_newton_steps", "on_both_scales", "roll_downhill", "which_noise"]

EXPERIMENTS = 400
MOST_STEPS = 12
ENORMOUS = 100  # times Σy²: beyond the outermost contour, where the digits of S tell nothing


def on_both_scales(transformed: Fit, direct: Fit, *, log_x: bool = False) -> None:
    """Draw two fits of the same data twice: on plain axes, and with y (and x too, if asked) on a log scale."""
    points = direct.points
    grid = points.predictor.to_user((np.geomspace if log_x else np.linspace)(points.x.min(), points.x.max(), 200))
    figure, (left, right) = plt.subplots(1, 2, figsize=(9, 3.4))
    for ax in (left, right):
        draw_points(ax, points, color="black", markersize=4)
        ax.plot(grid, transformed(grid), color=ORANGE, label="transformed fit")
        ax.plot(grid, direct(grid), "--", color=GREEN, label="direct fit")
        label_axes(ax, points)
        show_years(ax, points)
    left.set_title("What the direct fit sees")
    right.set(title="What the transformed fit sees", yscale="log", xscale="log" if log_x else "linear")
    figure.legend(*left.get_legend_handles_labels(), loc="outside upper center", ncols=2)


def which_noise(x: Any, y: Any, *, data: Any = None) -> Demo:
    """Take the data's exponential as the truth, add noise many times over, and see which fit finds b better."""
    points = points_of(x, y, data)
    curve, x = Fit.of(points, models.linearized(models.exponential)), points.x
    truth, b, grid = curve(x), curve.params["b"], np.linspace(x.min(), x.max(), 100)
    middle = np.sqrt(truth.min() * truth.max())  # the height at which both kinds of noise are the same size
    most = 100 * truth.min() / (3 * middle)  # in per cent; with the draws clipped, every reading then has a log
    sizes = slider(0, most, 0, steps=10)
    random = np.random.RandomState(5)
    draws, jitter = random.normal(size=(EXPERIMENTS, len(x))).clip(-2.6, 2.6), random.uniform(-0.3, 0.3, EXPERIMENTS)
    kinds = {"additive": middle, "proportional": truth}

    def experiments(noise: str, per_cent: float) -> tuple[Array, Array, Array]:
        readings = truth + per_cent / 100 * kinds[noise] * draws
        by_logs = np.polyfit(x - x.mean(), np.log(readings).T, 1)[0]
        return readings, by_logs, _direct_rates(x, readings, b)

    def backdrop(left: Axes, right: Axes) -> None:
        widest = [experiments(noise, sizes[1]) for noise in kinds]
        left.plot(grid, curve(grid), color="black", linewidth=1, label="the truth")
        label_axes(left, points)
        left.set(title="The readings of 20 experiments", xlim=limits(x), ylim=limits(*(e[0][:20] for e in widest)))
        right.axvline(b, color="black", linewidth=1)
        right.set(title=f"The estimates from {EXPERIMENTS}", xlabel="fitted b", ylim=(-0.6, 1.6))
        right.set_xlim(limits(*(e[1:] for e in widest)))
        right.set_yticks([0, 1], ["direct", "by logs"])
        right.locator_params(axis="x", nbins=5)

    def draw(left: Axes, right: Axes, noise: str, per_cent: float) -> str:
        readings, by_logs, direct = experiments(noise, per_cent)
        left.plot(np.tile(x, 20), readings[:20].ravel(), ".", color=BLUE, alpha=0.5)
        right.plot(by_logs, 1 + jitter, ".", color=ORANGE, markersize=4)
        right.plot(direct, jitter, ".", color=GREEN, markersize=4)
        if not per_cent:
            return f"With no noise, both fits find b exactly.\nTurn up the {noise} noise."
        first, second = (np.sqrt(np.mean((rates - b) ** 2)) for rates in (by_logs, direct))
        winner = "the fit by logs" if first < second else "the direct fit"
        return (
            f"Root-mean-square error in b: {number(first, 2)} by logs, {number(second, 2)} direct\n"
            f"With {noise} noise, {winner} is {max(first / second, second / first):.1f} times as accurate"
        )

    return explore(draw, backdrop, noise=list(kinds), per_cent=sizes)


def _direct_rates(x: Array, readings: Array, start: float) -> Array:
    """The direct fit's b for every row of readings at once, by Gauss–Newton steps from the true b."""
    x, rates = x - x.mean(), np.full(len(readings), start)
    for _ in range(10):
        shapes = np.exp(np.outer(x, rates))
        shapes /= np.linalg.norm(shapes, axis=0)
        fitted = shapes * np.sum(shapes * readings.T, axis=0)  # each b with its own best a
        slopes = fitted * (x[:, None] - x @ shapes**2)  # the part of the change with b that a cannot imitate
        rates += np.sum(slopes * (readings.T - fitted), axis=0) / np.sum(slopes**2, axis=0)
    return rates


def gauss_newton_steps(x: Any, y: Any, *, data: Any = None) -> Demo:
    """Step towards the best a·e^(bx) over the contours of S, from a start of your choice. x counts from its least."""
    points = points_of(x, y, data)
    x, y = points.x - points.x.min(), points.y
    best = Fit.of(points._replace(x=x), models.exponential)
    a, b, reach = best.params["a"], best.params["b"], 4 / x.max()
    if not a:
        raise FitError("The best exponential is zero everywhere, so there is no rate to search for. Try other data.")
    heights = slider(min(a / 5, 4 * a), max(a / 5, 4 * a), 3.4 * a, steps=20)
    rates = slider(b - reach, b + reach, b - 0.38 * reach, steps=40)
    grid = np.linspace(0, x.max(), 100)

    def backdrop(left: Axes, right: Axes) -> None:
        set_scene(left, points, ylim=limits(y, margin=0.25))
        left.set_title("The curve")
        right.set(xlim=limits(heights[:2], -a), ylim=limits(rates[:2]), xlabel="a", ylabel="b", title="Contours of S")
        every_a, every_b = np.linspace(*right.get_xlim(), 200), np.linspace(*right.get_ylim(), 200)
        shapes = np.exp(np.outer(every_b, x))
        scores = y @ y - 2 * np.outer(shapes @ y, every_a) + np.outer(np.sum(shapes**2, axis=1), every_a**2)
        levels = best.sse + (y @ y) * np.geomspace(0.01, 100, 8)
        right.contour(every_a, every_b, scores, levels, colors="0.6", linewidths=1)
        right.plot(a, b, "*", color=GREEN, markersize=18, label="lowest S")

    def draw(left: Axes, right: Axes, start_a: float, start_b: float, steps: int, halve_bad_steps: bool) -> str:
        path = _gauss_newton(x, y, np.array([start_a, start_b]), steps, halve_bad_steps)
        end_a, end_b = path[-1]
        left.plot(points.x.min() + grid, np.clip(end_a * np.exp(end_b * grid), *limits(y, margin=5)), color=ORANGE)
        right.plot(*path.T, ".-", color=ORANGE, linewidth=1.2, label="path")
        right.plot(*path[0], "s", color=BLUE, label="start")
        right.plot(end_a, end_b, "o", color=ORANGE, markersize=8, label="now")
        (left_edge, right_edge), (bottom, top) = right.get_xlim(), right.get_ylim()
        where = f"a = {number(end_a)}, b = {number(end_b)}"
        if not (left_edge <= end_a <= right_edge and bottom <= end_b <= top):
            where = "The search is off the map"
        if len(path) <= steps:
            where += ", and the next step is too large to compute"
        scores = [_score(x, y, c) for c in path]
        trail = [number(score) if score < ENORMOUS * (y @ y) else "enormous" for score in scores]
        if len(trail) > 4:
            trail = ["…", *trail[-4:]]
        return f"{where}\nS: {' → '.join(trail)}      The best possible: {number(best.sse)}"

    demo = explore(draw, backdrop, start_a=heights, start_b=rates, steps=(0, MOST_STEPS, 1, 1), halve_bad_steps=False)
    return demo.draggable(lambda start_a, start_b: (start_a, start_b), panel=1)


@np.errstate(all="ignore")
def _score(x: Array, y: Array, c: Array) -> float:
    return float(np.sum((y - c[0] * np.exp(c[1] * x)) ** 2))


def _gauss_newton(x: Array, y: Array, start: Array, steps: int, halve: bool) -> Array:
    """The (a, b) that the method visits, one to a row. It stops early if S would overflow."""
    path = [start]
    units = np.array([abs(start[0]), 1 / x.max()])  # of a and b; without them, lstsq drops a column of tiny numbers
    for _ in range(steps):
        c = path[-1]
        growth = np.exp(c[1] * x)
        step = units * np.linalg.lstsq(np.column_stack([growth, c[0] * x * growth]) * units, y - c[0] * growth)[0]
        while halve and not _score(x, y, c + step) <= _score(x, y, c):
            step /= 2
        if not np.isfinite(_score(x, y, c + step)):
            break
        path.append(c + step)
    return np.array(path)


def roll_downhill(x: Any, y: Any, *, data: Any = None) -> Demo:
    """Fit a wave by going downhill in S from a starting frequency. Each frequency gets its best height and phase."""
    points = points_of(x, y, data, fewest=4)  # a wave has three parameters, and needs a point to spare
    x, y = points.x - points.x.min(), points.y
    starts = slider(1 / x.max(), 12 / x.max(), 2.5 / x.max())
    frequencies, grid = np.linspace(starts[0] / 2, starts[1] * 1.05, 1000), np.linspace(0, x.max(), 300)

    def wave(frequency: float, at: Array) -> Array:
        terms = [np.column_stack([np.sin(t), np.cos(t)]) for t in (2 * np.pi * frequency * z for z in (x, at))]
        return terms[1] @ np.linalg.lstsq(terms[0], y)[0]

    scores = np.array([np.sum((y - wave(frequency, x)) ** 2) for frequency in frequencies])

    def backdrop(left: Axes, right: Axes) -> None:
        set_scene(left, points, ylim=limits(y, 0, margin=0.15), markersize=4)
        right.plot(frequencies, scores, color="0.5", linewidth=1.2)
        right.set(xlabel="frequency f (cycles per unit of x)", ylabel="S", xlim=limits(frequencies, margin=0))
        right.set_ylim(limits(scores, 0))

    def draw(left: Axes, right: Axes, start: float) -> str:
        first = int(np.argmin(np.abs(frequencies - start)))
        last = _bottom_of_valley(scores, first)
        left.plot(points.x.min() + grid, wave(frequencies[last], grid), color=ORANGE)
        right.plot(frequencies[first], scores[first], "s", color=BLUE, label="start")
        right.plot(frequencies[last], scores[last], "o", color=ORANGE, markersize=8, label="where the search stops")
        verdict = "the global minimum" if last == scores.argmin() else "only a local minimum"
        return f"It stops at f = {number(frequencies[last], 3)}, where S = {number(scores[last], 3)}: {verdict}"

    return explore(draw, backdrop, start=starts)


def _bottom_of_valley(scores: Array, place: int) -> int:
    """Move to the lower neighbour until there is none."""
    while True:
        lowest = min((i for i in (place, place - 1, place + 1) if 0 <= i < len(scores)), key=lambda i: scores[i])
        if lowest == place:
            return place
        place = lowest
