"""Sequential linear programming in a trust region, for curves fitted by "absolute" or "minimax".

With residuals r and Jacobian J, each step d minimises Σ|r − Jd| or max|r − Jd| exactly, within a box. The box grows
when the step gains what it promised, and shrinks when it does not.

Reference: Nocedal and Wright, Numerical Optimization, chapters 4 and 18. Lesson 06 teaches the criteria.
"""

from math import inf, isfinite

import numpy as np

from lsqkit.common import Array, counted, largest

from .bounds import advance, blocked, on_bounds
from .levenberg_marquardt import GOOD_GAIN
from .linear import CRITERIA
from .precision.refinement import SOLVERS
from .problem import ROUNDING, Descent, Problem
from .qr import blocks, r_factor
from .rank import CLEAR, resolve

MOST_STEPS = 300  # a descent that needs more is running off to a limit
GREAT_GAIN = 0.7  # a step that gains this share of its promise could have been longer


def trust_region(criterion: str, problem: Problem, p: Array) -> Descent:
    """Descend from p, a table of one row."""
    score = CRITERIA[criterion]
    least_y = abs(problem.weigh(problem.y)).min()
    p = problem.clip(p)
    best = score(problem.residuals(p)[0])
    radius = inf
    arrived = isfinite(best)
    for _ in counted(range(MOST_STEPS), "Descending, steps"):
        promise, change, move = _best_step(criterion, problem, p, radius)
        if not promise > ROUNDING * best:
            break
        trial, (gone,) = advance(problem, p, change)
        trial_score = score(problem.residuals(trial)[0])
        gain = best - trial_score
        if gone < 1:  # reaching a bound is progress, however near it was
            gain += ROUNDING * best
        if gain > 0:
            p, best = trial, trial_score

        promise *= gone
        if gain > GREAT_GAIN * promise:
            radius = max(radius, 2 * move)
        elif not gain > GOOD_GAIN * promise:
            radius = move / 4
        if radius < ROUNDING * (10 * least_y + best):
            break
    else:
        arrived = False
    (r,), _ = problem.r_factors(problem.jacobian, p)
    return Descent(problem, p, np.fmin(best, inf), r, arrived)


def _best_step(criterion: str, problem: Problem, p: Array, radius: float) -> tuple:
    """The best step that moves no orthonormal term by more than the radius.

    Return what it should gain, the change in the parameters, and the size of the least box that holds it.
    """
    score = CRITERIA[criterion]
    system = problem.system(problem.jacobian, p)[:, 0]
    residuals = system[-1]

    # The box is made of extra points, two for each term. An infinite one has no walls.
    if criterion == "absolute" and radius < inf:  # |c − radius| + |c + radius| is flat inside it and steep outside
        wall = problem.n**0.5
        edge = wall * radius
    else:  # an extra residual becomes the largest where its term leaves the box
        wall = score(residuals) / radius
        edge = 0

    # Hold every parameter that is on a bound, or release one of them, whichever promises most.
    bounded = np.flatnonzero(on_bounds(problem, p))
    best = 0.0, 0, 0  # no step at all
    for released in None, *bounded:
        held = bounded[bounded != released]
        free_part = system.copy()
        free_part[[*held, *problem.fixed]] = 0
        terms = free_part[:-1]
        if not (np.isfinite(free_part).all() and terms.any() and residuals.any()):
            continue
        r = r_factor(free_part[:, block] for block in blocks(problem.n))
        root = resolve(r, problem.jacobian_error / CLEAR)[0].T
        q = root @ terms
        box = wall * np.eye(len(q))
        edges = [edge] * 2 * len(q)
        c = SOLVERS[criterion](np.hstack([q, box, -box]), np.append(residuals, edges))
        change = c @ root
        promise = score(residuals) - score(residuals - c @ q)
        if promise > best[0] and not blocked(problem, p, change).any():
            best = promise, change, largest(c)
    return best
