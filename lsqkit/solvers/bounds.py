"""The active-set method, for a descent that must keep low ≤ p ≤ high.

A step is cut short at the first bound that it meets. A parameter on its bound is then held there ("active"), for as
long as the descent presses against it.

Reference: Nocedal and Wright, Numerical Optimization, chapter 16. Lesson 05 teaches the descent.
"""

from typing import Any

import numpy as np

from lsqkit.common import Array, Pair

from .gauss_newton import Step, damped_step
from .problem import Problem


def on_bounds(problem: Problem, p: Array) -> Array:
    """1 for each parameter that is on its upper bound, −1 on its lower, and otherwise 0."""
    low, high = problem.bounds or (-np.inf, np.inf)
    return 1 * (p >= high) - (p <= low)


def blocked(problem: Problem, p: Array, direction: Array) -> Array:
    """Mark the parameters that would cross their bound by going in this direction."""
    return on_bounds(problem, p) * direction > 0


def feasible_step(problem: Problem, p: Array, r: Array, damping: Any) -> Step:
    """The damped Gauss–Newton step of each trial, in the parameters that are free to move."""
    movable = problem.movable(p.shape[1])
    if problem.bounds:
        downhill = (r.mT @ r)[:, -1, :-1]  # Jᵀ times the residuals
        movable = movable & ~blocked(problem, p, downhill)
    while True:
        step = damped_step(r, damping, problem.jacobian_error, movable, len(problem.linear))
        if not problem.bounds:
            return step
        active = blocked(problem, p, step.change)
        if not active.any():
            return step
        movable &= ~active


def advance(problem: Problem, p: Array, change: Array) -> Pair:
    """Go towards p + change, and stop exactly on the first bound in the way. Also return the share that was gone."""
    target = p + change
    if not problem.bounds:
        return target, np.ones(len(p))
    edge = problem.clip(target)
    shares = (edge - p) / change
    shares[edge == target] = 1
    share = shares.min(axis=1, keepdims=True)
    short = p + share * change
    reached = np.where(shares == share, edge, short)
    return problem.clip(reached), share[:, 0]
