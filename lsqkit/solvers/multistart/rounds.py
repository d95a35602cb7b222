"""Multistart: the lowest minimum of the sum of squares with no starting values, by descending from many guesses.

Each round has three stages.

1. Guess. Parameters that enter linearly are never guessed: variable projection solves for them. After the first
   round, half of the guesses are the best minima so far with a parameter or two changed, as in basin hopping.
2. The best guesses descend side by side, on a few of the points.
3. The best of those descend on all the points, together with the leaders of earlier rounds.

Rounds go on while they help. If the residuals are then plainly not noise, or the minimum looks like an alias or a
term that has died, it all is tried again in other ways. Work is counted in rounds and the draws are seeded, so a slow
machine gives the same answer as a fast one.

References: Rinnooy Kan and Timmer (1987), Mathematical Programming 39, 27–56; Wales and Doye (1997), Journal of
Physical Chemistry A 101, 5111–5116. Lesson 05 teaches the descent.
"""

from collections.abc import Iterable
from functools import partial

import numpy as np
from numpy.random import RandomState

from lsqkit.common import Array, Progress

from ..jacobian import rough
from ..levenberg_marquardt import ROUGHLY
from ..problem import ROUNDING, Problem
from ..variable_projection import linear_terms, project
from .aliases import without_wiggles
from .batch import descend_together
from .guesses import Guesser
from .residuals import negligible, pattern, unexplained

WIDE, NARROW = 16, 4  # descents in a round for each parameter: of a formula, and of a costly function
FEW = 64  # points enough for a quick trial, unless they are very noisy
GUESSES_PER_DESCENT = 12  # a descent costs far more than a guess, so only the best are worth one
FIRST_DAMPING = 1e-3  # a guess is far from any minimum, so its first step is cautious
MOST_TRIES = 30  # a wrong formula never leaves noise, so there must be an end
GAIN = 1e-3  # a smaller fall in the residuals is the same minimum, or a parameter creeping off
NOT_NOISE = 3  # residuals so many standard deviations from noise are plainly not noise
WELL_EXPLAINED = 0.02  # a curve that leaves less of y's variation has at least the main shape right
DEGENERATE = 1e5  # a Jacobian so ill-conditioned has a term that has died or is running off
STRAIGHT = 1e-10  # the relative bend that rounding could make in a parameter that enters linearly


def multistart(
    problem: Problem,
    leaders: Array,
    width: int,  # descents in a round, for each parameter that is not linear
    patient: bool = True,
    waves: Array | None = None,
) -> Array:
    """Return the best minimum, and then others that were met on the way."""
    random = RandomState(0)
    guesser = Guesser(problem, random, waves)
    size = leaders.shape[1]
    with Progress("Searching for the best fit, rounds") as progress:
        met, lowest = _rounds(problem, leaders, width, guesser, progress)
        minima = met
        fruitless = 0
        for number in range(MOST_TRIES if patient else 0):
            if fruitless >= _patience(problem, met[:1]) * width / WIDE:
                break
            if number % 3:  # start afresh, for the best so far may be a trap
                minima, norm = _rounds(problem, leaders[:1], width, guesser, progress, positive=True)
            else:  # a·(1 + b·x) is linear in a or in b, so let each have its turn
                order = sorted(random.permutation(size).tolist(), key=lambda j: j in problem.linear)
                linear = linear_parameters(problem.sample(FEW), guesser.draw(8, size), order)
                other = rough(problem._replace(linear=linear))
                minima, norm = _rounds(other, minima[:1], width, guesser, progress, hopping=True)
            fruitless += 1
            if norm < lowest * (1 - GAIN):
                fruitless = 0
                lowest = norm
                met = np.vstack([minima, met])
    return met


