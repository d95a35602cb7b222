"""One door to the linear solvers, for any criterion."""

from lsqkit.common import largest

from .precision.refinement import refine_robust, refine_squares
from .qr import LinearProblem, Solution, least_squares

CRITERIA = {  # what each makes least, given the residuals
    "squares": lambda r: float(r @ r),
    "absolute": lambda r: float(abs(r).sum()),
    "minimax": lambda r: float(largest(r)),
}


def solve_linear(problem: LinearProblem, criterion: str = "squares") -> Solution:
    """QR, `least_absolute` or `minimax` finds the answer. Refinement only wins back the digits that rounding took."""
    first = least_squares(problem)
    if criterion == "squares":
        return refine_squares(problem, first)
    return refine_robust(problem, first.root, criterion)
