"""Equivalent minima: other parameters that give the same curve, and which of them is the most plausible.

A sign may cancel, two like terms may swap, and a phase may gain a turn. Each candidate descends towards the fitted
curve itself, as if that were the data. Those that reach it, between the points as well as at them, are equivalent.

An alias is the same only at the points, and wiggles in between. At x = 0, h, 2h, … a wave of frequency f + 1/h has the
same values as one of frequency f. If x is only nearly even, one of the many aliases fits a little better by luck. It
must do more than that to be believed.

References: Bellman and Åström (1970), On structural identifiability, Mathematical Biosciences 7, 329–339; VanderPlas
(2018), Understanding the Lomb–Scargle periodogram, section 4. Lesson 05 teaches the descent, and lesson 07 shows
curves that wiggle between their points.
"""

from collections.abc import Iterator
from itertools import combinations, islice, permutations

import numpy as np

from lsqkit.common import Array, predictors_in

from ..problem import Problem
from ..variable_projection import project
from .batch import descend_together
from .residuals import negligible

SAME_CURVE = 1e-3  # curves nearer to each other than this share of the residuals are one curve
SAME_VALUE = 0.01  # parameters that differ by less than this share are not worth telling apart
SMALL_LAG = 0.5  # a phase may be so far below 0, which is plainer than almost a whole turn
MOST_GROUPS = 100  # of parameters, for each kind of change: their number grows too fast to try them all
WIGGLY = 1.6  # a wave that the points resolve never rises and falls so many times as far as they show
TINY = 1e-300  # keeps 0 out of a logarithm and a denominator


def equivalent_minima(
    problem: Problem,
    minima: Array,
    start: Array,
    width: int,
    rising: list,  # the places of two parameters, of which the first should be the smaller
) -> Array:
    """The most plausible parameters with the curve of the first of the minima; then a different answer, if any."""
    equals = minima[:1]
    if not np.ptp(problem.y):
        return equals
    problem = problem.sample(48)._replace(sigma=None)
    scatter = problem.residual_norms(equals)
    between, *_ = _between_points(problem.x)
    x = np.concatenate([problem.x, between])
    y = problem.curve(x, equals)[0]
    target = problem._replace(x=x, y=y).take(np.isfinite(y))
    rounding = target.residual_norms(equals * (1 + target.rounding_error))  # large, if a phase is huge
    same = np.nansum([SAME_CURVE * scatter, rounding]) + negligible(target)
    count = len(start)
    movable = problem.movable(count)
    turned = equals + 2 * np.pi * np.eye(count)
    is_phase = target.residual_norms(turned) <= same

    def oddness(p: Array) -> Array:
        """Distance from the start counts most, then an order against the names, then minus signs, then size."""
        offsets = (p - start) / np.where(start, start, 1)
        distance = np.nansum(abs(offsets), axis=1)
        misordered = (np.diff(p[:, rising]) < 0).sum(axis=1)
        size = abs(p) + TINY
        odd = np.where(
            movable,
            (p < -SMALL_LAG * is_phase) + size / (size + size[0]),
            (p < 0) / 3 + abs(np.log(size)) / 100,  # a height may well be negative, or large
        )
        earlier_first = np.linspace(2, 1, count)
        return 1e4 * distance + 5 * misordered + odd @ earlier_first

    for _ in range(2 * count):
        p = equals[0]
        tables = [p, minima]
        for places, values in _symmetries(p, movable, start):
            trial = p.copy()
            trial.put(places, values)
            tables.append(trial)
        trials, norms = project(target, target.clip(np.vstack(tables)))
        scores = oddness(trials)
        plainer = scores < scores[0] - SAME_VALUE
        wanted = plainer | _differ(trials, p)
        nearest = norms[wanted].argsort(kind="stable")[: 3 * width]
        ends, norms = descend_together(target, np.vstack([p, trials[wanted][nearest]]), 12)
        equals = np.vstack([equals, ends[norms <= same]])
        scores = oddness(equals)
        scores[0] -= SAME_VALUE  # keep p, unless another is clearly plainer
        equals = equals[scores.argsort(kind="stable")]
        if scores.argmin() == 0:
            break
    others = equals[_differ(equals, equals[0])]
    return np.vstack([equals[0], others])[:2]


def _differ(trials: Array, p: Array) -> Array:
    """Mark the trials that differ from p by more than signs and phases. A phase may also be one shift in x."""
    sizes = abs(trials / p)
    phases = abs(np.tan(trials) / np.tan(p))
    changed = np.fmin(abs(sizes - 1), abs(phases - 1)) > SAME_VALUE
    return changed.sum(axis=1) > 1


def _symmetries(p: Array, movable: Array, start: Array) -> Iterator:
    """Places in p, and new values for them, that often leave a curve as it was once the linear parameters follow."""
    free = np.flatnonzero(movable)
    for count in 1, 2, 3:
        for places in islice(combinations(free, count), MOST_GROUPS):
            yield places, -p.take(places)
        for places in islice(combinations(free, 2 * count), MOST_GROUPS):
            values = p.take(places)
            yield places, np.roll(values, count)  # as in (m1, s1, m2, s2)
            yield places, np.fliplr(values.reshape(-1, 2))  # as in (m1, m2, s1, s2)
            yield places, -np.flip(values)  # as between the roots of a quadratic
    for places in islice(permutations(free, 3), MOST_GROUPS):  # two rates swap, and a volume makes up for it
        rate, other, volume = p.take(places)
        yield places, [other, rate, volume * other / rate]
    origin = np.nan_to_num(start)
    phases = origin + (p - origin) % np.pi  # near the start, or 0
    for j in free:
        for shift in -np.pi, 0, np.pi:
            yield j, phases[j] + shift


def _between_points(x: Array) -> tuple:
    """Move each point a random share of the way to the next value of the predictor that has most values.

    Return the moved x, the x of the whole way, and the shares.
    """
    ahead = x.copy()
    column = max(predictors_in(ahead), key=lambda v: len(set(v)))
    levels, where = np.unique(column, return_inverse=True)
    column[:] = levels.take(where + 1, mode="clip")
    shares = np.random.RandomState(0).rand(len(x))
    moves = (ahead - x).T * shares
    return x + moves.T, ahead, shares


def without_wiggles(problem: Problem, p: Array) -> Problem | None:
    """If the curve wiggles between the points: other points, on its chords, that only a slower wave can fit."""
    x, ahead, shares = _between_points(problem.x)
    (before,) = problem.curve(problem.x, p)
    within = problem.curve(x, p)
    (after,) = problem.curve(ahead, p)
    travel = abs(within - before) + abs(after - within)
    rise = after - before
    if travel.sum() > WIGGLY * abs(rise).sum():
        return problem._replace(x=x, y=before + shares * rise)
    return None
