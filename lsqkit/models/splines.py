"""Curves with no formula: the polynomial through every point, the natural cubic spline, and the smoothing spline.

Reference for the first: Higham (2004), The numerical stability of barycentric Lagrange interpolation, IMA Journal of
Numerical Analysis 24, 547–556. Lesson 07 teaches all three.
"""

import math
from collections.abc import Callable
from functools import partial
from numbers import Real

import numpy as np

from lsqkit import text
from lsqkit.common import EPSILON, Array, FitError, Map
from lsqkit.points import Points
from lsqkit.solvers.qr import in_blocks
from lsqkit.solvers.smoothing import best_penalty, extrapolate, smooth

from .base import Curve, Model, Task

MOST_POINTS = 500  # for the interpolant, whose work for each x grows with their number
VISIBLE = 1e-3  # rounding error of this share of the curve would show in a plot
WIDEST_BARS = 1e50  # beyond this ratio of error bars, the smoother's variances would overflow


class Interpolating(Model):
    """A curve through every point. It leaves no error, so error bars and the criterion make no difference."""

    def __init__(self, name: str, through: Callable[[Array, Array], Map], fewest: int):
        self.name = name
        self.through = through
        self.fewest = fewest

    def check(self, points: Points) -> None:
        self.need_distinct(points, self.fewest)
        points = points.in_order()
        clashes = np.flatnonzero((np.diff(points.x) == 0) & (np.diff(points.y) != 0))
        if len(clashes):
            i = int(clashes[0])
            raise FitError(
                f"The {self.name} cannot pass through every point: {points.x_name} = {points.show_x(points.x[i])} is "
                f"repeated, with {points.describe('y', i)} and {points.describe('y', i + 1)}. Average the repeats, or "
                "fit models.smoothing_spline(), which allows them."
            )

    def solve(self, task: Task) -> Curve:
        knots, first = np.unique(task.x, return_index=True)
        return Curve(self.through(knots, task.y[first]), {}, len(knots))


def _polynomial_through(knots: Array, y: Array) -> Map:
    """Lagrange's polynomial in the first barycentric form, which unlike the second is stable beyond the data too."""
    if len(knots) > MOST_POINTS:
        raise FitError(f"The interpolant takes at most {MOST_POINTS} distinct x, not {len(knots)}. Try models.spline.")
    middle = np.median(y)
    divisors, shifts = _products(knots[:, None] - knots)

    def shares(x: Array) -> Array:
        """What each point adds to the curve at each x: its y times Π(x − other knot) / Π(its knot − other knot)."""
        gaps = x[:, None] - knots
        products, exponents = _products(gaps)
        return np.ldexp(products[:, None] / divisors * (y - middle) / gaps, exponents[:, None] - shifts)

    def value(x: Array) -> Array:
        i = knots[:-1].searchsorted(x)
        return np.where(x == knots[i], y[i], middle + shares(x).sum(axis=1))

    between = shares((knots[1:] + knots[:-1]) / 2)
    rounding = EPSILON * abs(between).sum(axis=1).max(initial=0)
    size = abs(between.sum(axis=1)).max(initial=np.ptp(y))
    if not rounding <= VISIBLE * size < math.inf:
        raise FitError("The interpolant is so sensitive that rounding error would decide its shape. Try models.spline.")
    return lambda x: in_blocks(value, x)


def _products(factors: Array) -> tuple[Array, Array]:
    """Multiply along each row, leaving out zeros. The power of two is kept apart, so that nothing overflows."""
    fractions, exponents = np.frexp(np.where(factors == 0, 1, factors))
    fraction, exponent = np.frexp(fractions.prod(axis=1))
    return fraction, exponent + exponents.sum(axis=1)


def _spline_through(knots: Array, y: Array) -> Map:
    """Find the slopes that make the curvature continuous, and zero at both ends."""
    from scipy.linalg import solveh_banded

    stiffness = np.ptp(knots) / np.diff(knots)
    bands = np.array([np.append(0, stiffness), np.convolve(stiffness, [2, 2])])
    loads = np.convolve(np.diff(y) * stiffness * stiffness, [3, 3])
    if not np.isfinite(loads).all():
        raise FitError("Two x are too close for a spline to pass through both. Fit models.smoothing_spline().")
    return _cubics(knots, y, solveh_banded(bands, loads))


def _cubics(knots: Array, heights: Array, slopes: Array) -> Map:
    """Join the knots by cubics, and carry straight on beyond the ends. A slope is a rise over the whole span of x."""
    span = knots[-1] - knots[0]

    def value(x: Array) -> Array:
        inside = x.clip(knots[0], knots[-1])
        i = knots[1:-1].searchsorted(inside)
        gap = knots[i + 1] - knots[i]
        rise = heights[i + 1] - heights[i]
        t = (inside - knots[i]) / gap
        bend = (1 - t) * (slopes[i] * (gap / span) - rise) - t * (slopes[i + 1] * (gap / span) - rise)
        beyond = (x - inside) / span * np.where(x < inside, slopes[0], slopes[-1])
        return (1 - t) * heights[i] + t * heights[i + 1] + t * (1 - t) * bend + beyond

    return lambda x: in_blocks(value, x)


