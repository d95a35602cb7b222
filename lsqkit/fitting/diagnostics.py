"""Reading the residuals: do they look like the noise that the standard errors assume? Lessons 02 and 10 teach it.

Each test has the level 0.5%, so that a healthy fit is seldom doubted.
"""

import numpy as np

from lsqkit.common import Array, Strings, quietly, standardised, thinned
from lsqkit.text import number

from .estimate import NEARLY_EXACT
from .result import SMALL_COUNT, Fit

LEVEL = 0.005
ONE_SIDED = 2.6  # standard deviations, at that level
TWO_SIDED = 2.85
NEGLIGIBLE = 0.1  # a smaller correlation hardly changes the standard errors, however sure it is
SAMPLE = 10_000  # points enough to see a fan


@quietly
def read_residuals(fit: Fit) -> Strings:
    """A sentence on each thing that is wrong with the residuals, and what it does to the ±. Some may be empty."""
    if fit.why_none or fit.dof < 1 or fit.is_exact(NEARLY_EXACT):
        return []
    points = fit.points
    fitted, residuals, sigma, _ = fit.working
    residuals = standardised(residuals if points.sigma_x is None else fit.residuals, sigma)
    kept = np.flatnonzero((fit.criterion != "poisson") | (fitted >= SMALL_COUNT))  # smaller counts are too skewed
    if len(kept) < 2:
        return [_size(fit)]
    rows = thinned(kept, SAMPLE)
    pattern = _autocorrelation(points.x[kept], points.y[kept], residuals[kept], fit.curve.size)
    return [pattern or _fan(fitted[rows], residuals[rows], fit.leverage(rows)), _size(fit)]


def _autocorrelation(x: Array, y: Array, residuals: Array, parameters: float) -> str:
    """Compare each residual with the next: by rising x or, with several predictors, in the order of the rows."""
    if x.ndim == 1:  # points that share an x have no order, so they count as one
        _, group, counts = np.unique(x, return_inverse=True, return_counts=True)
        residuals = np.bincount(group, residuals) / counts**0.5
    elif np.ptp(np.sign(np.diff(y))) < 2:
        return ""  # sorting the rows by y sorts the residuals too
    error = len(residuals) ** -0.5  # of r, if they are independent
    r = residuals[1:] @ residuals[:-1] / (residuals @ residuals)
    if r > max(ONE_SIDED * error, NEGLIGIBLE):
        return (
            f"The residuals are autocorrelated (r = {r:.2f} between neighbours): the model misses a pattern, or the "
            "errors are not independent. So the ± and any p are too small."
        )
    if -r > max((ONE_SIDED + 1) * error + parameters * error**2, NEGLIGIBLE):  # fitting makes r a little negative
        return f"The residuals are negatively autocorrelated (r = {r:.2f}), so the ± are probably too large."
    return ""


def _fan(fitted: Array, residuals: Array, leverage: Array) -> str:
    """Correlate the size of each residual with the rank of its fitted value."""
    free = leverage < 1 - NEGLIGIBLE
    sizes = abs(residuals / (1 - leverage) ** 0.5)[free]  # a point's own pull shrinks its residual
    if len(sizes) < TWO_SIDED**2:
        return ""
    _, ranks = np.unique(fitted[free], return_inverse=True)
    r = np.corrcoef(ranks, sizes)[0, 1]
    if abs(r) > max(TWO_SIDED / len(sizes) ** 0.5, NEGLIGIBLE):
        return (
            f"The residuals fan out as the fitted value {'rises' if r > 0 else 'falls'} (they are heteroscedastic), so "
            "the ± are unreliable, and intervals are too narrow where the scatter is wide. Weight the points to match "
            "it."
        )
    return ""


def _size(fit: Fit) -> str:
    """Compare the scatter with the noise that was claimed."""
    if fit.criterion == "poisson":
        from scipy.special import chdtrc

        # Pearson's χ², as a scaled χ² variable: small counts make it vary more.
        kept = fit.working.fitted > 1 / SMALL_COUNT
        means = fit.working.fitted[kept]
        dof = len(means) - fit.curve.size
        if dof <= 0:
            return ""
        ratio = np.sum(fit.residuals[kept] ** 2 / means) / dof
        effective = dof / (1 + np.mean(0.5 / means))
        if chdtrc(effective, ratio * effective) < LEVEL:
            times = number(ratio**0.5, 2)
            return f"The scatter exceeds Poisson's ({times} times: overdispersion), so these ± are too small."
    elif fit.knows_noise:
        times = number((fit.objective / fit.dof) ** 0.5, 2)
        if fit.p_value < LEVEL:
            return f"The scatter exceeds the error bars ({times} times), so these uncertainties are too small."
        if fit.p_value > 1 - LEVEL:
            return f"χ² is far too small: the scatter is {times} times the error bars, so these ± are too large."
    return ""
