"""Inverse prediction: the x that gave a reading, and the range of x whose prediction intervals hold that reading."""

from math import inf, nan
from typing import Any

import numpy as np

from lsqkit.common import EPSILON, Array, FitError, Map, check_count, counted, quietly, thinned
from lsqkit.points import Points
from lsqkit.text import listing, number

from .estimate import Estimate
from .intervals import Interval, described, reading_error

CELLS = 4000  # the span is cut into so many, and the curve is taken to turn at most once in each
TOUCHING = 1e-6  # the curve touches a reading that it misses by this share of its change over a cell...
ROUNDING = 1e-15  # ...or by this share of its value
SAME_ROOT = 0.01  # roots within this share of a cell are one, found twice
SAMPLE = 2000  # points enough to show where the data are dense
STRIDES = np.geomspace(1e-3, 1e9, 120)  # in looking for a limit, in spans of x. Beyond these it is infinite


@quietly
def inverse(
    fit: Estimate, y: Any, level: float = 0.95, sigma: Any = None, within: Any = None, readings: int = 1
) -> Interval:
    """The x that gave y, a mean of so many `readings`. It is sought in the data's range, or `within=(a, b)`."""
    points = fit.points
    if points.several:
        raise FitError("inverse cannot be combined with several predictors: many settings of them give one reading.")
    given = points.response.from_user(y)
    if np.isinf(given).any():
        raise FitError(f"inverse takes a finite reading of {points.response.name}, not {y!r}.")
    check_count(readings, "readings counts those that were averaged")
    span = points.x
    if within is not None:
        span = points.predictor.from_user(within)
        if span.shape != (2,) or not 0 < np.ptp(span) < inf:
            raise FitError(f"within must be two different, finite values of {points.x_name}, not {within!r}.")
    critical = fit.critical_value(level)
    noise = reading_error(fit, sigma, given.shape)
    targets = fit.model.rung.forward(given.ravel())

    def holds(x: Array) -> Array:
        """Does the prediction interval at each x hold its reading?"""
        centre = fit.curve.value(x)
        error = np.hypot(fit.variance(x) ** 0.5 * fit.scatter, noise(centre) / readings**0.5)
        return abs(centre - targets) <= critical * error

    roots = _roots(fit, given.ravel(), grid_over(points, span, CELLS + 1))
    far = nan if fit.why_no_errors else inf
    width = np.ptp(span) or abs(span[0]) or 1
    ends = np.array([roots, *(_bisect(holds, roots, roots + end, width) for end in (-far, far))])
    what = f"the {points.x_name} that gave this {'reading' if readings == 1 else f'mean of {readings} readings'}"
    if np.isinf(ends).any():
        what += "; the data leave it unbounded"
    return described(fit, roots, level, what, points.predictor.to_user(ends), given.shape)


def grid_over(points: Points, span: Array, count: int) -> Array:
    """Even steps over a span of x, with more where the data are dense, for the curve may turn quickly there."""
    ends = span.min(), span.max()
    return np.union1d(np.linspace(*ends, count), thinned(points.x, SAMPLE).clip(*ends))


def _bisect(holds: Map, inside: Array, outside: Array, width: float) -> Array:
    """Close in on the first x at which each condition fails. No step passes a stride, so `outside` may be infinite."""
    for stride in counted(STRIDES * width, "Solving for x, steps"):
        gap = outside - inside
        if not (abs(gap) > EPSILON * abs(inside)).any():
            break
        x = inside + (gap / 2).clip(-stride, stride)
        good = holds(x)
        inside = np.where(good, x, inside)
        outside = np.where(good, outside, x)
    return outside


def _roots(fit: Estimate, readings: Array, grid: Array) -> Array:
    """For each reading, the one x on the span of the grid at which the curve equals it."""
    step = np.ptp(grid) / CELLS
    before, here, after = map(fit.evaluate, [grid - step, grid, grid + step])
    shift = step / 2 * (before - after) / (before - 2 * here + after)  # to the turn of the parabola through the three
    turns = (grid + shift)[abs(shift) < step].clip(grid[0], grid[-1])
    grid = np.sort(np.r_[grid, turns, grid[-1]])  # so no root hides in a turn, and even a single x makes a cell
    values = fit.evaluate(grid)

    # Pair each cell with every reading that lies between the values at its two ends.
    ends = np.array([values[:-1], values[1:]])
    slack = np.nan_to_num(TOUCHING * np.ptp(ends, axis=0) + ROUNDING * abs(ends[1]), posinf=0)
    readings, places = np.unique(readings, return_inverse=True)
    first = readings.searchsorted(ends.min(axis=0) - slack)
    last = readings.searchsorted(ends.max(axis=0) + slack, "right")
    cells = np.arange(len(first)).repeat(last - first)
    which = first[cells] + np.arange(len(cells)) - cells.searchsorted(cells)

    targets = readings[which]
    rising = np.diff(values)[cells] > 0
    roots = _bisect(lambda x: (fit.evaluate(x) < targets) == rising, grid[cells], grid[cells + 1], inf)
    miss = abs(fit.evaluate(roots) - targets)
    real = miss <= abs(ends[:, cells] - targets).min(axis=0) + slack[cells]  # and so not a pole
    best_last = np.flatnonzero(real)[np.argsort(-miss[real])]
    roots = roots[best_last]
    which = which[best_last]

    chosen = nan * readings
    chosen[which] = roots
    missing = np.isnan(chosen) & ~np.isnan(readings)
    for i in [*np.flatnonzero(missing), *which[abs(roots - chosen[which]) > SAME_ROOT * step]]:
        raise FitError(_why_no_root(fit.points, readings[i], sorted(roots[which == i]), grid, values))
    return chosen[places]


def _why_no_root(points: Points, reading: float, roots: list, grid: Array, values: Array) -> str:
    """The reading has no root, or more than one."""
    predictor = points.predictor
    where = f"{points.response.name} = {reading:g} for {points.x_name} from {predictor.show_span(grid)}"
    if not roots:
        course = f"runs from {number(np.fmin.reduce(values))} to {number(np.fmax.reduce(values))}"
        if np.isnan(values).all():
            course = "is not defined there"
        return f"The curve never reaches {where}: it {course}. Look further with within=(low, high)."
    if len(roots) > len(grid) / 2:
        return f"The curve is flat, and stays at {where}, so the reading does not tell one x from another."
    shown = listing(dict.fromkeys(number(x, 6) if predictor.origin is None else predictor.show(x) for x in roots))
    return f"The curve reaches {where} more than once: at {shown}. Choose one with within=(low, high)."
