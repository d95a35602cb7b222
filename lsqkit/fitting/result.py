"""`Fit`: an `Estimate` with everything that a user can ask of it."""

from dataclasses import dataclass
from functools import cached_property
from math import nan
from typing import Any

import numpy as np

from lsqkit.common import Array, quietly, standardised
from lsqkit.tables.table import Shown, Table
from lsqkit.text import rounded, rounded_limit

from . import calibration, equations, intervals, profile, resampling
from .estimate import Estimate

SMALL_COUNT = 3  # with smaller means than this, the deviance does not follow the χ² distribution


class Parameters(Table):
    """The parameters differ in size, so each row is rounded by its own standard error."""

    @quietly
    def _shown(self) -> Shown:
        rows = [list(self)]
        for name, value, error, *ends in zip(*self.values()):
            shown = [rounded_limit(value, value, error), rounded(error, error)]
            rows.append([name, *shown, *(rounded_limit(end, value, error) for end in ends)])
        return rows, []


@dataclass(frozen=True, eq=False)
class Fit(Estimate):
    """A fitted curve, as `fit` returns it. Call it like a function. What is not defined for it is NaN."""

    def __call__(self, x: Any) -> Any:
        """The curve at x."""
        at, shape = self.points.locate(x)
        values = self.evaluate(at)
        return values.reshape(shape) if shape else values.item()

    # The parameters

    @property
    @quietly
    def covariance(self) -> Array:
        """The covariance matrix of the parameters, in their order."""
        errors = list(self.stderr.values())
        products = np.outer(errors, errors)  # NaN where an error is not defined, and 0 where it is fixed
        root = self.curve.factor * self.scatter
        return np.where(products > 0, root @ root.T, products)

    confint = profile.confint

    def table(self) -> Table:
        """Each parameter's estimate, standard error and 95% interval."""
        low, high = np.reshape([*self.confint().values()], (-1, 2)).T
        return Parameters(
            {
                "parameter": [*self.params],
                "estimate": self.curve.p,
                "stderr": [*self.stderr.values()],
                "low": low,
                "high": high,
            }
        )

    equation = cached_property(equations.shortest)

    # How well it fits

    @property
    @quietly
    def relative_errors(self) -> Array:
        """Residuals over observed y."""
        return np.where(self.points.y, self.residuals / self.points.y, nan)

    @property
    def residual_sd(self) -> float:
        """√(SSE/dof), the estimate of the scatter in y."""
        return (self.sse / self.dof) ** 0.5 if self.dof > 0 else nan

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
        if self.knows_noise or self.reweighted or self.why_none or extra < 1 or not self.model.spans_constant(x):
            return nan
        explained = max(_about_mean(y, sigma) - self.objective, 0)
        return float(np.divide(explained / extra, self.objective / self.dof))

    @property
    def p_value(self) -> float:
        """The p-value of F; or of χ² if the fit has error bars, and of the deviance if it is Poisson."""
        from scipy.special import chdtrc, fdtrc

        if not self.knows_noise:
            return float(fdtrc(self.curve.size - 1, self.dof, self.f_statistic))
        if self.dof <= 0 or self.why_none or (self.criterion == "poisson" and self.working.fitted.min() < SMALL_COUNT):
            return nan
        return float(chdtrc(self.dof, self.objective))

    @property
    def why_no_aicc(self) -> str:
        """Why the fit has no AICc, or "" if it has one."""
        if self.why_none:
            return self.why_none
        if self.is_exact():
            return "the curve passes through every point"
        if self.dof <= 2 and not self.knows_noise:
            return "it needs three more points than parameters"
        if self.model.rung != 1 and not self.points.y.all():
            return "y = 0 lies at the very end of this rung"
        return ""

    @property
    @quietly
    def aicc(self) -> float:
        """Akaike's criterion, corrected for small samples and comparable across scales of y. Lower is better."""
        if self.why_no_aicc:
            return nan
        if self.knows_noise:  # the objective is then −2 ln(likelihood), but for a constant
            return self.objective + 2 * self.curve.size
        points = self.points
        n = points.n
        k = self.curve.size + 1
        # Each point's noise in y, over the scatter. With it, the scale and any common factor in the weights cancel.
        spread = 1 / self.model.rung.slope(points.y) if points.sigma is None else points.sigma
        deviance = n * np.log(self.objective / n) + 2 * np.log(spread).sum()
        return float(deviance + 2 * k * n / (n - k - 1))

    # Using it

    derive = intervals.derive
    predict = intervals.predict
    band = intervals.band
    inverse = calibration.inverse
    bootstrap = resampling.bootstrap

    def plot(self, ax: Any = None) -> Any:
        """A Matplotlib figure of the data, curve and band, above the residuals; or, in a given `ax`, without them."""
        from lsqkit.showing.plots import plot_fit

        return plot_fit(self, ax)

    def __repr__(self) -> str:
        from lsqkit.showing.summary import as_text

        return as_text(self)

    def _repr_html_(self) -> str:
        from lsqkit.showing.summary import as_html

        return as_html(self)

    def __reduce__(self) -> tuple:
        """A curve is made of closures, which cannot be pickled, so a copy is solved again from its own answer."""
        return Fit.of, (self.points, self.model, self.criterion, self.curve.params)


def _about_mean(y: Array, sigma: Array | None = None) -> float:
    """The sum of squares that a constant leaves."""
    if not np.ptp(y):
        return nan
    mean = np.average(y, weights=None if sigma is None else sigma**-2)
    scaled = standardised(y - mean, sigma)
    return float(scaled @ scaled)
