"""One door to the linear solvers, for any criterion."""

from collections.abc import Callable

import numpy as np

from lsqkit.common import Array

from .precision.refinement import ExactTerms, LinearProblem, Solution, refine_robust, refine_squares
from .qr import Terms, least_squares

CRITERIA: dict[str, Callable[[Array], float]] = {
    "squares": lambda r: float(r @ r),
    "absolute": lambda r: float(np.abs(r).sum()),
    "minimax": lambda r: float(np.abs(r).max()),
}


def solve_linear(
    terms: Terms,
    y: Array,
    sigma: Array | None = None,
    criterion: str = "squares",
    exact: ExactTerms | None = None,
) -> Solution:
    """Find the c that brings `c @ terms` nearest to y. `exact` gives the terms to 32 digits, if they have so many.

    QR, `least_absolute` or `minimax` finds the answer. Refinement only wins back the digits that rounding took.
    """
    problem = LinearProblem(terms, exact, y, sigma)
    if criterion == "squares":
        first = least_squares(terms, y, sigma)
        return refine_squares(problem, first)
    return refine_robust(problem, criterion)
