"""Variable projection: for a curve Σ c[j]·term[j](x, q) + rest(x, q), descend in q alone.

The best c for any q is a linear least-squares problem, so it is solved afresh at every trial. The step in q sees only
the part of the Jacobian that no change in c could imitate (Kaufman's simplification).

Reference: Golub and Pereyra (1973), SIAM Journal on Numerical Analysis 10, 413–432. Lesson 05 teaches the descent.
"""

from functools import partial

import numpy as np

from lsqkit.common import Array, Pair

from .gauss_newton import damped_step
from .problem import LARGE, ROUNDING, Problem
from .qr import householder


def linear_terms(problem: Problem, x: Array, p: Array) -> list[Array]:
    """What each linear parameter multiplies, and last the rest of the curve."""
    bare = p.copy()
    bare[:, problem.linear] = 0
    steps = LARGE * np.eye(p.shape[1])
    tables = [bare + steps[j] for j in problem.linear]
    *curves, rest = problem.curves(x, [*tables, bare])
    terms = [(curve - rest) / LARGE for curve in curves]
    return [*terms, rest]


def project(problem: Problem, p: Array) -> Pair:
    """Give the linear parameters their best values for the others. Also return the norm of the residuals left."""
    r, residual_norm = problem.r_factors(partial(linear_terms, problem), p)
    if not problem.linear:
        return p, residual_norm
    best = damped_step(r, 0, ROUNDING).change
    fitted = np.vecdot(r[..., :-1], best[:, None])
    left = np.hypot.reduce(r[..., -1] - fitted, axis=1)
    left[~np.isfinite(residual_norm + left)] = np.inf
    p = p.copy()
    p[:, problem.linear] = best
    return p, left


def linearize(problem: Problem, p: Array) -> tuple[Array, ...]:
    """Project each trial. Return it, the R factor of its [Jacobian, residuals], and the norm of its residuals.

    R is factorised again with the linear columns first, so that they fill its top rows alone, which a step then skips.
    """
    if problem.linear:
        p, _ = project(problem, p)
    r, residual_norm = problem.r_factors(problem.jacobian, p)
    if problem.linear:
        places = range(r.shape[-1])
        order = sorted(places, key=lambda j: j not in problem.linear)
        r[..., order] = householder(r[..., order])
    return p, r, residual_norm
