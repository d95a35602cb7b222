"""Sequential linear programming in a trust region, for curves fitted by "absolute" or "minimax".

With residuals r and Jacobian J, each step d minimises Σ|r − Jd| or max|r − Jd| exactly, within a box. The box grows
when the step gains what it promised, and shrinks when it does not.

Reference: Nocedal and Wright, Numerical Optimization, chapters 4 and 18. Lesson 06 teaches the criteria.
"""

from math import inf, isfinite
from typing import NamedTuple

import numpy as np

from lsqkit.common import Array, largest

from .bounds import advance, blocked, on_bounds
from .levenberg_marquardt import GOOD_GAIN
from .linear import CRITERIA
from .precision.refinement import SOLVERS
from .problem import ROUNDING, Descent, Problem
from .qr import blocks, r_factor
from .rank import CLEAR, resolve

MOST_STEPS = 300  # a descent that needs more is running off to a limit
GREAT_GAIN = 0.7  # a step that gains this share of its promise could have been longer


class BoxedStep(NamedTuple):
    change: Array  # in the parameters
    move: float  # the size of the least box that holds it
    promise: float  # what it should gain


def trust_region(criterion: str, problem: Problem, p: Array) -> Descent:
    """Descend from p, a table of one row."""
    score = CRITERIA[criterion]
    least_y = abs(problem.weigh(problem.y)).min()
    p = problem.clip(p)
    best = score(problem.residuals(p)[0])
    radius = inf
    arrived = False
    for _ in range(MOST_STEPS):
        step = _feasible_step(criterion, problem, p, radius)
        if not step.promise > ROUNDING * best:
            arrived = isfinite(best)
            break
        trial, (gone,) = advance(problem, p, step.change)
        trial_score = score(problem.residuals(trial)[0])
        gain = best - trial_score
        if gone < 1:  # reaching a bound is progress, however near it was
            gain += ROUNDING * best
        if gain > 0:
            p, best = trial, trial_score

        promise = step.promise * gone
        if gain > GREAT_GAIN * promise:
            radius = max(radius, 2 * step.move)
        elif not gain > GOOD_GAIN * promise:
            radius = step.move / 4
        if radius < ROUNDING * (10 * least_y + best):
            arrived = True
            break
    (r,), _ = problem.r_factors(problem.jacobian, p)
    return Descent(problem, p, np.fmin(best, inf), r, arrived)


def _feasible_step(criterion: str, problem: Problem, p: Array, radius: float) -> BoxedStep:
    """Hold every parameter that is on a bound, or release one of them, whichever promises most."""
    system = problem.system(problem.jacobian, p)[:, 0]
    bounded = np.flatnonzero(on_bounds(problem, p)).tolist()
    steps = []
    for released in None, *bounded:
        held = [j for j in bounded if j != released]
        free_part = system.copy()
        free_part[[*held, *problem.fixed]] = 0
        step = _boxed_step(criterion, free_part, radius, problem.jacobian_error)
        if not blocked(problem, p, step.change).any():
            steps.append(step)
    return max(steps, key=lambda step: step.promise)


def _boxed_step(criterion: str, system: Array, radius: float, jacobian_error: float) -> BoxedStep:
    """The best step that moves no orthonormal term by more than the radius."""
    score = CRITERIA[criterion]
    terms = system[:-1]
    residuals = system[-1]
    if not (np.isfinite(system).all() and terms.any() and residuals.any()):
        return BoxedStep(np.zeros(len(terms)), 0, 0)
    r = r_factor(system[:, block] for block in blocks(len(residuals)))
    root = resolve(r, jacobian_error / CLEAR)[0].T
    q = root @ terms
    if radius == inf:
        wall = edge = 0.0
    elif criterion == "absolute":  # |c − radius| + |c + radius| is flat inside the box and steep outside it
        wall = len(residuals) ** 0.5
        edge = wall * radius
    else:  # an extra residual, which becomes the largest where its term leaves the box
        wall = score(residuals) / radius
        edge = 0
    box = wall * np.eye(len(q))
    edges = [edge] * 2 * len(q)
    c = SOLVERS[criterion](np.hstack([q, box, -box]), np.append(residuals, edges))
    promise = score(residuals) - score(residuals - c @ q)
    return BoxedStep(c @ root, largest(c), promise)
