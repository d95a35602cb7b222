"""What all curves that must be searched for have in common: judging where a descent ended, and its uncertainty.

Near the minimum the curve is almost linear in its parameters, so their covariance is (JᵀJ)⁻¹ for the Jacobian J.

Reference: Bates and Watts, Nonlinear Regression Analysis and Its Applications, chapter 2. Lesson 05 teaches it.
"""

import math
from abc import abstractmethod
from collections.abc import Iterator
from typing import Any

import numpy as np

from lsqkit import text
from lsqkit.common import Array, FitError, Values
from lsqkit.solvers.jacobian import USABLE
from lsqkit.solvers.levenberg_marquardt import ROUGHLY, TOLERANCE
from lsqkit.solvers.multistart.residuals import negligible
from lsqkit.solvers.problem import Descent, Optimum, Problem
from lsqkit.solvers.variable_projection import project

from .base import Curve, Model, Task

CLEAR = 10  # a singular value must be so many times the Jacobian's error to count towards its rank
TAKES_PART = 1e-4  # a parameter with a smaller share in an undetermined direction is there only by rounding


def resolve(r: Array, errors: Array) -> tuple[Array, Array]:
    """Return a root of the covariance, with a column for each direction that stands clear of the Jacobian's errors.

    Also mark the parameters that take part in any other direction: the data leave those undetermined.
    """
    lengths = np.hypot.reduce(r[:, :-1], axis=0)
    noise = np.where((lengths > 0) & (errors < USABLE), lengths * errors, np.inf)
    _, s, v = np.linalg.svd(r[:, :-1] / noise)
    clear = s > CLEAR
    root = v[clear].T / s[clear] / noise[:, None]
    null = np.abs(v[~clear])
    share = null / np.fmin(errors, 1)  # as for columns of equal length
    takes_part = share > TAKES_PART * share.max(axis=1, keepdims=True)
    beyond_error = null > CLEAR / s[clear].min(initial=1e9)
    return root, (takes_part & beyond_error).any(axis=0) | (noise == np.inf)


