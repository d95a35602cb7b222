"""Inverse prediction: the x that gave a reading, and the range of x whose prediction intervals hold that reading."""

from collections.abc import Callable
from numbers import Integral
from typing import TYPE_CHECKING, Any

import numpy as np

from lsqkit import text
from lsqkit.common import Array, FitError, Map
from lsqkit.points import Points

from . import intervals, quietly

if TYPE_CHECKING:
    from .result import Fit

CELLS = 4000  # the span is cut into so many, and the curve is taken to turn at most once in each
TOUCHING = 1e-6  # the curve touches a reading that it misses by this share of its change over a cell...
ROUNDING = 1e-15  # ...or by this share of its value
SAME_ROOT = 0.01  # roots within this share of a cell are one, found twice
SAMPLE = 2000  # points enough to show where the data are dense
HALVINGS = 48  # enough to shrink a cell to the last digit of x
DISTANCES = np.geomspace(1e-3, 1e9, 100)  # at which to look for a limit, in spans of x. Beyond these it is infinite
Condition = Map


@quietly
def inverse(
    fit: "Fit", y: Any, level: float = 0.95, sigma: Any = None, within: Any = None, readings: int = 1
) -> intervals.Interval:
    """The x that gave y, a mean of so many `readings`. It is sought in the data's range, or `within=(a, b)`."""
    points = fit.points
    if points.several:
        raise FitError("inverse cannot be combined with several predictors: many settings of them give one reading.")
    given = points.response.array(y)
    if given.dtype.kind == "M" or np.isinf(given).any():
        raise FitError(f"inverse takes a finite reading of {points.y_name}, not {y!r}.")
    if not isinstance(readings, Integral) or readings < 1:
        raise FitError(f"readings counts those that were averaged, so it is a whole number above 0, not {readings!r}.")
    span = points.x if within is None else points.from_user(within)
    if within is not None and not (span.shape == (2,) and 0 < np.ptp(span) < np.inf):
        raise FitError(f"within must be two different, finite values of {points.x_name}, not {within!r}.")
    critical = intervals.critical_value(fit, level)
    sigmas = intervals.new_sigma(fit, sigma, given.shape)
    targets = fit.model.scale.forward(given.ravel())

    def holds(x: Array, rows: Array) -> Array:
        """Does the prediction interval at each x hold its reading?"""
        centre = fit.curve.value(x)
        noise = intervals.reading_error(fit, centre, None if sigmas is None else sigmas[rows]) / np.sqrt(int(readings))
        return np.abs(centre - targets[rows]) <= critical * np.hypot(intervals.curve_error(fit, x), noise)

    ends = np.full((3, given.size), np.nan)
    known = np.flatnonzero(~np.isnan(given))
    roots = _roots(fit, given.ravel()[known], grid_over(points, span, CELLS + 1))
    ends[0, known] = roots
    if not intervals.why_none(fit):
        width = np.ptp(span) or abs(span[0]) or 1
        ends[1:, known] = _limits(holds, roots, known, -width), _limits(holds, roots, known, width)
    what = f"the {points.x_name} that gave this {'reading' if readings == 1 else f'mean of {readings} readings'}"
    if np.isinf(ends).any():
        what += "; the data leave it unbounded"
    shaped = [np.asarray(points.to_user(end.reshape(given.shape))) for end in ends]
    return intervals.described(fit, ends[0], level, what, shaped)


