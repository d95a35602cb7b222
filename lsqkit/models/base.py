"""What every model is, and what it hands back."""

from collections.abc import Callable, Mapping
from itertools import compress
from typing import NamedTuple

import numpy as np

from lsqkit.common import Array, FitError, Map, Names, Values, largest
from lsqkit.points import LARGEST, Points
from lsqkit.solvers.problem import Descent

from .rungs import Rung

# Sorting makes the answer the same to the last bit in any row order. With more points than this, a least-squares fit
# has a single optimum, and sorting would cost more than solving.
SORTED_UP_TO = 10_000
COMPLEX_STEP = 1e-20  # its square is far below rounding error
SMALLEST = 1e-300  # a number below this has begun to underflow
OUT_OF_RANGE = (
    "The curve is right, but {} is too large or too small for a float, because x = 0 lies so far from the data. "
    "Count x from a nearer origin."
)
OPEN = -np.inf, np.inf
Bounds = Mapping[str, tuple[float, float]]  # an open end is infinite


class Curve(NamedTuple):
    """A solved model, on the scale of y that was fitted. Its functions take x in the form of `Points.x`.

    Uncertainty is described by k independent errors, each of variance 1 when the points' errors have variance 1.
    `factor` says how far each moves each parameter, and `modes` how far each moves the curve. Both describe least
    squares; `Fit` ignores them under other criteria.
    """

    value: Map
    params: dict[str, float]
    size: float  # the degrees of freedom that the curve uses up
    formulas: Callable = list  # writes it in x and np, on demand: the plainest first, the most accurate last
    factor: Array = np.empty((0, 0))  # parameters × k; a row of NaN for a parameter that the data leave open
    modes: Map = lambda x: np.empty((0, len(x)))  # k × len(x)
    residual_norm: float | None = None  # under least squares, √Σ(r/sigma)², if the solver has it to hand
    left_out: Array | None = None  # each point's residual from the fit to the others, if known
    penalty: float = 0  # on the curvature of a spline
    optimum: Descent | None = None  # for a curve that was searched for
    logged: Names = ()  # parameters whose logarithm is what was really fitted
    on_bound: Names = ()  # parameters that ended on one of their bounds
    notes: Names = ()  # for the summary
    warnings: Names = ()  # for the summary, and issued by `fit` as `FitWarning`s

    @property
    def p(self) -> Array:
        """The parameters in their order."""
        return np.array([*self.params.values()])


class Task(NamedTuple):
    """What a model is asked to solve. y and sigma are on its scale."""

    x: Array
    y: Array
    sigma: Array | None = None
    criterion: str = "squares"
    start: Values = {}
    near: Curve | None = None  # the answer for much the same points, which can save a search


class Model:
    """A family of curves. It knows its parameters, what data it can take, and how to find its best member."""

    name: str
    parameters: Names = ()
    rung = Rung(1)  # the scale of y on which residuals are measured
    linear = False  # is the curve, on that scale, a sum of fixed terms, with no bounds on their coefficients?
    spare = 0  # the distinct x that it needs beyond one for each free parameter
    fixed: Values = {}
    bounds: Bounds = {}

    def fit(self, points: Points, criterion: str, start: Values = {}, near: Curve | None = None) -> Curve:
        """Check the points and solve."""
        self.check(points)
        if points.n <= SORTED_UP_TO or criterion != "squares":
            points = points.take(points.order())
        x, y, sigma = self.on_scale(points)
        if sigma is not None and not max(largest(y), 1) / LARGEST < sigma.min() < LARGEST:
            raise FitError("The error bars are too small or too large to compute with. Check their unit, and y's.")
        return self.solve(Task(x, y, sigma, criterion, start, near))

    def on_scale(self, points: Points) -> tuple:
        """x, with y and its error bars carried to the scale that is fitted."""
        sigma = points.sigma
        if sigma is not None and self.rung != 1:
            sigma = sigma * self.rung.slope(points.y)
        return points.x, self.rung.forward(points.y), sigma

    def check(self, points: Points) -> None:
        """Raise a `FitError` unless the model can be fitted to these points."""
        self.need_distinct(points, self.spare)

    def need_distinct(self, points: Points, spare: int) -> None:
        needed = len(self.parameters) - len(self.fixed) + spare
        found = points.distinct(needed)
        if found < needed:
            what = "points, one for each parameter" if points.several else f"distinct values of {points.x_name}"
            raise FitError(
                f"The model {self.name} needs at least {needed} {what}, and the data have {found}. "
                "Add points, or choose a simpler model."
            )

    def spans_constant(self, x: Array) -> bool:
        """Is the curve a sum of terms that can add up to a constant at these x?"""
        return self.linear and not self.fixed

    def solve(self, task: Task) -> Curve:
        """Find the best curve. NumPy's warnings are off."""
        raise NotImplementedError

    def forecasts(self, curve: Curve, task: Task, ends: Array, at: Array) -> Array:
        """What the fit to the first `ends[i]` points gives at `at[i]`, where `curve` is the fit to the first `ends[0]`.

        This is recursive least squares: exact for a linear model, and otherwise one Gauss–Newton step from `curve`.
        """
        new = slice(ends[0], ends[-1])
        x = task.x[new]
        system = np.vstack([curve.modes(x), task.y[new] - curve.value(x)])
        if task.sigma is not None:
            system /= task.sigma[new]
        # The first points make the modes orthonormal, and each new point adds its share to the normal equations.
        shares = np.einsum("in,jn->nij", system[:-1], system)
        sums = shares.cumsum(axis=0)[ends[1:] - ends[0] - 1]
        moves = np.linalg.solve(sums[..., :-1] + np.eye(len(system) - 1), sums[..., -1:])
        return curve.value(at) + np.append(0, np.vecdot(moves[..., 0], curve.modes(at[1:]).T))

    def __repr__(self) -> str:
        return self.name


def require(allowed: Array, points: Points, axis: str, action: str, remedy: str) -> None:
    """Refuse the first point whose "x" or "y" is not allowed, in the form "Cannot <action> y = 0 (point 4)"."""
    if not allowed.all():
        raise FitError(f"Cannot {action} {points.describe(axis, allowed.argmin())}. {remedy}")


def converted(curve: Curve, convert: Callable) -> Curve:
    """The same curve in the parameters that `convert` makes of its own. One that a float cannot hold has no stderr."""
    p = curve.p
    steps = np.imag(convert(*(p + 1j * COMPLEX_STEP * np.eye(len(p))).T))  # g(p + ih) = g(p) + ih·g′(p)
    sizes = abs(steps).sum(axis=1)
    lost = (sizes < SMALLEST) | ~np.isfinite(sizes)
    factor = steps / COMPLEX_STEP @ curve.factor
    factor[lost] = np.nan
    warnings = map(OUT_OF_RANGE.format, compress(curve.params, lost))
    params = dict(zip(curve.params, map(float, convert(*p))))
    return curve._replace(params=params, factor=factor, warnings=(*curve.warnings, *warnings))


def shifted(centre: float, x: str = "x") -> str:
    """x − centre, as Python."""
    return f"({x} - {centre})" if centre else x