def _rounds(
    problem: Problem,
    leaders: Array,
    width: int,
    guesser: Guesser,
    progress: Progress,
    positive: bool = False,  # as most constants of nature are
    hopping: bool = False,  # are the leaders minima already, and worth hopping from?
) -> tuple[Array, float]:
    """Run rounds until as many as there are parameters to search bring nothing. Return minima, and the least norm."""
    random = guesser.random
    size = leaders.shape[1]
    free = problem.movable(size).sum()
    descents = width * free // 2  # from fresh guesses, and as many from hops
    for_rest = guesser
    rest = problem.y  # what the best curve so far leaves unexplained
    lowest = np.inf
    met = leaders
    quiet = 0
    for _ in range(4 + 6 * free):
        few = _telling_points(problem, rest, random)
        starts = []
        for hop in (False, True):
            p = guesser.draw(GUESSES_PER_DESCENT * descents, size)
            if hop and hopping:
                p = _hops(problem, leaders, [p, for_rest.draw(*p.shape)], random)
            elif width == NARROW:  # large or negative rates make a differential equation stiff, and slow to solve
                p = abs(p) / random.choice([1, 1, 10, 100], p.shape)
            p = problem.clip(abs(p) if positive else p)
            p[:, problem.fixed] = leaders[0, problem.fixed]
            starts.append(_distinct(*project(few, p), descents))

        p, norms = descend_together(few, np.vstack(starts), 15, GAIN, FIRST_DAMPING, positive)
        ties = p[norms <= norms[0] * (1 + 10 * GAIN)]
        finalists = np.vstack([leaders, _distinct(p, norms, width // 4)])
        p, norms = descend_together(problem, finalists, 30, ROUGHLY, 0, positive)
        leaders = _distinct(p, norms, 3)
        met = np.vstack([p[:4], ties[:8], met])
        progress.tick()

        quiet += 1
        if norms[0] < lowest * (1 - GAIN) - negligible(problem):
            quiet = 0
            rest = problem.y - problem.curve(problem.x, p[:1])[0]
            for_rest = Guesser(problem._replace(y=rest), random)
        lowest = norms[0]
        hopping = lowest < np.inf
        if quiet >= free * width / WIDE:
            break
    return met, lowest


def linear_parameters(
    problem: Problem,
    p: Array,  # trials to test on
    order: Iterable[int],
) -> tuple[int, ...]:
    """As many free parameters as the curve is linear in at once, each with a term of its own."""
    linear: tuple[int, ...] = ()
    here = problem.curve(problem.x, p)
    for j in order:
        bounded = problem.bounds and np.isfinite(problem.bounds)[:, j].any()
        if bounded or j in problem.fixed:
            continue
        wider = problem._replace(linear=(*linear, j))
        other = p.copy()
        other[:, wider.linear] *= -1.7 - np.arange(len(wider.linear))  # any unequal factors would do
        there = problem.curve(problem.x, other)
        between = problem.curve(problem.x, p + 0.7 * (other - p))
        bend = abs(between - 0.3 * here - 0.7 * there)
        height = (abs(here) + abs(there)).max(axis=1, keepdims=True)
        if (bend <= STRAIGHT * height + 1e-300).all():
            r, _ = wider.r_factors(partial(linear_terms, wider), p)
            term = r[:, :, -2]
            new_part = abs(term[:, -2])  # what no earlier term can imitate
            if (new_part > ROUNDING * np.hypot.reduce(term, axis=1)).any():
                linear = wider.linear
    return linear


def _patience(
    problem: Problem,
    p: Array,
) -> int:
    """How many tries in a row may find nothing better than p. More parameters make more valleys to try."""
    free = problem.movable(p.shape[1]).sum()
    if not pattern(problem, p) < NOT_NOISE:
        if unexplained(problem, p) < WELL_EXPLAINED:
            return free
        return 6 * free
    r, _ = problem.r_factors(problem.jacobian, p)
    columns = np.delete(r[0], [*problem.fixed, -1], axis=1)
    lengths = np.hypot.reduce(columns) + 1e-300
    degenerate = np.linalg.cond(columns / lengths) > DEGENERATE
    if degenerate or without_wiggles(problem, p):
        return free
    return 0


def _hops(
    problem: Problem,
    leaders: Array,
    draws: list[Array],
    random: RandomState,
) -> Array:
    """Copies of the leaders, in which one parameter is taken from each table of draws, or else rescaled."""
    count, size = draws[0].shape
    p = np.resize(leaders, (count, size))
    movable = np.flatnonzero(problem.movable(size))
    for drawn in draws:
        rows = random.randint(count, size=count)  # so that some have one change, and some two
        places = rows, random.choice(movable, count)
        rescaled = p[places] * random.lognormal(0, 2, count)
        redraw = random.rand(count) < 0.7
        p[places] = np.where(redraw, drawn[places], rescaled)
    return problem.clip(p)


def _telling_points(
    problem: Problem,
    rest: Array,
    random: RandomState,
) -> Problem:
    """Few enough points for a quick trial: some at random, and those that the best curve so far misses most."""
    n = len(rest)
    noise = np.var(np.diff(problem.y)) / 2 / np.var(problem.y)  # as a share of y's variation
    count = int(np.fmax(FEW, n * noise / 3))
    spread = (np.arange(count) + random.rand(count)) * n / count
    misses = abs(problem.weigh(rest - np.median(rest)))
    worst = misses.argsort(kind="stable")[-8:]
    return problem.take(np.union1d(worst, spread.astype(int)))


def _distinct(
    p: Array,
    norms: Array,
    count: int,
) -> Array:
    """The best trials, leaving out each that fits as well as the one before: it is most likely the same curve."""
    order = norms.argsort(kind="stable")
    ranked = norms[order]
    differs = np.diff(ranked, prepend=-np.inf) > ROUGHLY * ranked
    differs[0] = True
    return p[order[differs][:count]]