class Nonlinear(Model):
    """A subclass says how to pose the problem, where to set out from, and how to report the answer."""

    @abstractmethod
    def search(self, x: Array, y: Array, weights: Array | None, start: Values) -> tuple[Problem, Array]:
        """Pose the problem, and find parameters near its least-squares optimum. A second row is an equal answer."""

    @abstractmethod
    def polish(self, problem: Problem, p: Array, criterion: str) -> tuple[Optimum, Descent]:
        """Descend to the minimum, on all the points."""

    def resume(self, near: Optimum, problem: Problem, criterion: str) -> tuple[Optimum, Descent]:
        """Descend from the optimum for much the same points."""
        return self.polish(problem, near.p, criterion)

    def usual_rank(self, found: Optimum) -> int:
        """How many parameters these data should determine. A curve with fewer has run off to a limit."""
        return len(self.parameters) if found.problem.y.any() else 1  # a height of 0 leaves the shape open

    def why_no_minimum(self, found: Optimum) -> str:
        return (
            "the fit keeps improving as a parameter runs off towards a limit, so these data do not show the whole "
            "shape. Choose a simpler model, or add points where the curve bends or levels off."
        )

    def report(self, curve: Curve, frame: Any, *p: float) -> Curve:
        """Turn a curve in the problem's parameters into one in the user's."""
        return curve

    def solve(self, task: Task) -> Curve:
        x, y, sigma, criterion, start, near = task
        weights = None if sigma is None else 1 / sigma
        if near and near.optimum:
            problem = near.optimum.problem._replace(x=x, y=y, weights=weights)
            curve = self._curve(*self.resume(near.optimum, problem, criterion), criterion)
            if curve and curve.size == near.size:
                return curve
            start = near.params
        problem, p = self.search(x, y, weights, start)
        ends = [self.polish(problem, p[:1], criterion)]
        if criterion == "absolute":
            for part in _without_outliers(problem, len(self.parameters)):
                posed, other = self.search(part.x, part.y, part.weights, start)
                ends.append(self.polish(posed._replace(x=x, y=y, weights=weights), other[:1], criterion))
        ends.sort(key=lambda pair: pair[1].residual_norm)
        for found, end in ends:
            curve = self._curve(found, end, criterion)
            if not curve:
                continue
            if curve.size == len(self.parameters) - len(self.fixed):
                notes = self._equal_answer(problem, p[1:], criterion, end) if len(p) > 1 else ()
                return curve._replace(notes=(*curve.notes, *notes))
            if curve.on_bound or curve.size >= self.usual_rank(found):
                return curve
        raise FitError(f"The search found no best fit for the model {self.name}: {self.why_no_minimum(ends[0][0])}")

    def _curve(self, found: Optimum, end: Descent, criterion: str) -> Curve | None:
        """The curve at the end of a descent, unless that is no minimum."""
        problem = found.problem
        p = found.p[0]
        fixed = np.isin(range(len(p)), problem.fixed)
        low, high = problem.bounds or (-np.inf, np.inf)
        on_bound = ((p == low) | (p == high)) & ~fixed
        held = fixed | on_bound
        root, undetermined = resolve(end.r, np.where(held, 1, found.errors))
        undetermined &= ~held
        if not end.arrived or (criterion == "squares" and _stranded(found, end, root)):
            return None
        curve = Curve(
            value=found,
            optimum=found,
            params=dict(zip(self.parameters, p.tolist())),
            size=root.shape[1] + int(on_bound.sum()),
            factor=root,
            modes=lambda x: root[~held].T @ np.array(problem.jacobian(x, found.p)[:-1])[~held, 0],
            residual_norm=float(end.residual_norm) if criterion == "squares" else None,
            on_bound=self._named(on_bound),
        )
        curve = self.report(curve, problem.curve, *p.tolist())
        if not undetermined.any():
            return curve
        assert curve.factor is not None
        warning = (
            f"The data cannot determine {text.listing(self._named(undetermined))}: other values give the same curve, "
            "so there is no standard error. Remove a parameter from the model, or hold it with fixed=."
        )
        factor = curve.factor.copy() if root.size else np.zeros((len(p), 1))
        factor[undetermined] = np.nan
        return curve._replace(factor=factor, warnings=(*curve.warnings, warning))

    def _named(self, marks: Array) -> tuple[str, ...]:
        return tuple(name for name, marked in zip(self.parameters, marks) if marked)

    def _equal_answer(self, problem: Problem, p: Array, criterion: str, end: Descent) -> Iterator[str]:
        """Tell of the answer near p, if it fits as well as the one at `end`, and differs from it."""
        _, other = self.polish(problem, p, criterion)
        differs = ~np.isclose(other.p[0], end.p[0], ROUGHLY, 0)
        changes = [f"{name} = {text.number(v)}" for name, v in zip(self._named(differs), other.p[0, differs])]
        if changes and other.residual_norm < end.residual_norm * (1 + ROUGHLY) + negligible(problem):
            yield f"An equally good fit has {text.listing(changes, 50)}. The data cannot choose; start= or bounds= can."


def _stranded(found: Optimum, end: Descent, root: Array) -> bool:
    """Did the descent stall short of a minimum, on its way to infinity or at the edge of the function's domain?

    At a smooth minimum the Jacobian promises no gain. At a corner of the residual norm it may, but then a step of any
    length makes the fit worse, and by no more than the curve was meant to move.
    """
    problem = found.problem
    norm = end.residual_norm
    moves = (end.r[:, :-1] @ root).T @ end.r[:, -1]
    promise = math.hypot(*moves)
    if promise <= ROUGHLY * norm:
        return False
    size = np.linalg.norm(problem.weigh(problem.y))
    step = root @ moves
    settled = np.abs(end.r[:, :-1] * step).max() <= ROUGHLY * size  # or it moves parameters far, and they cancel
    if promise <= (TOLERANCE * settled + 10 * problem.rounding_error) * size:
        return False
    shares = np.array([1, 1e-3])  # the whole step, and a short one
    stepped = project(problem, found.p + np.outer(shares, step))[1]
    rises = (stepped - norm) / (shares * promise)
    return not ((-0.01 * promise / norm <= rises) & (rises <= 3)).all()


def _without_outliers(problem: Problem, least: int) -> Iterator[Problem]:
    """Ever fewer of the points, leaving out those that stand apart from their neighbours and mislead least squares."""
    problem = problem.sample(512)
    n = len(problem.y)
    for reach, dropped in ((2, 1 + n // 10), (2 + n // 6, n // 3)):
        if len(np.unique(problem.x, axis=0)) - dropped > least:
            windows = np.lib.stride_tricks.sliding_window_view(np.pad(problem.y, reach, "reflect"), 2 * reach + 1)
            gaps = np.abs(problem.weigh(problem.y - np.median(windows, axis=1)))
            nearest = gaps.argsort(kind="stable")[: n - dropped]
            yield problem.take(np.sort(nearest))
