"""One door to the nonlinear solvers, for any criterion."""

from lsqkit.common import Array

from .levenberg_marquardt import TOLERANCE, levenberg_marquardt
from .problem import Descent, Problem
from .trust_region import trust_region

SAMPLE_ABOVE = 20_000  # with more points than this, descend on a sample first
MOST_STEPS = 400  # a descent that needs more is running off to a limit
STEPS_AFTER_SAMPLE = 40  # the sample has done most of the work, and each step is dear


def descend_by(criterion: str, problem: Problem, p: Array, tolerance: float = TOLERANCE) -> Descent:
    """Descend from p, a table of one row, to the nearest minimum."""
    if criterion != "squares":
        return trust_region(criterion, problem, p)
    steps = MOST_STEPS if problem.n <= SAMPLE_ABOVE else STEPS_AFTER_SAMPLE
    return levenberg_marquardt(problem, p, steps, tolerance)
