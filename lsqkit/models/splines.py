"""Curves with no formula: the polynomial through every point, the natural cubic spline, and the smoothing spline.

Reference for the first: Higham (2004), The numerical stability of barycentric Lagrange interpolation, IMA Journal of
Numerical Analysis 24, 547–556. Lesson 07 teaches all three.
"""

from dataclasses import dataclass
from functools import partial
from math import frexp, inf
from numbers import Real

import numpy as np

from lsqkit.common import EPSILON, Array, FitError, Map, Pair, largest
from lsqkit.points import Points
from lsqkit.solvers.qr import in_blocks
from lsqkit.solvers.smoothing import Smoother
from lsqkit.text import number

from .base import Curve, Model, Task

MOST_POINTS = 500  # for the interpolant, whose work for each x grows with their number
VISIBLE = 1e-3  # rounding error of this share of the curve would show in a plot
WIDEST_BARS = 1e50  # beyond this ratio of error bars, the smoother's variances would overflow


class Interpolant(Model):
    """The polynomial through every point. It leaves no error, so error bars and the criterion make no difference."""

    name = "interpolant"
    spare = 1

    def check(self, points: Points) -> None:
        super().check(points)
        points = points.in_order()
        for i in np.flatnonzero((np.diff(points.x) == 0) & (np.diff(points.y) != 0)):
            raise FitError(
                f"The {self.name} cannot pass through every point: {points.show(points.x[i])} is "
                f"repeated, with {points.describe('y', i)} and {points.describe('y', i + 1)}. Average the repeats, or "
                "fit models.smoothing_spline(), which allows them."
            )

    def solve(self, task: Task) -> Curve:
        """Lagrange's polynomial in the first barycentric form, which unlike the second is stable beyond the data."""
        knots, first = np.unique(task.x, return_index=True)
        if len(knots) > MOST_POINTS:
            raise FitError(
                f"The interpolant takes at most {MOST_POINTS} distinct x, not {len(knots)}. Try models.spline."
            )
        y = task.y[first]
        middle = np.median(y)
        divisors, shifts = _products(knots[:, None] - knots)

        def shares(x: Array) -> Array:
            """What each point adds at each x: its y times Π(x − other knot) / Π(its knot − other knot)."""
            gaps = x[:, None] - knots
            products, exponents = _products(gaps)
            return np.ldexp(products[:, None] / divisors * (y - middle) / gaps, exponents[:, None] - shifts)

        def value(x: Array) -> Array:
            i = knots[:-1].searchsorted(x)
            return np.where(x == knots[i], y[i], middle + shares(x).sum(axis=1))

        between = shares((knots[1:] + knots[:-1]) / 2)
        rounding = EPSILON * abs(between).sum(axis=1).max(initial=0)
        size = abs(between.sum(axis=1)).max(initial=np.ptp(y))
        if not rounding <= VISIBLE * size < inf:
            raise FitError(
                "The interpolant is so sensitive that rounding error would decide its shape. Try models.spline."
            )
        return Curve(partial(in_blocks, value), {}, len(knots))


def _products(factors: Array) -> Pair:
    """Multiply along each row, leaving out zeros. The power of two is kept apart, so that nothing overflows."""
    fractions, exponents = np.frexp(np.where(factors == 0, 1, factors))
    fraction, exponent = np.frexp(fractions.prod(axis=1))
    return fraction, exponent + exponents.sum(axis=1)


def _cubics(knots: Array, heights: Array, slopes: Array) -> Map:
    """Join the knots by cubics, and carry straight on beyond the ends. A slope is a rise over the whole span of x."""
    span = np.ptp(knots)

    def value(x: Array) -> Array:
        inside = x.clip(knots[0], knots[-1])
        i = knots[1:-1].searchsorted(inside)
        ends = np.array([i, i + 1])
        left, right = knots[ends]
        first, last = heights[ends]
        t = (inside - left) / (right - left)
        leaving, arriving = slopes[ends] * ((right - left) / span) - (last - first)  # beside the chord's own slope
        bend = (1 - t) * leaving - t * arriving
        beyond = (x - inside) / span * np.where(x < inside, slopes[0], slopes[-1])
        return (1 - t) * first + t * last + t * (1 - t) * bend + beyond

    return partial(in_blocks, value)


