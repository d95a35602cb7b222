"""Lesson 14: errors that go together, and the profile of a parameter."""

from functools import cache
from typing import Any

import numpy as np
from matplotlib.axes import Axes

import lsqkit as lk
from lsqkit.common import Array, FitError
from lsqkit.demos.drawing import across, grips, limits, points_of, set_scene, slider, with_unit
from lsqkit.points import Points
from lsqkit.showing.plots import BLUE, GREEN, GREY, ORANGE, PINK
from lsqkit.showing.sliders import Demo, explore
from lsqkit.text import number

__all__ = ["err_together", "hold_the_floor", "wait_and_see"]

REPEATS = 300  # made-up experiments: enough to show the shape of their cloud
STEPS = 5  # of Gauss–Newton. From the fit by logs, S has by then settled to more digits than are shown
CLEARANCE = 0.15  # of the range of y, kept between a held floor and the lowest point, so that logs give a good start
HEADROOM = 3  # the picture of a profile reaches this many times the rise that is allowed


def err_together() -> Demo:
    """Slide the correlation of two estimates, and watch the errors of their sum and of their difference."""
    first, spare = np.random.RandomState(14).normal(size=(2, REPEATS))
    turn = np.linspace(0, 2 * np.pi, 120)
    radius = np.sqrt(-2 * np.log(0.05))  # holds 95% of a round normal cloud

    def backdrop(left: Axes, right: Axes) -> None:
        left.set(xlabel="error in u", ylabel="error in v", xlim=(-4.5, 4.5), ylim=(-3.5, 3.5))
        right.set(xlabel="error in the result", ylabel="result", xlim=(-7, 7), ylim=(-0.6, 1.6))
        right.set_yticks([0, 1], ["u − v", "u + v"])

    def draw(left: Axes, right: Axes, correlation: float) -> str:
        own_share = np.sqrt(1 - correlation**2)
        second = correlation * first + own_share * spare
        edge = correlation * np.cos(turn) + own_share * np.sin(turn)
        left.plot(first, second, ".", color=BLUE, markersize=4, label="one experiment")
        left.plot(radius * np.cos(turn), radius * edge, color=ORANGE, label="95% ellipse")
        jitter = np.linspace(-0.25, 0.25, REPEATS)
        right.plot(first + second, 1 + jitter, ".", color=GREEN, markersize=4)
        right.plot(first - second, jitter, ".", color=PINK, markersize=4)
        of_sum = np.sqrt(2 + 2 * correlation)
        of_difference = np.sqrt(2 - 2 * correlation)
        return f"Standard errors:   u 1.00    v 1.00    u + v {of_sum:.2f}    u − v {of_difference:.2f}"

    return explore(draw, backdrop, correlation=(-0.99, 0.99, 0.03, 0.0))


def hold_the_floor(x: Any, y: Any, *, data: Any = None) -> Demo:
    """Drag the floor of a falling curve while its other parameters are refitted, and trace the profile of S."""
    points = points_of(x, y, data, fewest=4)
    x, y = points.x, points.y
    best = _fit(x, y)
    estimate = _floor_of(best, y)
    allowed = _allowed_rise(best)
    settings = slider(0, _highest_floor(y), estimate, steps=60)
    floors = np.arange(0, settings[1] + settings[2] / 2, settings[2])
    profile = np.array([_score(x, y, *_refit(x, y, floor)) for floor in floors])

    def backdrop(left: Axes, right: Axes) -> None:
        set_scene(left, points, limits(x, x.max() + 4 * np.ptp(x), margin=0.03), limits(0, y, margin=0.05))
        wide = np.linspace(*limits(floors, 2 * estimate, margin=0.03), 200)
        right.plot(wide, best.sse + _parabola(best, wide), "--", color=GREY, label="what ± assumes")
        right.axhline(best.sse + allowed, color="black", linestyle=":", label="95% limit")
        right.set(xlabel=_floor_label(points), ylabel="S", xlim=(wide[0], wide[-1]))
        right.set_ylim(best.sse - 0.2 * allowed, best.sse + HEADROOM * allowed)

    def draw(left: Axes, right: Axes, floor: float, refit_the_others: bool) -> str:
        if refit_the_others:
            params = _refit(x, y, floor)
            passed = (floors - floor) * (floors - estimate) <= 0
            right.plot(floors[passed], profile[passed], color=ORANGE, label="profile")
        else:
            params = (floor, best.params["excess"], best.params["half"])
        score = _score(x, y, *params)
        left.plot(across(left), _halving(across(left), *params), color=ORANGE)
        left.plot(left.get_xlim(), [floor, floor], "-.", color=GREEN, label="floor")
        top = right.get_ylim()[1]
        right.plot(floor, min(score, top), "o" if score <= top else "^", color=ORANGE, clip_on=False)
        verdict = "allowed" if score <= best.sse + allowed else "ruled out"
        return f"excess = {number(params[1])}, half-life = {number(params[2])}      S = {number(score)}: {verdict}"

    held = grips(np.array([x.min(), x.max() + 4 * np.ptp(x)]), margin=0)
    demo = explore(draw, backdrop, floor=settings, refit_the_others=True)
    return demo.draggable(lambda floor: (held, np.full(len(held), floor)))


