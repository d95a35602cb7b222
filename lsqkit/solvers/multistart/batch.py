"""Levenberg–Marquardt from many starts side by side, each with its own damping.

It takes the same steps as `levenberg_marquardt`, but keeps to Marquardt's first rule: the damping falls after any step
that gains, and rises after any other. It leaves the last digits to that function, whose file
has the equation and the reference. Lesson 05 teaches the method.
"""

import numpy as np

from lsqkit.common import Array, Pair

from ..bounds import advance, feasible_step
from ..levenberg_marquardt import EASE, STIFFEN, TOLERANCE
from ..problem import Problem
from ..variable_projection import linearize

HOPELESS = 0.01  # a trial whose step would make up less than about this share of its lag behind the best is stopped
LONGEST = 5  # a longer step in a logarithm would leap over every feature of the curve


def descend_together(
    problem: Problem,
    p: Array,
    steps: int,
    tolerance: float = TOLERANCE,
    logarithmic: bool = False,  # step in ln |p|, where the valley of a product such as L·C is straight
) -> Pair:
    """Descend from each row of p. Return where they ended, best first, and the norms of their residuals."""
    rounding = problem.rounding_error * problem.y_norm()
    p, r, norm = linearize(problem, problem.clip(p.copy()))
    damping = np.zeros(len(p))
    rows = np.arange(len(p))  # those that are still going
    for _ in range(steps):
        here = p[rows]
        change, move, least_damping = feasible_step(problem, here, r[rows], damping[rows, None])
        if logarithmic:
            ratio = np.clip(change / here, -LONGEST, LONGEST)
            change = np.nan_to_num(here * np.expm1(ratio))
        now = norm[rows]
        lag = now - norm.min()
        going = (move > tolerance * now + rounding) & (move**2 > HOPELESS * now * lag)
        if not going.any():
            break
        rows = rows[going]
        trial, _ = advance(problem, here[going], change[going])
        trial, trial_r, trial_norm = linearize(problem, trial)

        better = trial_norm < norm[rows]
        stiffened = np.fmax(damping[rows] * STIFFEN, least_damping[going] / 2)
        damping[rows] = np.where(better, damping[rows] / EASE, stiffened)

        accepted = rows[better]
        p[accepted] = trial[better]
        r[accepted] = trial_r[better]
        norm[accepted] = trial_norm[better]
    order = norm.argsort(kind="stable")
    return p[order], norm[order]
