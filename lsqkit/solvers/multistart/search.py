"""The search for the best fit of a function: when to run the multistart of `rounds.py`, and on which points.

A good start needs none. Many points are searched on a sample. Raw years or timestamps are searched from a nearer
origin, by continuation. An alias gives way to a slower wave.

Reference: Allgower and Georg, Introduction to Numerical Continuation Methods, chapter 1. Lesson 05 teaches the descent.
"""

import numpy as np

from lsqkit.common import Array, largest

from ..jacobian import rough
from ..levenberg_marquardt import ROUGHLY, levenberg_marquardt
from ..problem import FAR, ROUNDING, Problem
from ..variable_projection import project
from .batch import descend_together
from .equivalent import equivalent_minima, without_wiggles
from .guesses import Guesser
from .residuals import NOISE, explains, leaves_noise, negligible
from .rounds import multistart, with_restarts

SAMPLE = 2048  # points enough to tell one valley from another
MANY_POINTS = 50_000  # with more, a curve that explains its sample well is not checked against the rest
LUCK = 15  # how far χ² may fall by chance, given the pick of many aliases
STILL = 1e-9  # a parameter that changes by less than this share does not depend on the origin


def descend_to_noise(problem: Problem, start: Array) -> Array | None:
    """The minimum beside a full start, if it leaves residuals that are plainly noise. Then no search is needed."""
    few = rough(problem.sample(MANY_POINTS))
    _, p, size, _, arrived = levenberg_marquardt(few, start[None], 30, ROUGHLY)
    furthest = (2 * np.log(few.n)) ** 0.5 + 1  # noise rarely goes further; a missed narrow peak does
    spiky = largest(few.residuals(p)) * few.n**0.5 > furthest * size
    strayed = abs(p - start) > abs(start)  # an equivalent minimum may be nearer
    if arrived and not spiky and not strayed.any(where=start != 0) and leaves_noise(few, p, NOISE):
        return p
    return None


def search(
    problem: Problem,
    start: Array,  # NaN where there is no hint
    width: int,
    rising: list,  # the places of two parameters, of which the first should be the smaller
) -> Array:
    """The most plausible of the best minima; then an equally good but different one, if there is any."""
    sample = rough(problem.sample(SAMPLE))
    plain = problem.clip(np.nan_to_num([start], nan=1))
    hints, left = project(sample, plain)
    exact = left < ROUNDING * sample.y_norm()
    if exact or not problem.movable(len(start)).any():
        return hints
    guesser = Guesser(sample)
    hinted = np.isfinite(start).sum() > len(problem.fixed)
    if hinted:
        filled = np.where(np.isnan(start), guesser.draw(width, len(start)), start)
        hints = np.unique([*plain, *filled], axis=0)
        hints, _ = descend_together(sample, hints, 30, ROUGHLY)
    if sample.far_from_origin():
        hints = np.vstack([hints, _from_nearer_origin(sample, hints, width)])
    minima = multistart(sample, hints, width, guesser)
    if problem.n > SAMPLE:
        faint = problem.n < MANY_POINTS and leaves_noise(sample, minima)
        if faint or not explains(sample, minima):
            minima[0] = _with_hidden_waves(rough(problem), minima[:1], width)
    minima = with_restarts(sample, minima, width)

    # Within the luck of the draw, a slower wave beats an alias, and an alias that the start asks for beats both.
    p = minima[:1]
    freedom = max(sample.n - len(start), 1)
    luck = np.exp(LUCK / freedom / 2)
    allowed = luck * sample.residual_norms(p) + negligible(sample)
    rivals = []
    if smooth := without_wiggles(sample, p):
        rivals.append(multistart(smooth, minima[:3], width, Guesser(smooth), hopping=True))
    if hinted and without_wiggles(sample, hints[:1]):
        rivals.append(hints)
    for rival in rivals:
        end = levenberg_marquardt(sample, rival[:1], 30, ROUGHLY)
        if end.residual_norm <= allowed:
            minima = np.vstack([end.p, minima])
    return equivalent_minima(sample, minima, start, width, rising)


def _with_hidden_waves(problem: Problem, p: Array, width: int) -> Array:
    """A fast or faint wave can hide from a sample. If the residuals of all the points show one, guess from those."""
    p = levenberg_marquardt(problem, p, 10, ROUGHLY).p
    if leaves_noise(problem, p):
        return p
    (rest,) = problem.y - problem.curve(problem.x, p)
    guesser = Guesser(problem._replace(y=rest))
    minima = multistart(problem.sample(4 * SAMPLE), p, width, guesser)
    finalists = np.vstack([p, minima[:3]])
    ends, _ = descend_together(problem, finalists, 10, ROUGHLY)
    return ends[0]


def _from_nearer_origin(problem: Problem, p: Array, width: int) -> Array:
    """Continuation: search with x counted from the data, then follow the answer while the origin slides back.

    No guess would find the b of b − c·x on raw years, which has to cancel c·x to several digits.
    """
    span = np.ptp(problem.x, axis=0)
    first = problem.x.min(axis=0)
    far = (span > 0) & (span < 2 * FAR * abs(first))
    origin = far * (first - span / 10)
    near = rough(problem._replace(x=problem.x - origin))
    minima = multistart(near, p, width, Guesser(near))
    found = equivalent_minima(near, minima, np.nan * p[0], width, [])[:1]  # a huge phase has no digits to follow
    few = near.sample(64)
    few = few._replace(y=few.curve(few.x, found)[0])
    least = problem.relative_span() / 200  # a share of the way that moves x by very little of its span
    stages = round(-np.log(least))
    rate = 0  # at which the parameters have changed so far
    for share in np.geomspace(least, 1, stages):
        moved = rough(few._replace(x=few.x + origin * share))
        p = levenberg_marquardt(moved, found + rate * share, 10).p
        still = np.isclose(p, found, STILL, 0)
        for j in np.flatnonzero(still):  # far out, a wobble in its last digits would throw the curve away
            few = few.holding(j)
        rate = ~still * (p - found) / share
    return p