def wait_and_see(x: Any, y: Any, first: float, *, data: Any = None) -> Demo:
    """Fit a falling curve to the points up to some x, from `first` on, and compare two intervals for its floor."""
    points = points_of(x, y, data, fewest=5)
    whole = _fit(points.x, points.y)
    _floor_of(whole, points.y)
    ends = np.unique(points.x)[3:]
    ends = ends[ends >= first]
    if len(ends) < 2:
        raise FitError(
            f"first must leave at least two values of {points.x_name} to slide over, and {first!r} does not."
        )

    @cache
    def fit_until(last: float) -> lk.Fit:
        used = points.x <= last
        return _fit(points.x[used], points.y[used], dict(whole.params))

    def backdrop(left: Axes, right: Axes) -> None:
        left.set(
            xlabel=with_unit(points.x_name, points.predictor.unit),
            ylabel=with_unit(points.response.name, points.y_unit),
        )
        left.set(xlim=limits(points.x), ylim=limits(0, points.y, margin=0.05))
        right.set(xlabel=_floor_label(points), ylabel="rise in S / rise allowed")
        right.set(xlim=(0, points.y.max()), ylim=(-0.2, HEADROOM))
        right.axhline(1, color="black", linestyle=":", label="95% limit")

    def draw(left: Axes, right: Axes, last: float) -> str:
        used = points.x <= last
        x, y = points.x[used], points.y[used]
        best = fit_until(last)
        allowed = _allowed_rise(best)
        usual = best.derive(lambda floor: floor)
        low, high = best.confint()["floor"]
        width = usual.high - usual.low
        wide = np.linspace(usual.low - width / 2, usual.high + width / 2, 80)
        floors = np.linspace(max(low - width, 0), min(high + width / 2, _highest_floor(y)), 50)
        profile = np.array([_score(x, y, *_refit(x, y, floor)) for floor in floors])

        bottom = max(low, left.get_ylim()[0])
        top = min(high, left.get_ylim()[1])
        left.fill_between(left.get_xlim(), bottom, top, color=GREEN, alpha=0.2, label="floors allowed")
        left.plot(x, y, "o", color=BLUE, markersize=4)
        left.plot(across(left), best(across(left)), color=ORANGE)
        right.plot(wide, _parabola(best, wide) / allowed, "--", color=GREY, label="what ± assumes")
        right.plot(floors, (profile - best.sse) / allowed, color=ORANGE, label="profile")
        return f"95% intervals for the floor:   from ±, {_span(usual.low, usual.high)};   profile, {_span(low, high)}"

    demo = explore(draw, backdrop, last=[int(end) if end.is_integer() else end for end in ends.tolist()])
    demo.sliders["last"].description = f"last {points.x_name}"
    return demo


def _halving(x: Array, floor: float, excess: float, half: float) -> Array:
    return floor + excess * 2 ** (-x / half)


def _score(x: Array, y: Array, floor: float, excess: float, half: float) -> float:
    return float(np.sum((y - _halving(x, floor, excess, half)) ** 2))


def _fit(x: Array, y: Array, start: dict[str, float] | None = None) -> lk.Fit:
    return lk.fit(x, y, _halving, start=start)


def _refit(x: Array, y: Array, floor: float) -> tuple[float, float, float]:
    """The best parameters with the floor held: a fit by logs, and then Gauss–Newton."""
    rate, log_excess = np.polyfit(x, np.log2(y - floor), 1)
    excess = 2**log_excess
    for _ in range(STEPS):
        share = 2 ** (rate * x)
        jacobian = np.column_stack([share, excess * share * np.log(2) * x])
        step = np.linalg.lstsq(jacobian, y - floor - excess * share, rcond=None)[0]
        excess += step[0]
        rate += step[1]
    return floor, excess, -1 / rate


def _highest_floor(y: Array) -> float:
    return float(y.min() - CLEARANCE * np.ptp(y))


def _floor_of(best: lk.Fit, y: Array) -> float:
    floor = best.params["floor"]
    if not (0 < floor < _highest_floor(y) and best.params["half"] > 0):
        raise FitError("This demo needs points that fall towards a floor above zero, and are still well short of it.")
    return floor


def _allowed_rise(best: lk.Fit) -> float:
    return float(best.critical_value(0.95) * best.residual_sd) ** 2


def _parabola(best: lk.Fit, floors: Array) -> Array:
    """The rise in S that the standard error implies."""
    return (best.residual_sd * (floors - best.params["floor"]) / best.stderr["floor"]) ** 2


def _floor_label(points: Points) -> str:
    return with_unit("floor", points.y_unit)


def _span(low: float, high: float) -> str:
    ends = [f"{end:.0f}" if abs(end) >= 100 else f"{end:.3g}" for end in (low, high)]
    return " to ".join(ends).replace("-", "−").replace("inf", "∞")
