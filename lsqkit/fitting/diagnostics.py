"""Reading the residuals: do they look like the noise that the standard errors assume? Lessons 02 and 10 teach it.

Each test has the level 0.5%, so that a healthy fit is seldom doubted.
"""

import math
from typing import TYPE_CHECKING

import numpy as np

from lsqkit.common import Array, standardised
from lsqkit.text import number

from . import intervals, quietly

if TYPE_CHECKING:
    from .result import Fit

LEVEL = 0.005
ONE_SIDED = 2.6  # standard deviations, at that level
TWO_SIDED = 2.85
NEGLIGIBLE = 0.1  # a smaller correlation hardly changes the standard errors, however sure it is
SMALL_COUNT = 3  # counts with a smaller mean are too skewed for these tests
NO_COUNT = 1e-6  # a mean below this is 0, but for the solver's slack
SAMPLE = 10_000  # points enough to see a fan


@quietly
def read_residuals(fit: "Fit") -> list[str]:
    """A sentence on each thing that is wrong with the residuals, and what it does to the ±."""
    if intervals.why_none(fit) or fit.dof < 1 or intervals.exact(fit, intervals.NEARLY_EXACT):
        return []
    points = fit.points
    state = fit.working
    sigma = np.broadcast_to(1.0 if state.sigma is None else state.sigma, len(points.y))
    residuals = (fit.residuals if points.sigma_x is not None else state.residuals) / sigma
    kept = state.fitted >= SMALL_COUNT if fit.criterion == "poisson" else slice(None)
    pattern = _autocorrelation(fit, points.x[kept], points.y[kept], residuals[kept])
    pattern = pattern or _fan(fit, points.x[kept], state.fitted[kept], residuals[kept], sigma[kept])
    return [note for note in (pattern, _size(fit), _pinned(fit)) if note]


def _autocorrelation(fit: "Fit", x: Array, y: Array, residuals: Array) -> str:
    """Compare each residual with the next: by rising x or, with several predictors, in the order of the rows."""
    if x.ndim > 1 and min((y[1:] > y[:-1]).sum(), (y[1:] < y[:-1]).sum()) == 0:
        return ""  # sorting the rows by y sorts the residuals too
    if x.ndim == 1 and not (x[1:] > x[:-1]).all():  # points that share an x have no order, so they count as one
        _, group, counts = np.unique(x, return_inverse=True, return_counts=True)
        residuals = np.bincount(group, residuals) / np.sqrt(counts)
    n = max(len(residuals), 1)
    r = residuals[1:] @ residuals[:-1] / (residuals @ residuals)
    if r > max(ONE_SIDED / math.sqrt(n), NEGLIGIBLE):
        return (
            f"The residuals are autocorrelated (r = {r:.2f} between neighbours): the model misses a pattern, or the "
            "errors are not independent. So the ± and any p are too small."
        )
    if -r > max((ONE_SIDED + 1) / math.sqrt(n) + fit.curve.size / n, NEGLIGIBLE):  # fitting makes r a little negative
        return f"The residuals are negatively autocorrelated (r = {r:.2f}), so the ± are probably too large."
    return ""


def _fan(fit: "Fit", x: Array, fitted: Array, residuals: Array, sigma: Array) -> str:
    """Correlate the size of each residual with the rank of its fitted value."""
    rows = slice(None, None, 1 + len(x) // SAMPLE)
    slack = 1 - intervals.leverage(fit, x[rows]) / sigma[rows] ** 2  # a point's own pull shrinks its residual
    sizes = (np.abs(residuals[rows]) / np.sqrt(slack))[slack > NEGLIGIBLE]
    if len(sizes) < TWO_SIDED**2:
        return ""
    ranks = np.unique(fitted[rows][slack > NEGLIGIBLE], return_inverse=True)[1]
    r = np.corrcoef(ranks, sizes)[0, 1]
    if not abs(r) > max(TWO_SIDED / math.sqrt(len(sizes)), NEGLIGIBLE):
        return ""
    return (
        f"The residuals fan out as the fitted value {'rises' if r > 0 else 'falls'} (they are heteroscedastic), so the "
        "± are unreliable, and intervals are too narrow where the scatter is wide. Weight the points to match it."
    )


def _pinned(fit: "Fit") -> str:
    """A count with a mean of 0 has an unlimited weight, so the linear approximation takes the curve as known there."""
    if fit.criterion == "poisson":
        weighted = standardised(intervals.leverage(fit, fit.points.x) ** 0.5, fit.working.sigma)
        if (weighted[fit.working.fitted < NO_COUNT] > NEGLIGIBLE).any():
            return "The curve rests on a count of 0, so the ± and the band are too narrow. Use the profile intervals."
    return ""


def _size(fit: "Fit") -> str:
    """Compare the scatter with the noise that was claimed."""
    if fit.criterion == "poisson":
        from scipy.special import chdtrc

        # Pearson's χ², as a scaled χ² variable: small counts make it vary more.
        fitted = fit.working.fitted
        kept = fitted > 1 / SMALL_COUNT
        dof = kept.sum() - fit.curve.size
        ratio = np.sum(fit.residuals[kept] ** 2 / fitted[kept]) / dof
        effective = dof / (1 + np.sum(0.5 / fitted[kept]) / kept.sum())
        if dof > 0 and chdtrc(effective, ratio * effective) < LEVEL:
            times = number(math.sqrt(ratio), 2)
            return f"The scatter exceeds Poisson's ({times} times: overdispersion), so these ± are too small."
    elif fit.points.has_error_bars:
        times = number(math.sqrt(fit.objective / fit.dof), 2)
        if fit.p_value < LEVEL:
            return f"The scatter exceeds the error bars ({times} times), so these uncertainties are too small."
        if fit.p_value > 1 - LEVEL:
            return f"χ² is far too small: the scatter is {times} times the error bars, so these ± are too large."
    return ""
