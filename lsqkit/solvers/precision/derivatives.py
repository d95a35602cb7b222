"""The last digits of a Jacobian: the best step for a central difference, and the complex step Im f(p + ih) / h.

The complex step subtracts nothing, so it keeps every digit, but not every f allows it.

Reference: Squire and Trapp (1998), SIAM Review 40, 110–112. Lesson 05 teaches the Jacobian.
"""

from functools import partial

import numpy as np

from lsqkit.common import EPSILON, Array, Pair, largest

from ..jacobian import differences
from ..problem import ROUNDING, Problem
from ..rank import USABLE

STEP_RATIO = 3.7  # not a power of two, whose rounding errors would agree with one another
USUAL_STEPS = STEP_RATIO ** np.c_[-12:-5]  # relative steps around the cube root of machine epsilon
ALL_STEPS = STEP_RATIO ** np.c_[-24:36]  # for a parameter whose size says little about its effect
CENTRAL_ERROR = 5e-10  # so near the best that a central difference can do that no other step need be tried
SETTLED = 1e-4  # differences that agree so well have found the derivative...
UNSETTLED = 1e-2  # ...and longer ones that then disagree so much are past the bend: they can agree again only by luck
COMPLEX_STEP = 1e-20  # its square is far below rounding error


def fine(problem: Problem, p: Array) -> Problem:
    """Give the problem a Jacobian that is as accurate as can be near p, and note each column's error."""
    few = problem.sample(256)
    steps, errors = _best_steps(few, p)
    central = partial(differences, few, steps, True)
    if few.far_from_origin():  # columns are then so alike that their differences need every digit
        exact = partial(_complex_steps, few)
        usual = np.vstack(central(few.x, p))
        sizes = abs(usual).max(axis=1)
        gaps = usual - np.vstack(exact(few.x, p))
        if (UNSETTLED * sizes >= abs(gaps).T).all():
            sensitivities = sizes[:-1] / sizes[-1]
            cancelling = np.delete(abs(p) * sensitivities, few.linear).sum()  # how far p's last digits move the curve
            return problem._replace(
                jacobian=exact,
                jacobian_error=100 * ROUNDING,
                errors=np.where(sensitivities, 10 * ROUNDING, 1),
                rounding_error=EPSILON * (8 + cancelling),
            )
    worst = errors[errors < USABLE].max(initial=ROUNDING / 10)
    return problem._replace(jacobian=central, jacobian_error=10 * worst, errors=errors)


def _best_steps(problem: Problem, p: Array) -> Pair:
    """The step for each parameter's central difference, and the relative error that it leaves."""
    sizes = abs(np.where(p, p, 1))
    ladders = [USUAL_STEPS * sizes, ALL_STEPS * sizes]
    if sizes.min() < EPSILON:  # it may be 0 but for rounding, and then its size says nothing at all
        ladders.append(ALL_STEPS * np.where(sizes < EPSILON, 1, sizes))
    steps = USUAL_STEPS[0] * sizes
    errors = np.ones(p.size)
    errors[[*problem.linear]] = problem.rounding_error / 2
    for ladder in ladders:
        done = {*problem.fixed, *np.flatnonzero(errors < CENTRAL_ERROR)}
        if len(done) < p.size:
            tried = _errors(problem._replace(fixed=tuple(done)), p, ladder)
            best = tried.argmin(axis=0), range(p.size)
            steps = np.where(tried[best] < errors, ladder[best], steps)
            errors = np.minimum(tried[best], errors)
    return steps, errors


def _errors(problem: Problem, p: Array, steps: Array) -> Array:
    """A short step drowns in rounding and a long one cuts corners. Judge each by how well it agrees with the next."""
    *columns, curve = differences(problem, steps, True, problem.x, p + 0 * steps)
    jacobians = problem.weigh(np.stack(columns, axis=1))  # by step, parameter and point
    truncation = abs(np.diff(jacobians, axis=0)).max(axis=2) / 4
    noise = problem.rounding_error / 8 * largest(problem.weigh(curve))
    rounding = noise / steps[:-1]
    sizes = abs(jacobians[:-1]).max(axis=2)
    errors = np.fmin((truncation + rounding) / sizes + 4 * EPSILON, 1)
    widths = problem.clip(p + steps) - problem.clip(p - steps)
    errors[widths[1:] < 2 * widths[:-1]] = 1  # steps that the bounds cut to the same length agree for no reason
    settled = np.minimum.accumulate(errors) < SETTLED
    bent = settled & (errors > UNSETTLED)
    errors[np.logical_or.accumulate(bent)] = 1
    return errors


def _complex_steps(problem: Problem, x: Array, p: Array) -> list[Array]:
    """f(p + ih) = f(p) + ih·f′(p) for tiny h."""
    h = COMPLEX_STEP * np.where(p, p, 1).T
    steps = np.diagflat(h)
    steps[:, problem.fixed] = 0
    columns = problem.curve(x, p + 1j * steps).imag / h
    return [*columns[:, None], problem.curve(x, p)]
