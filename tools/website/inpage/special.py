"""The tail areas and quantiles that the kit takes from `scipy.special`, so that its intervals work in the page.

The continued fractions are 8.9.2 and 8.17.22 of NIST's Digital Library of Mathematical Functions.
"""

import functools
import math
from collections.abc import Callable
from statistics import NormalDist

import numpy as np

__all__ = ["chdtrc", "fdtrc", "stdtrit"]

TINY = 1e-300  # stands for a zero denominator in Lentz's method
CONVERGED = 1e-15  # a few units of rounding error
MOST_TERMS = 100_000  # about the square root of the degrees of freedom are needed
HALVINGS = 60  # of the range of ln t, which brings it down to rounding error
LN_T_RANGE = (-40.0, 40.0)


def _fraction(first: float, term: Callable[[int], tuple[float, float]]) -> float:
    """first + a₁/(b₁ + a₂/(b₂ + …)) by Lentz's method, where term(k) is aₖ and bₖ."""
    value = first or TINY
    c = value
    d = 0.0
    for k in range(1, MOST_TERMS):
        a, b = term(k)
        d = 1 / (b + a * d or TINY)
        c = b + a / c or TINY
        value *= c * d
        if abs(c * d - 1) < CONVERGED:
            break
    return value


def _beta(a: float, b: float, x: float, rest: float) -> float:
    """The regularised incomplete beta function. `rest` is 1 − x, which the caller knows to more digits."""
    if x == 0 or rest == 0:
        return float(rest == 0)
    if x > (a + 1) / (a + b + 2):
        return 1 - _beta(b, a, rest, x)

    def term(k: int) -> tuple[float, float]:
        m = k // 2
        top = -(a + m) * (a + b + m) if k % 2 else m * (b - m)
        return top * x / ((a + k - 1) * (a + k)), 1

    front = a * math.log(x) + b * math.log(rest) + math.lgamma(a + b) - math.lgamma(a) - math.lgamma(b)
    return math.exp(front) / a / _fraction(1, term)


def _f_tail(top: float, bottom: float, f: float) -> float:
    if not (top > 0 and bottom > 0 and f >= 0):
        return math.nan
    if f == math.inf:
        return 0.0
    whole = bottom + top * f
    return _beta(bottom / 2, top / 2, bottom / whole, top * f / whole)


def _chi_squared_tail(dof: float, chi_squared: float) -> float:
    if not (dof > 0 and chi_squared >= 0):
        return math.nan
    if chi_squared in (0, math.inf):
        return float(chi_squared == 0)
    a = dof / 2
    x = chi_squared / 2
    front = math.exp(a * math.log(x) - x - math.lgamma(a))
    if x > a + 1:
        return front / _fraction(x + 1 - a, lambda k: (k * (a - k), x + 2 * k + 1 - a))
    return 1 - front / _fraction(a, lambda k: (-(a + k // 2) * x if k % 2 else k // 2 * x, a + k))


def _t_quantile(dof: float, p: float) -> float:
    """By bisection, since t² follows F with 1 and `dof` degrees of freedom."""
    if not (dof > 0 and 0 < p < 1):
        return math.nan
    if dof == math.inf or p == 0.5:
        return NormalDist().inv_cdf(p)
    low, high = LN_T_RANGE
    for _ in range(HALVINGS):
        middle = (low + high) / 2
        if _f_tail(1, dof, math.exp(2 * middle)) > 2 * min(p, 1 - p):
            low = middle
        else:
            high = middle
    return math.copysign(math.exp(low), p - 0.5)


def _elementwise(function: Callable[..., float]) -> Callable[..., np.ndarray]:
    vectorized = np.vectorize(function, otypes=[float])

    @np.errstate(invalid="ignore")  # NaN gives NaN, with no warning
    def apply(*arguments: float) -> np.ndarray:
        return vectorized(*arguments)[()]

    return apply


chdtrc = _elementwise(_chi_squared_tail)
fdtrc = _elementwise(_f_tail)
stdtrit = _elementwise(functools.cache(_t_quantile))
