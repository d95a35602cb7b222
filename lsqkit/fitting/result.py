"""`Fit`: a solved model together with its data, and everything that can be asked of it."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from lsqkit.common import Array, Values, standardised
from lsqkit.models.base import Curve, Model
from lsqkit.points import Points
from lsqkit.solvers.linear import CRITERIA
from lsqkit.tables.table import Table

from . import calibration, equations, intervals, noise, quietly, resampling
from .intervals import Interval

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

FAITHFUL = 1e-9  # `equation` follows the curve to this share of its rise, so it can stand in for the fit
SMALL_COUNT = 3  # with smaller means than this, the deviance does not follow the χ² distribution


@dataclass(frozen=True, eq=False, repr=False)
class Fit:
    """A fitted curve, as `fit` returns it. Call it like a function. What is not defined for it is NaN."""

    points: Points
    model: Model
    criterion: str
    curve: Curve
    _intervals: dict[float, Any] = field(default_factory=dict, init=False)  # by level, once asked for

    @classmethod
    def of(cls, points: Points, model: Model, criterion: str = "squares", start: Values = {}) -> "Fit":
        """Fit points that are already checked."""
        return cls(points, model, criterion, noise.minimise(points, model, criterion, start))

    @cached_property
    def law(self) -> noise.Law:
        """How the noise depends on the curve."""
        return noise.law_of(self.points, self.model, self.criterion)

    @property
    def reweighted(self) -> bool:
        """Did the weights depend on the curve?"""
        return self.law is not noise.constant

    @cached_property
    @quietly
    def working(self) -> noise.Working:
        """The weighted least-squares problem that has this curve as its answer."""
        return self.law(self.points, self.model, self.curve)

    def __call__(self, x: Any) -> Any:
        """The curve at x."""
        at, shape = self.points.locate(x)
        values = self.evaluate(at)
        return values.reshape(shape) if shape else float(values[0])

    @quietly
    def evaluate(self, x: Array) -> Array:
        """The curve at x in the form of `Points.x`, unchecked."""
        return self.model.scale.back(self.curve.value(x))

    # The parameters

    @property
    def params(self) -> Values:
        """The value of each parameter, by name."""
        return _Values(self.curve.params)

    @property
    def stderr(self) -> Values:
        """The standard error of each parameter, by name."""
        return _Values({name: math.hypot(*row) for name, row in zip(self.params, self.error_factor.tolist())})

    @property
    @quietly
    def covariance(self) -> Array:
        """The covariance matrix of the parameters, in their order."""
        return self.error_factor @ self.error_factor.T

    def confint(self, level: float = 0.95) -> Mapping[str, tuple[float, float]]:
        """A confidence interval (low, high) for each parameter, by name. A nonlinear fit gets profile intervals."""
        critical = intervals.critical_value(self, level)
        if level not in self._intervals:
            self._intervals[level] = intervals.for_parameters(self, critical)
        return dict(self._intervals[level])

    def table(self) -> Table:
        """Each parameter's estimate, standard error and 95% interval."""
        low, high = np.reshape(list(self.confint().values()), (-1, 2)).T
        columns = list(self.params), list(self.params.values()), list(self.stderr.values()), low, high
        return Table(dict(zip(["parameter", "estimate", "stderr", "low", "high"], columns)))

    derive = intervals.derive

    @cached_property
    def equation(self) -> str | None:
        """The curve as Python in `x` and `np`, with enough digits to reproduce it; None if it has no formula."""
        return equations.shortest(self.curve.formulas, self.evaluate, self.points.x, FAITHFUL)

    @property
    @quietly
    def error_factor(self) -> Array:
        """A root of the covariance matrix. A parameter on a bound has no standard error, so its row is NaN."""
        if not self.params:
            return np.empty((0, 0))
        factor = self.curve.factor if self.curve.factor.size else np.zeros((len(self.params), 1))
        factor = factor * intervals.scatter(self)
        if self.curve.on_bound:
            factor[np.isin(self.model.parameters, self.curve.on_bound)] = np.nan
        return factor

    # How well it fits

    @cached_property
    def residuals(self) -> Array:
        """Observed minus fitted y, for each point that was used."""
        residuals = self.points.y - self.evaluate(self.points.x)
        residuals.flags.writeable = False
        return residuals

    @property
    @quietly
    def relative_errors(self) -> Array:
        """Residuals over observed y."""
        return np.where(self.points.y == 0, np.nan, self.residuals / self.points.y)

    @cached_property
    @quietly
    def objective(self) -> float:
        """What was minimised: Σr², Σ|r| or max|r|, with r on the fitted scale and over `sigma`; or the deviance."""
        if self.criterion in ("squares", "poisson") and self.curve.residual_norm is not None:
            return float(self.curve.residual_norm) ** 2
        return CRITERIA[self.criterion](standardised(self.working.residuals, self.working.sigma))

    @cached_property
    @quietly
    def sse(self) -> float:
        """The sum of squared residuals, in y itself."""
        plain = self.criterion == "squares" and self.points.sigma is None and self.model.scale.power == 1
        return self.objective if plain else CRITERIA["squares"](self.residuals)

    @property
    def dof(self) -> float:
        """Degrees of freedom: points minus parameters. For a smoothing spline it need not be whole."""
        return len(self.points.x) - self.curve.size

    @property
    def rmse(self) -> float:
        """√(SSE/n)."""
        return math.sqrt(self.sse / len(self.points.x))

    @property
    def residual_sd(self) -> float:
        """√(SSE/dof), the estimate of the scatter in y."""
        return math.sqrt(self.sse / self.dof) if self.dof > 0 else math.nan

    @property
    def r2(self) -> float:
        """1 − SSE/(the sum of squares about the mean). It is negative if the mean fits better than the curve."""
        return 1 - self.sse / _about_mean(self.points.y)

    @cached_property
    @quietly
    def f_statistic(self) -> float:
        """F against a constant, on the fitted scale: for linear least squares that can fit one, with no error bars."""
        x, y, sigma = self.model.on_scale(self.points)
        extra = self.curve.size - 1
        if intervals.knows_noise(self) or self.reweighted or intervals.why_none(self):
            return math.nan
        if extra < 1 or not self.model.spans_constant(x):
            return math.nan
        explained = max(_about_mean(y, sigma) - self.objective, 0)
        return float(np.divide(explained / extra, self.objective / self.dof))

    @property
    def p_value(self) -> float:
        """The p-value of F; or of χ² if the fit has error bars, and of the deviance if it is Poisson."""
        from scipy.special import chdtrc, fdtrc

        if not intervals.knows_noise(self):
            return float(fdtrc(self.curve.size - 1, self.dof, self.f_statistic))
        if self.dof <= 0 or intervals.why_none(self):
            return math.nan
        if self.criterion == "poisson" and self.working.fitted.min() < SMALL_COUNT:
            return math.nan
        return float(chdtrc(self.dof, self.objective))

    @property
    @quietly
    def aicc(self) -> float:
        """Akaike's criterion, corrected for small samples and comparable across scales of y. Lower is better."""
        if intervals.why_no_aicc(self):
            return math.nan
        if intervals.knows_noise(self):  # the objective is then −2 ln(likelihood), but for a constant
            return self.objective + 2 * self.curve.size
        n = len(self.points.y)
        k = self.curve.size + 1
        deviance = n * math.log(self.objective / n)
        if self.points.sigma is None:
            deviance -= 2 * np.log(self.model.scale.slope(self.points.y)).sum()  # back from the fitted scale to y
        else:
            deviance += 2 * np.log(self.points.sigma).sum()  # so that a common factor in the weights cancels
        return float(deviance + 2 * k + 2 * k * (k + 1) / (n - k - 1))

    # Using it

    def predict(self, x: Any, level: float = 0.95, sigma: Any = None) -> Interval:
        """The value at x, with the interval that should hold a new observation, whose error bar is `sigma`."""
        return intervals.predict(self, x, level, sigma, new=True)

    def band(self, x: Any, level: float = 0.95) -> Interval:
        """The value at x, with the interval that should hold the true curve."""
        return intervals.predict(self, x, level, None, new=False)

    inverse = calibration.inverse
    bootstrap = resampling.bootstrap

    def plot(self, ax: "Axes | None" = None) -> "Figure":
        """Draw the data, the curve and its band, with the residuals below; or, in a given `ax`, without them."""
        from lsqkit.showing.plots import plot_fit

        return plot_fit(self, ax)

    def __repr__(self) -> str:
        from lsqkit.showing.summary import as_text

        return as_text(self)

    def _repr_html_(self) -> str:
        from lsqkit.showing.summary import as_html

        return as_html(self)

    def __reduce__(self) -> tuple[Any, ...]:
        """A curve is made of closures, which cannot be pickled, so a copy is solved again from its own answer."""
        return Fit.of, (self.points, self.model, self.criterion, dict(self.params))


class _Values(dict[str, float]):
    """Numbers by name: a read-only copy, which prints as a plain dict."""

    def __missing__(self, name: str) -> float:
        raise KeyError(f"There is no parameter {name!r}. The parameters are: {', '.join(self) or 'none'}.")

    def __setitem__(self, name: str, value: float) -> None:
        raise TypeError("A fit cannot be changed. Take a copy with dict(...).")

    def __reduce__(self) -> tuple[Any, ...]:
        return dict, (dict(self),)


def _about_mean(y: Array, sigma: Array | None = None) -> float:
    """The sum of squares that a constant leaves."""
    if y.min() == y.max():
        return math.nan
    mean = np.average(y, weights=None if sigma is None else sigma**-2)
    return CRITERIA["squares"](standardised(y - mean, sigma))
