"""Polynomials: the line, and sums of powers of x."""

from functools import partial
from numbers import Integral

import numpy as np

from lsqkit.common import FitError, Values
from lsqkit.solvers.precision.powers import Powers
from lsqkit.solvers.qr import DependentTerms

from .base import Curve, Model, Task, shifted
from .sums import Sum

HIGHEST_DEGREE = 30
SMALLEST = 1e-305  # a coefficient below this has begun to underflow


class Polynomial(Sum):
    """It is solved in powers of x about the middle of the data, and reported in powers of x itself."""

    def __init__(self, name: str, exponents: dict[str, int]):
        self.exponents = [*exponents.values()]
        terms = {parameter: partial(pow, exp=k) for parameter, k in exponents.items()}
        super().__init__(name, terms, [{0: "", 1: "*x"}.get(k, f"*x**{k}") for k in self.exponents])

    def solve_holding(self, held: Values, task: Task) -> Curve:
        order = self.exponents
        powers = Powers.about(task.x, len(order) - 1)
        try:
            if held:  # a coefficient of x has no counterpart among the centred powers
                return super().solve_holding(held, task)
            solution = powers.solve(task.x, task.y, task.sigma, task.criterion)
            c = solution.coefficients
            plain, factor = powers.plain(solution)
            centred = [c.item(k) / powers.scale**k for k in order]
            if c[-1] and not SMALLEST < abs(centred[order.index(powers.degree)]) < np.inf:
                raise OverflowError
        except (DependentTerms, ArithmeticError, np.linalg.LinAlgError):
            raise FitError(
                f"The model {self.name} cannot be fitted: at these x its powers cannot be told apart, or its "
                "coefficients are too large or too small for a float. Lower the degree, or put x on another scale."
            ) from None
        values = [plain[k] for k in order]
        return Curve(
            value=partial(powers.value, c),
            params=dict(zip(self.parameters, values)),
            size=len(c),
            formulas=lambda: [self.formula(values), self.formula(centred).replace("x", shifted(powers.centre))],
            factor=factor.take(order, axis=0),
            modes=lambda x: solution.root.T @ powers.terms(x),
            residual_norm=solution.residual_norm,
        )


def polynomial(degree: int) -> Model:
    """a0 + a1·x + … up to the given degree, which is at most 30."""
    if not isinstance(degree, Integral) or not 0 <= degree <= HIGHEST_DEGREE:
        raise FitError(f"The degree of a polynomial is a whole number from 0 to {HIGHEST_DEGREE}, not {degree!r}.")
    return Polynomial(f"polynomial({degree})", {f"a{k}": k for k in range(degree + 1)})


line = Polynomial("line", {"slope": 1, "intercept": 0})
