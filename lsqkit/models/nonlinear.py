"""What all curves that must be searched for have in common: judging where a descent ended, and its uncertainty.

Near the minimum the curve is almost linear in its parameters, so their covariance is (JᵀJ)⁻¹ for the Jacobian J.

Reference: Bates and Watts, Nonlinear Regression Analysis and Its Applications, chapter 2. Lesson 05 teaches it.
"""

from collections.abc import Callable, Iterator
from itertools import compress

import numpy as np

from lsqkit.common import Array, FitError, largest
from lsqkit.solvers.bounds import on_bounds
from lsqkit.solvers.levenberg_marquardt import ROUGHLY, TOLERANCE
from lsqkit.solvers.multistart.residuals import negligible
from lsqkit.solvers.problem import Descent, Problem
from lsqkit.solvers.rank import resolve
from lsqkit.solvers.variable_projection import project
from lsqkit.text import listing, number

from .base import Curve, Model, Task

SHORT_STEP = 1e-3  # a share of a step so small that the linear model should hold


class Nonlinear(Model):
    """A subclass says how to pose the problem, where to set out from, and how to report the answer."""

    search: Callable  # (task) → the problem, and parameters near its optimum. A second row is an equal answer
    polish: Callable  # (problem, p, criterion) → the descent to the minimum, on all the points
    report: Callable  # (curve, descent) → the same curve, in the user's parameters

    def usual_rank(self, end: Descent) -> int:
        """How many parameters these data should determine. A curve with fewer has run off to a limit."""
        return len(self.parameters) if end.problem.y.any() else 1  # a height of 0 leaves the shape open

    def why_no_minimum(self, end: Descent) -> str:
        return (
            "the fit keeps improving as a parameter runs off towards a limit, so these data do not show the whole "
            "shape. Choose a simpler model, or add points where the curve bends or levels off."
        )

    def solve(self, task: Task) -> Curve:
        criterion = task.criterion
        near = task.near
        if near and near.optimum:
            problem = near.optimum.problem.on(task)
            curve = self._curve(self.polish(problem, near.optimum.p, criterion), criterion)
            if curve and curve.size == near.size:
                return curve
            task = task._replace(start=near.params)
        problem, p = self.search(task)
        ends = [self.polish(problem, p[:1], criterion)]
        if criterion == "absolute":
            for part in _without_outliers(problem, len(self.parameters)):
                posed, other = self.search(task._replace(x=part.x, y=part.y, sigma=part.sigma))
                ends.append(self.polish(posed.on(task), other[:1], criterion))
        ends.sort(key=lambda end: end.residual_norm)
        for end in ends:
            curve = self._curve(end, criterion)
            if curve and curve.size == len(self.parameters) - len(self.fixed):
                if len(p) > 1:
                    return _with_equal_answer(curve, end, self.polish(problem, p[1:], criterion))
                return curve
            if curve and (curve.on_bound or curve.size >= self.usual_rank(end)):
                return curve
        raise FitError(f"The search found no best fit for the model {self.name}: {self.why_no_minimum(ends[0])}")

    def _curve(self, end: Descent, criterion: str) -> Curve | None:
        """The curve at the end of a descent, unless that is no minimum."""
        problem = end.problem
        p = end.p[0]
        on_bound = on_bounds(problem, p) != 0
        held = on_bound | [name in self.fixed for name in self.parameters]
        root, undetermined = resolve(end.r, np.where(held, 1, problem.errors))
        undetermined &= ~held
        if not end.arrived or (criterion == "squares" and _stranded(end, root)):
            return None
        curve = Curve(
            value=end.value,
            optimum=end,
            params=dict(zip(self.parameters, p.tolist())),
            size=root.shape[1] + int(on_bound.sum()),
            factor=root,
            modes=lambda x: root[~held].T @ np.vstack(problem.jacobian(x, end.p)[:-1])[~held],
            residual_norm=end.residual_norm,
            on_bound=tuple(compress(self.parameters, on_bound)),
        )
        curve = self.report(curve, end)
        if not undetermined.any():
            return curve
        names = compress(self.parameters, undetermined)
        warning = (
            f"The data cannot determine {listing(names)}: other values give the same curve, "
            "so there is no standard error. Remove a parameter from the model, or hold it with fixed=."
        )
        factor = np.where(undetermined[:, None], np.nan, curve.factor if root.size else 0)
        return curve._replace(factor=factor, warnings=(*curve.warnings, warning))


def _with_equal_answer(curve: Curve, end: Descent, other: Descent) -> Curve:
    """Tell of the other answer, if it differs and fits as well."""
    pairs = zip(curve.params, other.p[0], curve.p)
    changes = [f"{name} = {number(new)}" for name, new, old in pairs if abs(new / old - 1) > ROUGHLY]
    if changes and other.residual_norm < end.residual_norm * (1 + ROUGHLY) + negligible(end.problem):
        note = f"An equally good fit has {listing(changes, 50)}. The data cannot choose; start= or bounds= can."
        return curve._replace(notes=(note,))
    return curve


def _stranded(end: Descent, root: Array) -> bool:
    """Did the descent stall short of a minimum, on its way to infinity or at the edge of the function's domain?

    At a smooth minimum the Jacobian promises no gain. At a corner of the residual norm it may, but then a step of any
    length makes the fit worse, and by no more than the curve was meant to move.
    """
    problem = end.problem
    norm = end.residual_norm
    jacobian = end.r[:, :-1]
    moves = end.r[:, -1] @ (jacobian @ root)
    promise = np.hypot.reduce(moves)
    if promise <= ROUGHLY * norm:
        return False
    size = problem.y_norm()
    step = root @ moves
    settled = largest(jacobian * step) <= ROUGHLY * size  # or it moves parameters far, and they cancel
    if promise <= (TOLERANCE * settled + 10 * problem.rounding_error) * size:
        return False
    for share in 1, SHORT_STEP:
        _, stepped = project(problem, end.p + share * step)
        rise = (stepped - norm) / (share * promise)
        if not -0.01 * promise / norm <= rise <= 3:
            return True
    return False


def _without_outliers(problem: Problem, least: int) -> Iterator[Problem]:
    """Ever fewer of the points, leaving out those that stand apart from their neighbours and mislead least squares."""
    problem = problem.sample(512)
    n = problem.n
    for reach, dropped in (2, 1 + n // 10), (2 + n // 6, n // 3):
        if len(np.unique(problem.x, axis=0)) - dropped > least:
            windows = np.lib.stride_tricks.sliding_window_view(np.pad(problem.y, reach, "reflect"), 2 * reach + 1)
            gaps = problem.weigh(problem.y - np.median(windows, axis=1))
            nearest = abs(gaps).argsort(kind="stable")[: n - dropped]
            yield problem.take(np.sort(nearest))