class Knots:
    """The points as the smoother takes them. Those that share an x count as their weighted mean."""

    def __init__(self, task: Task):
        sigma = np.ones_like(task.x) if task.sigma is None else task.sigma
        least = sigma.min()
        if sigma.max() > WIDEST_BARS * least:
            raise FitError("The error bars differ by a factor of over 1e50. Leave out the points with the largest.")
        weights = (least / sigma) ** 2
        self.x, self.group = np.unique(task.x, return_inverse=True)
        self.span = np.ptp(self.x)
        self.unit = self.span * (self.span / least) ** 2  # the smoother's penalty of 1, in the user's units
        totals = np.bincount(self.group, weights)
        self.shares = weights / totals[self.group]  # of each point in its mean
        self.means = np.bincount(self.group, self.shares * task.y)
        self.height = 2.0 ** frexp(largest(task.y))[1]  # a power of two, so that dividing by it is exact
        self.smoother = Smoother(np.diff(self.x) / self.span, self.means / self.height, totals)


@dataclass(eq=False, repr=False)
class SmoothingSpline(Model):
    """With a penalty of None, it chooses one."""

    name: str
    penalty: float | None
    spare: int = 2

    def solve(self, task: Task) -> Curve:
        if task.criterion != "squares":
            raise FitError(f"A smoothing spline minimises squared errors. Leave out criterion={task.criterion!r}.")
        knots = Knots(task)
        scaled = knots.smoother.best_penalty() if self.penalty is None else self.penalty / knots.unit
        penalty = scaled * knots.unit
        residuals, slopes, slack = knots.smoother.smooth(scaled)
        residuals *= knots.height
        size = float(len(slack) - slack.sum())

        # `left_out` is residual / (1 − leverage). The smoother gives both without cancelling, even as they near 0.
        misses = task.y - knots.means[knots.group] + residuals[knots.group]
        note = f"Generalised cross-validation chose penalty = {number(penalty, 3)}. " if self.penalty is None else ""
        return Curve(
            value=_cubics(knots.x, knots.means - residuals * (scaled > 0), slopes * knots.height),
            params={},
            size=size,
            left_out=misses / (1 - knots.shares + knots.shares * slack[knots.group]),
            penalty=penalty,
            notes=(f"{note}The curve is as flexible as one with {number(size, 3)} parameters.",),
        )

    def forecasts(self, curve: Curve, task: Task, ends: Array, at: Array) -> Array:
        """The value at each `at` of the fit to the first `ends` points, with the penalty that `curve` has."""
        knots = Knots(task)
        heights, slopes = knots.smoother.extrapolate(curve.penalty / knots.unit)[:, knots.group[ends]]
        return knots.height * (heights + slopes * (at - task.x[ends]) / knots.span)


class Spline(Interpolant, SmoothingSpline):
    """With no penalty, the smoothing spline passes through every point."""

    def solve(self, task: Task) -> Curve:
        return SmoothingSpline.solve(self, Task(task.x, task.y))._replace(notes=())


def smoothing_spline(penalty: float | None = None) -> Model:
    """The curve g that minimises Σ((y − g) / sigma)² + penalty·∫g″² dx. It is straight beyond its ends.

    A penalty of 0 interpolates, and a huge one gives the least-squares line. With none given, it is chosen by
    generalised cross-validation over the distinct x; points that share an x count as their weighted mean.
    """
    if penalty is None:
        return SmoothingSpline("smoothing_spline()", None, spare=4)  # with 3 distinct x, every penalty scores the same
    if isinstance(penalty, bool) or not (isinstance(penalty, Real) and 0 <= penalty < inf):
        raise FitError(f"A penalty is a finite number, 0 or more, not {penalty!r}. Leave it out to have it chosen.")
    return SmoothingSpline(f"smoothing_spline({float(penalty):g})", float(penalty))


interpolant = Interpolant()
spline = Spline("spline", 0)
