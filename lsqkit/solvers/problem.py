"""A nonlinear least-squares problem: find the p that makes the residuals, (y − curve(x, p)) / sigma, least.

Parameters come as a table, with one row for each trial curve, so that NumPy can work out many curves in one call.
A single curve is a table of one row.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from lsqkit.common import EPSILON, Array, Pair, predictors_in, standardised

from .qr import BLOCK, blocks, householder, r_factor

LARGE = 2.0**60  # a step in a linear parameter that no other term can drown
ROUNDING = 1e-14  # a relative difference that a few operations could make by rounding alone
FAR = 0.05  # x is far from its origin if it spans less than this share of its size
ONE_CALL = 2048  # with fewer values than this, calling a function costs more than its arithmetic
Columns = Callable[..., list[Array]]  # (x, p) → the columns of a linear problem, and last a curve


class Problem(NamedTuple):
    """Points, and a family of curves to bring near them."""

    x: Array  # one value for each point, or one row of predictors
    y: Array
    sigma: Array | None
    curve: Callable[..., Array] = NotImplemented  # (x, p) → trials × points
    jacobian: Columns = NotImplemented  # the same for the derivative by each parameter, and last the curve
    linear: tuple[int, ...] = ()  # parameters that enter linearly, and are neither fixed nor bounded
    fixed: tuple[int, ...] = ()  # parameters that a descent must leave as they are
    bounds: Pair | None = None  # low < high for each parameter, with ±∞ for an open end
    jacobian_error: float = ROUNDING  # the relative error of the Jacobian
    errors: Array | float = ROUNDING  # the same for each of its columns
    rounding_error: float = 8 * EPSILON  # the relative error of the curve itself

    @property
    def n(self) -> int:
        return len(self.y)

    def take(self, rows: Array | slice) -> "Problem":
        return self._replace(
            x=self.x[rows],
            y=self.y[rows],
            sigma=None if self.sigma is None else self.sigma[rows],
        )

    def on(self, points: Any) -> "Problem":
        """The same family of curves, for the x, y and sigma of other points."""
        return self._replace(x=points.x, y=points.y, sigma=points.sigma)

    def holding(self, j: Any) -> "Problem":
        """The same problem, with one more parameter fixed."""
        linear = tuple(k for k in self.linear if k != j)
        return self._replace(fixed=(*self.fixed, j), linear=linear)

    def sample(self, size: int) -> "Problem":
        """About so many points by rising x, with the extremes. They are irregular, so that no wave hides among them."""
        if self.n <= size:
            return self
        columns = [*predictors_in(self.x), self.y]
        extremes = [
            (column == end).argmax()  # argmin would copy a read-only column
            for column in columns
            for end in (column.min(), column.max())
        ]
        rows = np.random.RandomState(0).randint(self.n, size=size)
        rows = np.union1d(rows, extremes)
        order = columns[0][rows].argsort(kind="stable")
        return self.take(rows[order])

    def relative_span(self) -> float:
        """The range of x over its size. Of several predictors, the least of those that vary."""
        low = self.x.min(axis=0)
        high = self.x.max(axis=0)
        spans = (high - low) / np.fmax(high, -low)
        return spans.min(where=low < high, initial=2)

    def far_from_origin(self) -> bool:
        return self.relative_span() < FAR

    def clip(self, p: Array) -> Array:
        """The nearest parameters within the bounds."""
        return p.clip(*self.bounds) if self.bounds else p

    def movable(self, size: int) -> Array:
        """Mark which of so many parameters a step may move. The linear ones are solved for instead."""
        held = self.linear + self.fixed
        return np.array([j not in held for j in range(size)])

    def weigh(self, values: Array) -> Array:
        return standardised(values, self.sigma)

    def residuals(self, p: Array) -> Array:
        return self.weigh(self.y - self.curve(self.x, p))

    def residual_norms(self, p: Array) -> Array:
        return np.linalg.norm(self.residuals(p), axis=1)

    def y_norm(self) -> Any:
        return np.linalg.norm(self.weigh(self.y))

    def curves(self, x: Array, tables: list[Array]) -> list[Array]:
        """The curves of several tables of parameters, in one call if that is quicker."""
        trials = len(tables[0])
        if trials * len(x) > ONE_CALL:
            return [self.curve(x, p) for p in tables]
        values = self.curve(x, np.concatenate(tables))
        return list(values.reshape(len(tables), trials, len(x)))

    def system(self, columns: Columns, p: Array) -> Array:
        """The weighted columns of a linear problem, with the last turned from a curve into its residuals."""
        *terms, curve = columns(self.x, p)
        residuals = self.y - curve
        return self.weigh(np.array([*terms, residuals]))

    def r_factors(self, columns: Columns, p: Array) -> Pair:
        """R of each trial's system, and the norm of its residuals: infinite where the curve is not finite."""
        if p.shape[1] < self.n <= BLOCK:
            r = householder(self.system(columns, p).transpose(1, 2, 0))  # by trial, point and column
        else:
            factors = []
            for trial in p[:, None]:
                pieces = (self.take(block).system(columns, trial)[:, 0] for block in blocks(self.n))
                factors.append(r_factor(pieces))
            r = np.array(factors)
        residual_norm = np.hypot.reduce(r[..., -1], axis=1)
        lost = ~np.isfinite(r.sum(axis=(1, 2)))
        r[lost] = 0
        residual_norm[lost] = np.inf
        return r, residual_norm


class Descent(NamedTuple):
    """Where a descent ended."""

    problem: Problem
    p: Array  # a table of one row
    residual_norm: float  # by the criterion: √Σr², Σ|r| or max|r|
    r: Array  # a square matrix whose columns have the same inner products as those of [Jacobian, residuals]
    arrived: bool  # false if it was still going downhill

    def value(self, x: Array) -> Array:
        return self.problem.curve(x, self.p)[0]