class Knots:
    """The points as the smoother takes them. Those that share an x count as their weighted mean."""

    def __init__(self, task: Task):
        x, y, sigma, *_ = task
        self.bar = 1.0 if sigma is None else sigma.min()
        self.height = 2.0 ** math.frexp(abs(y).max())[1]  # a power of two, so that dividing by it is exact
        self.x, self.group = np.unique(x, return_inverse=True)
        self.span = np.ptp(self.x)
        self.unit = self.span * (self.span / self.bar) ** 2  # the solver's penalty of 1, in the user's units
        weights = np.ones(len(x)) if sigma is None else (self.bar / sigma) ** 2
        self.weights = np.bincount(self.group, weights)
        self.shares = weights / self.weights[self.group]  # of each point in its mean
        self.means = np.bincount(self.group, self.shares * y) / self.height

    @property
    def scaled(self) -> tuple[Array, Array, Array]:
        return np.diff(self.x) / self.span, self.means, self.weights

    def solver_penalty(self, penalty: float) -> float:
        return penalty / self.unit if penalty else 0


@np.errstate(all="ignore")
def _leave_one_out(task: Task, penalty: float) -> Array:
    """Each point's residual over 1 − leverage. The smoother gives both without cancelling, even as they near 0."""
    knots = Knots(task)
    residuals, _, slack = smooth(*knots.scaled, knots.solver_penalty(penalty))[:, knots.group]
    from_mean = task.y - knots.means[knots.group] * knots.height
    return (from_mean + residuals * knots.height) / (1 - knots.shares + knots.shares * slack)


class NaturalCubic(Model):
    """A natural cubic spline, straight beyond its ends."""

    @np.errstate(all="ignore")
    def forecasts(self, curve: Curve, task: Task, ends: Array, at: Array) -> Array:
        """The value at each `at` of the fit to the first `ends` points, with the penalty that `curve` has."""
        knots = Knots(task)
        heights, slopes = extrapolate(*knots.scaled, knots.solver_penalty(curve.penalty))
        following = knots.group[ends]
        beyond = (at - task.x[ends]) / knots.span
        return knots.height * (heights[following] + slopes[following] * beyond)


class Spline(Interpolating, NaturalCubic):
    def solve(self, task: Task) -> Curve:
        curve = super().solve(task)
        return curve._replace(leave_one_out=partial(_leave_one_out, Task(task.x, task.y), 0))


class SmoothingSpline(NaturalCubic):
    def __init__(self, penalty: float | None):
        self.name = "smoothing_spline()" if penalty is None else f"smoothing_spline({penalty:g})"
        self.penalty = penalty

    def check(self, points: Points) -> None:
        self.need_distinct(points, 2 if self.penalty is not None else 4)  # with 3, every penalty scores the same

    def solve(self, task: Task) -> Curve:
        sigma = task.sigma
        if task.criterion != "squares":
            raise FitError(f"A smoothing spline minimises squared errors. Leave out criterion={task.criterion!r}.")
        if sigma is not None and sigma.max() > WIDEST_BARS * sigma.min():
            raise FitError("The error bars differ by a factor of over 1e50. Leave out the points with the largest.")
        knots = Knots(task)
        if self.penalty is None:
            scaled_penalty = best_penalty(*knots.scaled)
            penalty = scaled_penalty * knots.unit
            note = f"Generalised cross-validation chose penalty = {text.number(penalty, 3)}. "
        else:
            penalty = self.penalty
            scaled_penalty = knots.solver_penalty(penalty)
            note = ""
        residuals, slopes, slack = smooth(*knots.scaled, scaled_penalty)
        size = float(len(slack) - slack.sum())
        places = knots.x
        variances = (1 - slack) / knots.weights * knots.bar**2
        return Curve(
            value=_cubics(places, (knots.means - residuals) * knots.height, slopes * knots.height),
            params={},
            size=size,
            leverage=lambda x: variances[places.searchsorted(x)],
            leave_one_out=partial(_leave_one_out, task, penalty),
            penalty=penalty,
            notes=(f"{note}The curve is as flexible as one with {text.number(size, 3)} parameters.",),
        )


def smoothing_spline(penalty: float | None = None) -> Model:
    """The curve g that minimises Σ((y − g) / sigma)² + penalty·∫g″² dx. It is straight beyond its ends.

    A penalty of 0 interpolates, and a huge one gives the least-squares line. With none given, it is chosen by
    generalised cross-validation over the distinct x; points that share an x count as their weighted mean.
    """
    if isinstance(penalty, bool) or not (penalty is None or (isinstance(penalty, Real) and 0 <= penalty < math.inf)):
        raise FitError(f"A penalty is a finite number, 0 or more, not {penalty!r}. Leave it out to have it chosen.")
    return SmoothingSpline(None if penalty is None else float(penalty))


interpolant = Interpolating("interpolant", _polynomial_through, fewest=1)
spline = Spline("spline", _spline_through, fewest=2)
