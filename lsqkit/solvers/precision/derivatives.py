"""The last digits of a Jacobian: the best step for a central difference, and the complex step."""

from functools import partial

import numpy as np

from lsqkit.common import EPSILON, Array

from ..problem import ROUNDING, Problem

STEP_RATIO = 3.7  # not a power of two, whose rounding errors would agree with one another
USUAL_STEPS = STEP_RATIO ** np.arange(-12, -5)  # relative steps around the cube root of machine epsilon
ALL_STEPS = STEP_RATIO ** np.arange(-24, 36)  # for a parameter whose size says little about its effect
CENTRAL_ERROR = 5e-10  # so near the best that a central difference can do that no other step need be tried
SETTLED = 1e-4  # differences that agree so well have found the derivative...
UNSETTLED = 1e-2  # ...and longer ones that then disagree so much are past the bend: they can agree again only by luck
COMPLEX_STEP = 1e-20  # its square is far below rounding error


def best_steps(problem: Problem, p: Array) -> tuple[Array, Array]:
    """The step for each parameter's central difference, and the relative error that it leaves."""
    curve = problem.weigh(problem.curve(problem.x, p))
    noise = problem.rounding_error / 8 * abs(curve).max()
    steps = abs(np.where(p, p, 1)[0])
    errors = np.ones(len(steps))
    for j, size in enumerate(steps):
        if j in problem.linear:
            errors[j] = problem.rounding_error / 2
        elif j not in problem.fixed:
            ladders = [size * USUAL_STEPS, size * ALL_STEPS]
            if size < EPSILON:  # it may be 0 but for rounding, and then its size says nothing at all
                ladders.append(ALL_STEPS)
            for ladder in ladders:
                tried = _errors(problem, p, j, ladder, noise)
                best = tried.argmin()
                if tried[best] <= errors[j]:
                    steps[j] = ladder[best]
                    errors[j] = tried[best]
                if errors[j] < CENTRAL_ERROR:
                    break
    return steps, errors


def _errors(
    problem: Problem,
    p: Array,
    j: int,
    steps: Array,
    noise: float,
) -> Array:
    """A short step drowns in rounding and a long one cuts corners. Judge each by how well it agrees with the next."""
    offsets = np.zeros((len(steps), p.shape[1]))
    offsets[:, j] = steps
    upper = problem.clip(p + offsets)
    lower = problem.clip(p - offsets)
    widths = (upper - lower)[:, j]
    above, below = problem.curves(problem.x, [upper, lower])
    slopes = problem.weigh(above - below)
    slopes /= widths[:, None]
    changes = slopes[1:] - slopes[:-1]
    truncation = abs(changes).max(axis=1) / 4
    rounding = noise / steps[:-1]
    sizes = abs(slopes[:-1]).max(axis=1)
    errors = (truncation + rounding) / sizes
    errors = np.fmin(errors + 4 * EPSILON, 1)
    cut_short = widths[1:] < 2 * widths[:-1]  # steps that the bounds cut to the same length agree for no reason
    errors[cut_short] = 1
    settled = np.minimum.accumulate(errors) < SETTLED
    bent = settled & (errors > UNSETTLED)
    errors[np.logical_or.accumulate(bent)] = 1
    return errors


def with_complex_steps(
    problem: Problem,
    few: Problem,
    p: Array,
    usual: Array,
) -> Problem | None:
    """What `fine` returns, by complex steps, if on a few points they agree with the usual differences."""
    jacobian = partial(_complex_steps, few)
    sizes = abs(usual).max(axis=(1, 2))
    gaps = usual - jacobian(few.x, p)
    agree = abs(gaps).max(axis=(1, 2)) <= UNSETTLED * sizes
    if not agree.all():
        return None
    slopes = sizes[:-1] / sizes[-1]
    effects = abs(p[0]) * slopes  # how far each parameter's last digit moves the curve
    cancelling = np.delete(effects, few.linear).sum()
    return problem._replace(
        errors=np.where(slopes, 10 * ROUNDING, 1),
        jacobian=jacobian,
        jacobian_error=100 * ROUNDING,
        rounding_error=EPSILON * (8 + cancelling),
    )


def _complex_steps(problem: Problem, x: Array, p: Array) -> list[Array]:
    """f(p + ih) = f(p) + ih·f′(p) for tiny h, and no digits are lost in a subtraction."""
    h = COMPLEX_STEP * np.where(p, p, 1).T
    steps = np.diagflat(h)
    steps[:, problem.fixed] = 0
    curves = problem.curve(x, p + 1j * steps)
    columns = curves.imag / h
    return [*columns[:, None], problem.curve(x, p)]
