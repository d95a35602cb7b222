"""The Jacobian, J[i, j] = ∂f(x[i]) / ∂p[j], of a curve that comes with no formula for its derivatives.

    forward difference   (f(p + h) − f(p)) / h          about 8 digits
    central difference   (f(p + h) − f(p − h)) / 2h     about 11 digits, at twice the cost
    complex step         Im f(p + ih) / h               every digit, but not every f allows it

A fixed parameter gets a column of zeros, and no step leaves the bounds. Set both before calling `rough` or `fine`.

References: Nocedal and Wright, Numerical Optimization, chapter 8; Squire and Trapp (1998), SIAM Review 40, 110–112.
Lesson 05 teaches the Jacobian.
"""

from functools import partial

import numpy as np

from lsqkit.common import Array

from .precision.derivatives import best_steps, with_complex_steps
from .problem import LARGE, ROUNDING, Problem
from .rank import USABLE

FORWARD_STEP = 2.4  # times the root of the curve's rounding error, where that error and the curvature's balance
FORWARD_ERROR = 1e-9  # the least that a forward difference can hope for


def rough(problem: Problem) -> Problem:
    """Give the problem a Jacobian that is cheap, and good enough for a search. Far from x = 0 it needs finer steps."""
    noise = problem.rounding_error * problem.relative_span()
    share = FORWARD_STEP * np.sqrt(noise)
    central = problem.bounds is not None  # at a bound, either side may be the closed one

    def jacobian(x: Array, p: Array) -> list[Array]:
        steps = share * np.where(p, p, 1)
        return _differences(problem, steps, central, x, p)

    return problem._replace(
        jacobian=jacobian,
        jacobian_error=FORWARD_ERROR,
    )


def fine(problem: Problem, p: Array) -> Problem:
    """Give the problem a Jacobian that is as accurate as can be near p."""
    few = problem.sample(256)
    steps, errors = best_steps(few, p)
    jacobian = partial(_differences, few, steps, True)
    if few.far_from_origin():  # columns are then so alike that their differences need every digit
        usual = np.array(jacobian(few.x, p))
        exact = with_complex_steps(problem, few, p, usual)
        if exact:
            return exact
    worst = errors[errors < USABLE].max(initial=ROUNDING / 10)
    return problem._replace(jacobian=jacobian, jacobian_error=10 * worst, errors=errors)


def _differences(
    problem: Problem,
    steps: Array,
    central: bool,
    x: Array,
    p: Array,
) -> list[Array]:
    """The forward or central difference by each parameter, and last the curve."""
    upper = problem.clip(p + steps)
    lower = problem.clip(p - steps * central)
    tables = [p]
    ends = []  # for each parameter, which two tables to take the difference of
    for j in range(p.shape[1]):
        above = below = 0
        if j in problem.linear:  # along a straight line, the longest step is best
            upper[:, j] += LARGE * (1 + abs(p[:, j]))
            lower[:, j] = p[:, j]
        if j not in problem.fixed:
            above = len(tables)
            tables.append(_changed(p, j, upper))
            if central and j not in problem.linear:
                below = len(tables)
                tables.append(_changed(p, j, lower))
        ends.append((above, below))
    curves = problem.curves(x, tables)
    widths = (upper - lower).T[:, :, None]
    columns = []
    for (above, below), width in zip(ends, widths):
        column = curves[above] - curves[below]
        column /= width
        columns.append(column)
    return [*columns, curves[0]]


def _changed(p: Array, j: int, other: Array) -> Array:
    """p, with parameter j taken from another table."""
    p = p.copy()
    p[:, j] = other[:, j]
    return p
