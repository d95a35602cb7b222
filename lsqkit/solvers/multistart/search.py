"""The search for the best fit of a function: when to run the multistart of `rounds.py`, and on which points.

A good start needs none. Many points are searched on a sample. Raw years or timestamps are searched from a nearer
origin, by continuation. An alias gives way to a slower wave.

Reference: Allgower and Georg, Introduction to Numerical Continuation Methods, chapter 1. Lesson 05 teaches the descent.
"""

import math

import numpy as np
from numpy.random import RandomState

from lsqkit.common import Array

from ..jacobian import rough
from ..levenberg_marquardt import ROUGHLY, levenberg_marquardt
from ..problem import FAR, ROUNDING, Problem
from ..variable_projection import project
from .aliases import without_wiggles
from .batch import descend_together
from .equivalent import equivalent_minima
from .guesses import Guesser
from .residuals import negligible, norm, pattern, strongest_frequencies, unexplained
from .rounds import NOT_NOISE, WELL_EXPLAINED, multistart

SAMPLE = 2048  # points enough to tell one valley from another
MANY_POINTS = 50_000  # with more, a curve that explains its sample well is not checked against the rest
NOISE = 2  # residuals within so many standard deviations of noise are plainly noise
LUCK = 15  # how far χ² may fall by chance, given the pick of many aliases
STILL = 1e-7  # a parameter that changes by less than this share does not depend on the origin


def descend_to_noise(
    problem: Problem,
    start: Array,
) -> Array | None:
    """The minimum beside a full start, if it leaves residuals that are plainly noise. Then no search is needed."""
    few = rough(problem.sample(MANY_POINTS))
    end = levenberg_marquardt(few, start[None], 30, ROUGHLY)
    r = abs(few.residuals(end.p))
    largest = math.sqrt(2 * math.log(r.size)) + 1  # noise rarely goes further; a missed narrow peak does
    spiky = r.max() * math.sqrt(r.size) > largest * norm(r)
    moves = abs(end.p / start - 1)
    strayed = moves[:, start != 0] > 1  # an equivalent minimum may be nearer
    if spiky or strayed.any() or not end.arrived:
        return None
    if pattern(few, end.p) < NOISE:
        return end.p
    return None


def search(
    problem: Problem,
    start: Array,  # NaN where there is no hint
    width: int,
    rising: tuple[int, ...],
) -> Array:
    """The most plausible of the best minima; then an equally good but different one, if there is any."""
    sample = rough(problem.sample(SAMPLE))
    unknown = np.isnan(start)
    plain = problem.clip(np.where(unknown, 1, start))
    hints, (left,) = project(sample, plain[None])
    exact = left < ROUNDING * norm(sample.weigh(sample.y))
    if exact or not problem.movable(len(start)).any():
        return hints
    hinted = np.delete(~unknown, problem.fixed).any()
    if hinted:
        guesser = Guesser(sample, RandomState(0))
        drawn = guesser.draw(width if unknown.any() else 0, len(start))
        filled = np.where(unknown, drawn, start)
        hints = np.vstack([hints, filled])
        hints, _ = descend_together(sample, hints, 30, ROUGHLY)
    leaders = hints
    if sample.far_from_origin():
        leaders = np.vstack([hints, _from_nearer_origin(sample, hints, width)])
    sampled = len(problem.x) > SAMPLE
    minima = multistart(sample, leaders, width, patient=not sampled)
    p = minima[:1]
    if sampled:
        poor = unexplained(sample, p) > WELL_EXPLAINED
        if poor or (len(problem.x) < MANY_POINTS and pattern(sample, p) < NOT_NOISE):
            p = _with_hidden_waves(rough(problem), p, width)
        if pattern(sample, p) > NOT_NOISE:
            p = multistart(sample, p, width)[:1]

    # Within the luck of the draw, a slower wave beats an alias, and an alias that the start asks for beats both.
    freedom = max(len(sample.x) - len(start), 1)
    luck = math.exp(LUCK / freedom / 2)
    allowed = luck * norm(sample.residuals(p)) + negligible(sample)
    if smooth := without_wiggles(sample, p):
        slower = multistart(smooth, p, width, patient=False)
        end = levenberg_marquardt(sample, slower[:1], 30, ROUGHLY)
        if end.residual_norm <= allowed:
            p = end.p
    asked = hints[:1]
    fits = norm(sample.residuals(asked)) <= allowed
    if hinted and fits and without_wiggles(sample, asked):
        p = asked
    minima = np.vstack([p, minima])
    return equivalent_minima(sample, minima, start, width, rising)


def _with_hidden_waves(
    problem: Problem,
    p: Array,
    width: int,
) -> Array:
    """A fast or faint wave can hide from a sample. If the residuals of all the points show one, search again."""
    p = levenberg_marquardt(problem, p, 10, ROUGHLY).p
    if pattern(problem, p) < NOT_NOISE:
        return p
    rest = problem._replace(y=problem.residuals(p)[0])
    waves = strongest_frequencies(rest)
    minima = multistart(problem.sample(4 * SAMPLE), p, width, False, waves)
    finalists = np.vstack([p, minima[:3]])
    ends, _ = descend_together(problem, finalists, 10, ROUGHLY)
    return ends[:1]


def _from_nearer_origin(
    problem: Problem,
    p: Array,
    width: int,
) -> Array:
    """Continuation: search with x counted from the data, then follow the answer while the origin slides back.

    No guess would find the b of b − c·x on raw years, which has to cancel c·x to several digits.
    """
    span = np.ptp(problem.x, axis=0)
    first = problem.x.min(axis=0)
    far = (span > 0) & (span < 2 * FAR * abs(first))
    origin = np.where(far, first - span / 10, 0)
    near = rough(problem._replace(x=problem.x - origin))
    minima = multistart(near, p, width, patient=False)
    p = equivalent_minima(near, minima, np.nan * p[0], width)[:1]
    few = near.sample(64)
    few = few._replace(y=few.curve(few.x, p)[0])
    least = problem.relative_span() / 200  # a share of the way that moves x by very little of its span
    stages = round(-math.log(least))
    slid = 0.0
    rate = 0 * p
    for share in np.geomspace(least, 1, stages):
        moved = rough(few._replace(x=few.x + origin * share))
        stride = share - slid
        ahead = levenberg_marquardt(moved, p + rate * stride, 10).p
        still = np.isclose(ahead, p, STILL, 0)  # from now on, rounding must not be allowed to move these
        held = {*np.flatnonzero(still).tolist()} - {*few.linear}
        few = few._replace(fixed=tuple(held))
        rate = np.where(still, 0, ahead - p) / stride
        p = ahead
        slid = share
    return p
