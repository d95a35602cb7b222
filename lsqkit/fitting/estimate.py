"""`Estimate`: a curve with the points that it was fitted to, and what follows from the two.

Intervals, diagnostics and resampling all work from this. `Fit` gathers them for the user.
"""

from dataclasses import dataclass
from functools import cached_property
from math import hypot, inf, nan, sqrt
from numbers import Real
from typing import Self

import numpy as np

from lsqkit.common import Array, FitError, ReadOnly, Values, largest, quietly, standardised
from lsqkit.models.base import OUT_OF_RANGE, Curve, Model
from lsqkit.points import Points
from lsqkit.solvers.linear import CRITERIA
from lsqkit.solvers.qr import in_blocks

from .noise import Law, Working, constant, law_of, minimise

EXACT = 1e-14  # residuals below this share of y are rounding error
NEARLY_EXACT = 1e-9  # below this share, rounding hides the profile, and the linear approximation is perfect anyway
NO_COUNT = 1e-6  # a mean count below this is 0, but for the solver's slack
PINNING = 0.01  # a point with more leverage than this holds the curve in place


@dataclass(frozen=True, eq=False)
class Estimate:
    points: Points
    model: Model
    criterion: str
    curve: Curve
    law: Law  # how the noise depends on the curve
    known_limits: dict  # what `confint` has found for each level, since a profile is slow

    @classmethod
    @quietly
    def of(cls, points: Points, model: Model, criterion: str = "squares", start: Values = {}) -> Self:
        """Fit points that are already checked."""
        curve = minimise(points, model, criterion, start)
        return cls(points, model, criterion, curve, law_of(points, model, criterion), {})

    @property
    def params(self) -> Values:
        """The value of each parameter, by name."""
        return _Values(self.curve.params)

    @quietly
    def evaluate(self, x: Array) -> Array:
        """The curve at x in the form of `Points.x`, unchecked."""
        return self.model.rung.back(self.curve.value(x))

    # The residuals

    @cached_property
    def residuals(self) -> Array:
        """Observed minus fitted y, for each point that was used."""
        residuals = self.points.y - self.evaluate(self.points.x)
        residuals.flags.writeable = False
        return residuals

    @cached_property
    def objective(self) -> float:
        """What was minimised: Σr², Σ|r| or max|r|, with r on the fitted scale and over `sigma`; or the deviance."""
        if self.criterion in ("squares", "poisson") and self.curve.residual_norm is not None:
            return float(self.curve.residual_norm) ** 2
        return CRITERIA[self.criterion](standardised(self.working.residuals, self.working.sigma))

    @cached_property
    @quietly
    def sse(self) -> float:
        """The sum of squared residuals, in y itself."""
        plain = self.criterion == "squares" and self.points.sigma is None and self.model.rung == 1
        return self.objective if plain else CRITERIA["squares"](self.residuals)

    @property
    def rmse(self) -> float:
        """√(SSE/n)."""
        return sqrt(self.sse / self.points.n)

    @property
    def dof(self) -> float:
        """Degrees of freedom: points minus parameters. For a smoothing spline it need not be whole."""
        return self.points.n - self.curve.size

    def is_exact(self, share: float = EXACT) -> bool:
        """Are the residuals only rounding error? Its digits differ from one computer to the next, so none are shown."""
        return self.rmse <= share * largest(self.points.y)

    # The noise

    @property
    def reweighted(self) -> bool:
        """Did the weights depend on the curve?"""
        return self.law is not constant

    @cached_property
    @quietly
    def working(self) -> Working:
        """The weighted least-squares problem that has this curve as its answer."""
        return self.law(self.points, self.model, self.curve)

    @property
    def knows_noise(self) -> bool:
        """Is the size of the noise known, rather than measured from the scatter?"""
        return self.points.has_error_bars or self.criterion == "poisson"

    @property
    def scatter(self) -> float:
        """The standard deviation of a residual as it was weighted. Error bars are trusted, so with them it is 1."""
        if self.why_no_errors:
            return nan
        return 1.0 if self.knows_noise else sqrt(self.objective / self.dof)

    def critical_value(self, level: float) -> float:
        """How many standard errors an interval reaches each way: Student's t, or the normal if the noise is known."""
        from scipy.special import stdtrit

        if not (isinstance(level, Real) and 0 < level < 1):
            raise FitError(f"level must lie between 0 and 1, such as 0.95, not {level!r}.")
        return float(stdtrit(inf if self.knows_noise else self.dof, (1 + level) / 2))

    # What can be said of the uncertainty

    @property
    def why_none(self) -> str:
        """Why the fit has no standard errors or intervals of any kind, or "" if it has some."""
        if not self.curve.params:
            return "the curve has no fixed set of parameters"
        if self.criterion in ("absolute", "minimax"):
            return "their formulas hold only for least squares"
        if self.dof <= 0 and not self.knows_noise:
            return "no points are left over to measure the scatter"
        return ""

    @cached_property
    def why_no_errors(self) -> str:
        """Why the fit has no standard errors, nor the intervals that are built on them, or "" if it has."""
        if self.criterion == "poisson":
            # A count whose mean is 0 has an unlimited weight, so the linear approximation would pin the curve there.
            empty = self.evaluate(self.points.x) < NO_COUNT
            if empty.any() and self.leverage(empty).max() > PINNING:
                return "the curve rests on a count of 0, where only the parameters' profile intervals hold"
        return self.why_none

    @property
    def is_profiled(self) -> bool:
        """Is the objective anything but a parabola in the parameters, and can its profile be traced?"""
        curved = self.curve.optimum or self.criterion == "poisson" or self.points.sigma_x is not None
        overflows = (OUT_OF_RANGE.format(name) in self.curve.warnings for name in self.params)
        if not curved or self.why_none or any(overflows):
            return False
        return not self.scatter <= NEARLY_EXACT * largest(standardised(self.points.y, self.points.sigma))

    # The linear approximation

    @property
    def stderr(self) -> Values:
        """The standard error of each parameter, by name."""
        scatter = self.scatter
        errors = {name: hypot(*row) * scatter for name, row in zip(self.curve.params, self.curve.factor.tolist())}
        return _Values(errors | dict.fromkeys(self.model.fixed, 0.0) | dict.fromkeys(self.curve.on_bound, nan))

    def moved(self, moves: Array) -> Array:
        """The parameters after each row of moves. One that was fitted as its logarithm moves in that."""
        best = self.curve.p
        logged = [name in self.curve.logged for name in self.params]
        return np.where(logged, best * np.exp(moves / best), best + moves)

    def variance(self, x: Array) -> Array:
        """The variance of the curve at x, on the fitted scale, if the scatter is 1."""
        return in_blocks(lambda x: (self.curve.modes(x) ** 2).sum(axis=0), x)

    @quietly
    def leverage(self, rows: Array | slice) -> Array:
        """The share that each of these points has in its own fitted value."""
        sigma = self.working.sigma
        return self.variance(self.points.x[rows]) / (1 if sigma is None else sigma[rows] ** 2)


class _Values(ReadOnly):
    """A number for each parameter, by name."""

    def __missing__(self, name: str) -> float:
        raise KeyError(f"There is no parameter {name!r}. The parameters are: {', '.join(self) or 'none'}.")
