"""Multistart: the lowest minimum of the sum of squares with no starting values, by descending from many guesses.

Each round has three stages.

1. Guess. Parameters that enter linearly are never guessed: variable projection solves for them. After the first
   round, half of the guesses are the best minima so far with a parameter or two changed, as in basin hopping.
2. The best guesses descend side by side, on a few of the points.
3. The best of those descend on all the points, together with the leaders of earlier rounds.

Rounds go on while they help. One is enough if many of its descents meet in a minimum that leaves only noise: a lower
one would have to hide in a far smaller basin. If the rounds end with residuals that are plainly not noise, they are
restarted in other ways. Work is counted in rounds and the draws are seeded, so a slow machine gives the same answer as
a fast one.

References: Boender and Rinnooy Kan (1987), Mathematical Programming 37, 59–80; Wales and Doye (1997), Journal of
Physical Chemistry A 101, 5111–5116. Lesson 05 teaches the descent.
"""

from functools import partial

import numpy as np

from lsqkit.common import Array, counted

from ..levenberg_marquardt import ROUGHLY
from ..problem import ROUNDING, Problem
from ..rank import TINY
from ..variable_projection import linear_terms, project
from .batch import descend_together
from .guesses import Guesser
from .residuals import NOISE, explains, leaves_noise, negligible

WIDE = 16  # descents in a round for each parameter of a formula...
NARROW = 4  # ...and of a costly function
FEW = 64  # points enough for a quick trial, unless they are very noisy
GUESSES_PER_DESCENT = 12  # a descent costs far more than a guess, so only the best are worth one
CONSENSUS = 0.3  # a minimum that draws this share of the first descents has a basin that dwarfs the others
MOST_RESTARTS = 30  # a wrong formula never leaves noise, so there must be an end
GAIN = 1e-3  # a smaller fall in the residuals is the same minimum, or a parameter creeping off
STRAIGHT = 1e-10  # the relative bend that rounding could make in a parameter that enters linearly


def multistart(
    problem: Problem,
    leaders: Array,
    width: int,  # descents in a round, for each parameter that is not linear
    guesser: Guesser,
    positive: bool = False,  # as most constants of nature are
    hopping: bool = False,  # are the leaders minima already, and worth hopping from?
) -> Array:
    """Run rounds until as many as there are parameters to search bring nothing. Return minima, the best first."""
    size = leaders.shape[1]
    free = sum(problem.movable(size))
    descents = width * free // 2  # from fresh guesses, and as many from hops
    shape = GUESSES_PER_DESCENT * descents, size
    for_rest = guesser
    rest = problem.y  # what the best curve so far leaves unexplained
    lowest = np.inf
    met = leaders
    quiet = 0

    def starts(hop: bool) -> Array:
        if hop:  # copies of the leaders, in which a parameter or two are drawn afresh
            p = np.resize(leaders, shape)
            for source in guesser, for_rest:
                redrawn = guesser.poisson(1 / free, shape)
                p = np.where(redrawn, source.draw(*shape), p)
        else:
            p = guesser.draw(*shape)
            if width == NARROW:  # large or negative rates make a differential equation stiff, and slow to solve
                p = abs(p) / guesser.choice([1, 1, 10, 100], shape)
        p = problem.clip(abs(p) if positive else p)
        p[:, problem.fixed] = leaders[0, problem.fixed]
        return _distinct(*project(few, p), descents)

    for _ in counted(range(4 + 6 * free), "Searching for the best fit, rounds"):
        few = _telling_points(problem, rest, guesser)
        p = np.vstack([starts(False), starts(hopping)])
        p, norms = descend_together(few, p, 15, GAIN, positive)
        agreeing = np.mean(norms <= norms[0] * (1 + ROUGHLY))
        met = np.vstack([p[:12], met])
        finalists = np.vstack([leaders, _distinct(p, norms, width // 4)])
        p, norms = descend_together(problem, finalists, 30, ROUGHLY, positive)
        leaders = _distinct(p, norms, 3)
        if not hopping and agreeing > CONSENSUS and explains(problem, p) and leaves_noise(problem, p, NOISE):
            break

        quiet += 1
        if norms[0] < lowest * (1 - GAIN) - negligible(problem):
            quiet = 0
            (rest,) = problem.y - problem.curve(problem.x, p[:1])
            for_rest = Guesser(problem._replace(y=rest), guesser.randint(1000))
        lowest = norms[0]
        hopping = lowest < np.inf
        if quiet >= free * width / WIDE:
            break
    return np.vstack([p, met])


def _telling_points(problem: Problem, rest: Array, guesser: Guesser) -> Problem:
    """Few enough points for a quick trial, drawn with a liking for those that the best curve so far misses most."""
    signal = guesser.problem.y  # y, or residuals in which a faint wave is being sought
    noise = np.diff(signal).var() / signal.var() / 2  # as a share of its variation
    count = int(max(FEW, problem.n * noise / 3))
    misses = problem.weigh(rest - np.median(rest)) ** 2
    turns = guesser.rand(problem.n) / (misses + misses.mean())
    return problem.take(turns.argsort(kind="stable")[:count])


def _distinct(p: Array, norms: Array, count: int) -> Array:
    """The best trials, leaving out each that fits as well as the one before: it is most likely the same curve."""
    order = norms.argsort(kind="stable")
    ranked = norms[order]
    repeats = np.diff(ranked, prepend=np.nan) <= ROUGHLY * ranked
    return p[order[~repeats][:count]]


def with_restarts(problem: Problem, minima: Array, width: int) -> Array:
    """Search again in other ways, while the first of the minima leaves more than noise. Put any better one first."""
    movable = problem.movable(minima.shape[1])
    latest = minima
    fruitless = 0
    for seed in counted(range(MOST_RESTARTS), "Searching again for the best fit, restarts"):
        patience = 1 if explains(problem, minima) else 6  # for each parameter, since more make more valleys
        if fruitless >= patience * sum(movable) * width / WIDE or leaves_noise(problem, minima):
            break
        afresh = seed % 3 > 0  # for the best so far may be a trap. Otherwise hop on from the latest minimum
        if afresh:
            latest = np.where(movable, 1, latest)
        latest = multistart(problem, latest[:1], width, Guesser(problem, seed), positive=afresh, hopping=not afresh)
        fruitless += 1
        _, (new, lowest) = project(problem, np.array([latest[0], minima[0]]))
        if new < lowest * (1 - GAIN):
            fruitless = 0
            minima = np.vstack([latest, minima])
    return minima


def with_linear(problem: Problem, p: Array) -> Problem:
    """Mark as many free parameters as the trials p show to be linear at once, each with a term of its own."""
    here = problem.curve(problem.x, p)
    for j in range(p.shape[1]):
        bounded = problem.bounds and np.isfinite(problem.bounds)[:, j].any()
        if bounded or j in problem.fixed:
            continue
        wider = problem._replace(linear=(*problem.linear, j))
        other = p.copy()
        other[:, wider.linear] *= -1.7 - np.array(wider.linear)  # any unequal factors would do
        halfway, there = problem.curves(problem.x, [(p + other) / 2, other])
        bend = abs(here - 2 * halfway + there)
        height = (abs(here) + abs(there)).max(axis=1, keepdims=True)
        if (bend <= STRAIGHT * height + TINY).all():
            r, _ = wider.r_factors(partial(linear_terms, wider), p)
            term = abs(r[..., -2])
            new_part = term[:, -2]  # what no earlier term can imitate
            if (new_part > ROUNDING * term.sum(axis=1)).any():
                problem = wider
    return problem
