"""The Levenberg–Marquardt method: downhill from a start to the nearest minimum of the sum of squares.

Near p, the curve is almost linear in its parameters. With residuals r and Jacobian J, each step d solves

    (JᵀJ + λ·diag(JᵀJ)) d = Jᵀr.

A step that lowers the residuals is accepted, and any other is rejected. The damping λ falls when a step gains much
of what the linear model promised, and rises when it does not, which shortens the next step.

Reference: Moré (1978), The Levenberg–Marquardt algorithm: implementation and theory, Lecture Notes in Mathematics 630.
Lesson 05 teaches it.
"""

import math

from lsqkit.common import Array

from .bounds import advance, feasible_step
from .problem import Descent, Problem
from .variable_projection import linearize

TOLERANCE = 1e-9  # a step that moves the curve by less than this share of the residuals changes no digit that matters
ROUGHLY = 1e-4  # residual norms that differ by less than this share are as good as equal, to a search
GOOD_GAIN = 0.25  # a step that gains this share of its promise shows that the linear model can be trusted
EASE = 5  # the damping falls by this factor after a good step...
STIFFEN = 6  # ...and rises by this one after a poor step. They differ, so that it cannot go round in a circle
ON_TRUST = 8  # how many steps to take whose gain is too small to be told from rounding error
LAST_STEP = 1e-8  # a step that gains less than this share of the sum of squares may be taken unchecked...
LAST_STEP_PER_POINT = 1e-13  # ...but with few points, one lucky step says less about the next


def levenberg_marquardt(problem: Problem, p: Array, steps: int, tolerance: float = TOLERANCE) -> Descent:
    """Descend from p, a table of one row, until a step would move the curve by `tolerance` of the residuals."""
    rounding = problem.rounding_error * problem.y_norm()
    negligible = min(LAST_STEP, LAST_STEP_PER_POINT * problem.n)
    p, r, (norm,) = linearize(problem, problem.clip(p))
    damping = 0.0
    last_share = 0.0
    on_trust = 0
    for _ in range(steps):
        # The step, and what it should gain if the curve were linear in its parameters.
        change, (move,), (least_damping,) = feasible_step(problem, p, r, damping)
        trial, (gone,) = advance(problem, p, change)
        share = move / norm
        promise = move * share / 2

        # Is there anything left to gain?
        if promise < 5 * rounding:
            on_trust += 1
        if on_trust > ON_TRUST or not move > tolerance * norm + rounding / 8:
            return Descent(problem, p, norm, r[0], arrived=math.isfinite(norm))
        whole_step = gone == 1 and not damping and not problem.linear
        if whole_step and share**2 < min(tolerance * last_share, negligible):  # the next would be within tolerance
            return Descent(problem, trial, norm - promise, r[0], arrived=True)
        last_share = share

        # Accept the trial if it is better. Otherwise reject it, and stay at p.
        trial, trial_r, (trial_norm,) = linearize(problem, trial)
        gain = norm - trial_norm + rounding
        if gain > 0:
            p, r, norm = trial, trial_r, trial_norm

        # Be bolder after a good step, and more cautious after a poor or rejected one.
        if gain > GOOD_GAIN * promise * gone:
            damping /= EASE
        else:
            damping = max(damping * STIFFEN, least_damping / 2)
    return Descent(problem, p, norm, r[0], arrived=False)
