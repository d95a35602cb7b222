"""Polynomials: the line, and sums of powers of x."""

from numbers import Integral

import numpy as np

from lsqkit.common import FitError
from lsqkit.solvers.precision.powers import Powers
from lsqkit.solvers.qr import DependentTerms

from .base import Curve, Model, Task, shifted

HIGHEST_DEGREE = 30
SMALLEST = 1e-305  # a coefficient below this has begun to underflow


class Polynomial(Model):
    """It is solved in powers of x about the middle of the data, and reported in powers of x itself."""

    linear = True

    def __init__(self, name: str, exponents: dict[str, int]):
        self.name = name
        self.parameters = tuple(exponents)
        self.exponents = list(exponents.values())

    def solve(self, task: Task) -> Curve:
        powers = Powers.about(task.x, len(self.parameters) - 1)
        try:
            pair, root, residual_norm = powers.solve(task.x, task.y, task.sigma, task.criterion)
            c = pair[0]
            plain = powers.plain(pair)
            centred = c / powers.scale ** np.arange(len(c))
            if c[-1] and not SMALLEST < abs(centred[-1]) < np.inf:
                raise OverflowError
        except (DependentTerms, OverflowError):
            raise FitError(
                f"The model {self.name} cannot be fitted: at these x its powers cannot be told apart, or its "
                "coefficients are too large or too small for a float. Lower the degree, or put x on another scale."
            ) from None
        return Curve(
            value=lambda x: powers.value(c, x),
            params={name: plain[k] for name, k in zip(self.parameters, self.exponents)},
            size=len(c),
            formulas=(self._formula(plain, "x"), self._formula(centred.tolist(), shifted(powers.centre))),
            factor=(powers.to_plain() @ root)[self.exponents],
            modes=lambda x: root.T @ powers.terms(x),
            residual_norm=residual_norm,
        )

    def _formula(self, c: list[float], x: str) -> str:
        return " + ".join(repr(c[k]) + times_power(x, k) for k in self.exponents)


def times_power(x: str, k: int) -> str:
    """What follows the coefficient of x to the power k, in an equation."""
    return {0: "", 1: f"*{x}"}.get(k, f"*{x}**{k}")


def polynomial(degree: int) -> Model:
    """a0 + a1·x + … up to the given degree, which is at most 30."""
    if not isinstance(degree, Integral) or not 0 <= degree <= HIGHEST_DEGREE:
        raise FitError(f"The degree of a polynomial is a whole number from 0 to {HIGHEST_DEGREE}, not {degree!r}.")
    return Polynomial(f"polynomial({degree})", {f"a{k}": k for k in range(degree + 1)})


line = Polynomial("line", {"slope": 1, "intercept": 0})