def grid_over(points: Points, span: Array, count: int) -> Array:
    """Even steps over a span of x, with more where the data are dense, for the curve may turn quickly there."""
    sample = points.x[:: 1 + len(points.x) // SAMPLE]
    return np.union1d(np.linspace(span.min(), span.max(), count), sample.clip(span.min(), span.max()))


def _bisect(holds: Condition, inside: Array, outside: Array) -> Array:
    """Close in on the first x at which each condition fails."""
    for _ in range(HALVINGS):
        middle = (inside + outside) / 2
        good = holds(middle)
        inside = np.where(good, middle, inside)
        outside = np.where(good, outside, middle)
    return outside


def _limits(holds: Callable[[Array, Array], Array], roots: Array, rows: Array, width: float) -> Array:
    """Walk away from each root, on the side of `width`, to where the prediction interval lets go of the reading."""
    inside = roots.copy()
    outside = np.full(len(roots), width * np.inf)
    for distance in DISTANCES * width:
        walking = np.flatnonzero(np.isinf(outside))
        if not len(walking):
            break
        x = roots[walking] + distance
        good = holds(x, rows[walking])
        inside[walking[good]] = x[good]
        outside[walking[~good]] = x[~good]
    return _bisect(lambda x: holds(x, rows), inside, outside)


def _roots(fit: "Fit", readings: Array, grid: Array) -> Array:
    """For each reading, the one x on the span of the grid at which the curve equals it."""
    step = np.ptp(grid) / CELLS
    before, here, after = (fit.evaluate(grid + side * step) for side in (-1, 0, 1))
    shift = step / 2 * (before - after) / (before - 2 * here + after)  # to the turn of the parabola through the three
    grid = np.union1d(grid, (grid + shift)[np.abs(shift) < step].clip(grid[0], grid[-1]))  # so no root hides in a turn
    if len(grid) == 1:
        grid = grid.repeat(2)
    values = fit.evaluate(grid)

    # Pair each cell with every reading that lies between the values at its two ends.
    low, high = np.minimum(values[:-1], values[1:]), np.maximum(values[:-1], values[1:])
    slack = np.nan_to_num(TOUCHING * (high - low) + ROUNDING * np.abs(high), posinf=0)
    ordered, places = np.unique(readings, return_inverse=True)
    first = ordered.searchsorted(low - slack)
    counts = ordered.searchsorted(high + slack, "right") - first
    cells = np.repeat(np.arange(len(low)), counts)
    which = first[cells] + np.arange(len(cells)) - (counts.cumsum() - counts)[cells]

    rising = values[cells + 1] > values[cells]
    roots = _bisect(lambda x: (fit.evaluate(x) < ordered[which]) == rising, grid[cells], grid[cells + 1])
    miss = np.abs(fit.evaluate(roots) - ordered[which])
    real = miss <= np.abs(values[[cells, cells + 1]] - ordered[which]).min(axis=0) + slack[cells]  # and so not a pole
    order = np.flatnonzero(real)[np.lexsort((miss[real], which[real]))]  # by reading, and the best root first
    roots, which = roots[order], which[order]

    found, best = np.unique(which, return_index=True)
    chosen = np.full(len(ordered), np.nan)
    chosen[found] = roots[best]
    others = np.abs(roots - chosen[which]) > SAME_ROOT * step
    for i in [*np.flatnonzero(np.isnan(chosen)), *which[others]]:
        raise FitError(_why_no_root(fit.points, ordered[i], roots[which == i], grid, values))
    return chosen[places]


def _why_no_root(points: Points, reading: float, roots: Array, grid: Array, values: Array) -> str:
    where = f"{points.y_name} = {reading:g} for {points.x_name} from {points.show_span(grid)}"
    if not len(roots):
        covered = " to ".join(text.number(extreme.reduce(values)) for extreme in (np.fmin, np.fmax))
        why = "it is not defined there" if np.isnan(values).all() else f"it runs from {covered}"
        return f"The curve never reaches {where}: {why}. Look further with within=(low, high)."
    if len(roots) > len(grid) / 2:
        return f"The curve is flat, and stays at {where}, so the reading does not tell one x from another."
    shown = (text.number(root, 6) if points.origin is None else points.show_x(root) for root in np.sort(roots))
    found = text.listing(dict.fromkeys(shown))
    return f"The curve reaches {where} more than once: at {found}. Choose one with within=(low, high)."
