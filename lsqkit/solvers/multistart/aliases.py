"""Aliases: waves that meet the points as well as a slower one does, and wiggle in between.

At x = 0, h, 2h, … a wave of frequency f + 1/h has the same values as one of frequency f. If x is only nearly even, one
of the many aliases fits a little better by luck. It must do more than that to be believed.

Reference: VanderPlas (2018), Understanding the Lomb–Scargle periodogram, section 4. Lesson 07 shows curves that
wiggle between their points.
"""

import numpy as np

from lsqkit.common import Array, predictors_in

from ..problem import Problem

WIGGLY = 1.6  # a wave that the points resolve never rises and falls so many times as far as they show


def between_points(x: Array) -> tuple[Array, Array, Array]:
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


def without_wiggles(
    problem: Problem,
    p: Array,
) -> Problem | None:
    """If the curve wiggles between the points: other points, on its chords, that only a slower wave can fit."""
    x, ahead, shares = between_points(problem.x)
    (before,) = problem.curve(problem.x, p)
    within = problem.curve(x, p)
    (after,) = problem.curve(ahead, p)
    travel = abs(within - before) + abs(after - within)
    rise = after - before
    if travel.sum() > WIGGLY * abs(rise).sum():
        return problem._replace(x=x, y=before + shares * rise)
    return None
