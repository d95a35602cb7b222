"""Equivalent minima: other parameters that give the same curve, and which of them is the most plausible.

A sign may cancel, two like terms may swap, and a phase may gain a turn. Each candidate descends towards the fitted
curve itself, as if that were the data. Those that reach it, between the points as well as at them, are equivalent.

Reference: Bellman and Åström (1970), On structural identifiability, Mathematical Biosciences 7, 329–339.
Lesson 05 teaches the descent.
"""

from collections.abc import Iterator
from itertools import combinations, islice, permutations
from typing import Any

import numpy as np

from lsqkit.common import EPSILON, Array

from ..problem import Problem
from ..variable_projection import project
from .aliases import between_points
from .batch import descend_together
from .residuals import negligible

SAME_CURVE = 1e-3  # curves nearer to each other than this share of the residuals are one curve
SAME_VALUE = 0.01  # parameters that differ by less than this share are not worth telling apart
SMALL_LAG = 0.5  # a phase may be so far below 0, which is plainer than almost a whole turn
MOST_GROUPS = 100  # of parameters, for each kind of change: their number grows too fast to try them all
TINY = 1e-300  # keeps 0 out of a logarithm and a denominator


def equivalent_minima(
    problem: Problem,
    minima: Array,
    start: Array,
    width: int,
    rising: list[int],  # two parameters, of which the first should be the smaller
) -> Array:
    """The most plausible parameters with the curve of the first of the minima; then a different answer, if any."""
    equals = minima[:1]
    if not np.ptp(problem.y):
        return equals
    problem = problem.sample(48)._replace(sigma=None)
    scatter = problem.residual_norms(equals)
    between, *_ = between_points(problem.x)
    x = np.concatenate([problem.x, between])
    y = problem.curve(x, equals)[0]
    target = problem._replace(x=x, y=y).take(np.isfinite(y))
    rounding = target.residual_norms(equals * (1 + 8 * EPSILON))  # large, if a phase is huge
    same = np.nansum([SAME_CURVE * scatter, rounding]) + negligible(target)
    movable = problem.movable(len(start))
    turned = equals + 2 * np.pi * np.eye(len(start))
    is_phase = target.residual_norms(turned) <= same

    def oddness(p: Array) -> Array:
        """Distance from the start counts most, then an order against the names, then minus signs, then size."""
        scale = np.where(start, abs(start), 1)
        distance = np.nansum(abs(p - start) / scale, axis=1)
        misordered = (np.diff(p[:, rising]) < 0).sum(axis=1)
        size = abs(p) + TINY
        odd = np.where(
            movable,
            (p < -SMALL_LAG * is_phase) + size / (size + size[0]),
            (p < 0) / 3 + abs(np.log(size)) / 100,  # a height may well be negative, or large
        )
        earlier_first = np.linspace(2, 1, len(start))
        return 1e4 * distance + 5 * misordered + odd @ earlier_first

    for _ in range(2 * len(start)):
        p = equals[:1]
        trials = np.vstack([p, minima, *_symmetries(p[0], movable, start)])
        trials, norms = project(target, target.clip(trials))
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
    return np.vstack([equals[:1], others[:1]])


def _differ(trials: Array, p: Array) -> Array:
    """Mark the trials that differ from p by more than signs and phases. A phase may also be one shift in x."""
    sizes = abs(trials / p)
    phases = abs(np.tan(trials) / np.tan(p))
    changed = np.fmin(abs(sizes - 1), abs(phases - 1)) > SAME_VALUE
    return changed.sum(axis=1) > 1


def _symmetries(
    p: Array,
    movable: Array,
    start: Array,
) -> Iterator[Array]:
    """Changes to p that often leave a curve as it was, once the linear parameters have followed."""

    def changed(places: Any, values: Any) -> Array:
        trial = p.copy()
        trial.put(places, values)
        return trial

    free = np.flatnonzero(movable)
    for count in 1, 2, 3:
        for places in islice(combinations(free, count), MOST_GROUPS):
            yield changed(places, -p.take(places))
        for places in islice(combinations(free, 2 * count), MOST_GROUPS):
            values = p.take(places)
            yield changed(places, np.roll(values, count))  # as in (m1, s1, m2, s2)
            yield changed(places, np.fliplr(values.reshape(-1, 2)))  # as in (m1, m2, s1, s2)
            yield changed(places, -np.flip(values))  # as between the roots of a quadratic
    for i, j, k in islice(permutations(free, 3), MOST_GROUPS):  # two rates swap, and a volume makes up for it
        yield changed([i, j, k], [p[j], p[i], p[k] * p[j] / p[i]])
    half_turns = np.round((p - np.nan_to_num(start)) / np.pi)
    for j in free:
        for extra in range(-1, 3):  # the phases nearest to the start, or to 0
            yield changed(j, p[j] + np.pi * (extra - half_turns[j]))
