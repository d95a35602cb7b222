"""The Jacobian, J[i, j] = ∂f(x[i]) / ∂p[j], of a curve that comes with no formula for its derivatives.

    forward difference   (f(p + h) − f(p)) / h          about 8 digits
    central difference   (f(p + h) − f(p − h)) / 2h     about 11 digits, at twice the cost

A fixed parameter gets a column of zeros, and no step leaves the bounds. Set both before calling `rough`.

Reference: Nocedal and Wright, Numerical Optimization, chapter 8. Lesson 05 teaches the Jacobian.
"""

import numpy as np

from lsqkit.common import Array

from .problem import LARGE, Problem

FORWARD_STEP = 2.4  # times the root of the curve's rounding error, where that error and the curvature's balance
FORWARD_ERROR = 1e-9  # the least that a forward difference can hope for


def rough(problem: Problem) -> Problem:
    """Give the problem a Jacobian that is cheap, and good enough for a search. Far from x = 0 it needs finer steps."""
    noise = problem.rounding_error * problem.relative_span()
    share = FORWARD_STEP * noise**0.5
    central = bool(problem.bounds)  # at a bound, either side may be the closed one

    def jacobian(x: Array, p: Array) -> list[Array]:
        steps = share * np.where(p, p, 1)
        return differences(problem, steps, central, x, p)

    return problem._replace(jacobian=jacobian, jacobian_error=FORWARD_ERROR)


def differences(problem: Problem, steps: Array, central: bool, x: Array, p: Array) -> list[Array]:
    """The forward or central difference by each parameter, and last the curve."""
    size = p.shape[1]
    upper = problem.clip(p + steps)
    lower = problem.clip(p - steps * central)
    for j in problem.linear:  # along a straight line, the longest step is best
        upper[:, j] += LARGE * (1 + abs(p[:, j]))
        lower[:, j] = p[:, j]

    # Move one parameter at a time, up and then down. Where it does not move, the curve itself will do.
    alone = np.eye(size)[:, None]
    tables = np.where(alone, [[upper], [lower]], p)
    moved = (tables != p).any(axis=(2, 3))
    moved[:, problem.fixed] = False
    curve, *others = problem.curves(x, [p, *tables[moved]])
    ends = dict(zip(np.flatnonzero(moved), others))
    columns = []
    for j, width in enumerate((upper - lower).T):
        rise = ends.get(j, curve) - ends.get(size + j, curve)
        rise /= width[:, None]
        columns.append(rise)
    return [*columns, curve]
