"""Intervals for the parameters, for quantities derived from them, for the curve, and for a new observation."""

import inspect
import math
from collections.abc import Callable
from dataclasses import dataclass
from numbers import Real
from typing import TYPE_CHECKING, Any

import numpy as np

from lsqkit import text
from lsqkit.common import Array, FitError, standardised
from lsqkit.models.base import OUT_OF_RANGE
from lsqkit.models.constrained import OPEN
from lsqkit.points import check_positive
from lsqkit.solvers.qr import in_blocks

from . import quietly
from .profile import profile_intervals

if TYPE_CHECKING:
    from .result import Fit

EXACT = 1e-14  # residuals below this share of y are rounding error
NEARLY_EXACT = 1e-9  # below this share, rounding hides the profile, and the linear approximation is perfect anyway
STEP = 1e-5  # for the derivatives of a derived quantity, in standard errors...
LEAST_STEP = 1e-12  # ...but at least this share of the parameters, so that rounding does not swamp it
ALMOST_POISSON = 1 - 1e-9  # the negative binomial nears Poisson's as this nears 1, but is not defined there


@dataclass(frozen=True, eq=False, repr=False)
class Interval:
    """A `value` with its limits `low` and `high`: numbers, or arrays of the shape that was asked for.

    A derived quantity also has a `stderr`.
    """

    value: Any
    low: Any
    high: Any
    notes: tuple[str, ...]
    stderr: float = math.nan

    def __repr__(self) -> str:
        from lsqkit.showing.summary import interval_text

        return interval_text(self)


def why_none(fit: "Fit") -> str:
    """Why the fit has no standard errors or intervals, or "" if it has them."""
    if not fit.params:
        return "the curve has no fixed set of parameters"
    if fit.criterion in ("absolute", "minimax"):
        return "their formulas hold only for least squares"
    if fit.dof <= 0 and not knows_noise(fit):
        return "no points are left over to measure the scatter"
    return ""


def why_no_aicc(fit: "Fit") -> str:
    """Why the fit has no AICc, or "" if it has one."""
    if why_none(fit):
        return why_none(fit)
    if exact(fit):
        return "the curve passes through every point"
    if fit.dof <= 2 and not knows_noise(fit):
        return "it needs three more points than parameters"
    if fit.model.scale.power != 1 and not fit.points.y.all():
        return "y = 0 lies at the very end of this rung"
    return ""


def knows_noise(fit: "Fit") -> bool:
    """Is the size of the noise known, rather than measured from the scatter?"""
    return fit.points.has_error_bars or fit.criterion == "poisson"


def exact(fit: "Fit", share: float = EXACT) -> bool:
    """Are the residuals only rounding error? Its digits differ from one computer to the next, so none are shown."""
    return fit.rmse <= share * np.abs(fit.points.y).max()


def scatter(fit: "Fit") -> float:
    """The standard deviation of a residual as it was weighted. Error bars are trusted, so with them it is 1."""
    if why_none(fit):
        return math.nan
    return 1.0 if knows_noise(fit) else math.sqrt(fit.objective / fit.dof)


def critical_value(fit: "Fit", level: float) -> float:
    """How many standard errors an interval reaches on each side: Student's t, or the normal if the noise is known."""
    from scipy.special import ndtri, stdtrit

    if not (isinstance(level, Real) and 0 < level < 1):
        raise FitError(f"level must lie between 0 and 1, such as 0.95, not {level!r}.")
    return float(ndtri((1 + level) / 2) if knows_noise(fit) else stdtrit(fit.dof, (1 + level) / 2))


def is_profiled(fit: "Fit") -> bool:
    """Is the objective anything but a parabola in the parameters, and can its profile be traced?"""
    curved = fit.curve.optimum is not None or fit.criterion == "poisson" or fit.points.sigma_x is not None
    if not curved or why_none(fit) or any(OUT_OF_RANGE.format(name) in fit.curve.warnings for name in fit.params):
        return False
    size = np.abs(standardised(fit.points.y, fit.points.sigma)).max()
    return fit.criterion == "poisson" or scatter(fit) > NEARLY_EXACT * size


@quietly
def for_parameters(fit: "Fit", critical: float) -> dict[str, tuple[float, float]]:
    found = {}
    for (name, value), error in zip(fit.params.items(), fit.stderr.values()):
        reach = np.array([-critical, critical]) * error
        ends = value * np.exp(reach / value) if name in fit.curve.logged else value + reach
        found[name] = tuple(ends.clip(*fit.model.bounds.get(name, OPEN)).tolist())
    if is_profiled(fit):
        names = [name for name, error in fit.stderr.items() if error > 0]
        found |= profile_intervals(fit, names, critical, scatter(fit))
    return found


@quietly
def derive(fit: "Fit", function: Callable[..., Any], level: float = 0.95) -> Interval:
    """A quantity worked out from the parameters that the function names, with its `stderr` and interval.

    By the delta method, the variance of g(p) is ∇gᵀ·C·∇g, where C is the covariance of p.
    """
    names = _arguments(function, list(fit.params))
    p = np.array([fit.params[name] for name in names])
    factor = fit.error_factor[[list(fit.params).index(name) for name in names]]

    def at(p: Array) -> float:
        result = function(**dict(zip(names, p)))
        if np.size(result) != 1 or np.asarray(result).dtype.kind not in "iuf":
            raise FitError(f"derive needs a function that returns one real number, not {result!r:.60}.")
        return np.asarray(result, float).item()

    value = at(p)
    if not math.isfinite(value):
        raise FitError(f"The derived quantity is {value} at the fitted parameters, {dict(zip(names, p.tolist()))}.")
    nudges = np.diag(STEP * np.where(p, p, 1))[np.isnan(factor).any(axis=1)]  # for those with no standard error
    stderr = math.nan
    if not why_none(fit) and all(at(p + nudge) == value for nudge in nudges):
        stderr = _propagated(at, p, np.nan_to_num(factor))
    reach = critical_value(fit, level) * stderr
    note = _heading(fit, level, "this quantity, by the delta method")
    if math.isnan(stderr) and not why_none(fit):
        note = "No interval: it depends on a parameter that has no standard error, or has no slope here."
    return Interval(value, value - reach, value + reach, (note,), stderr)


def _propagated(g: Callable[[Array], float], p: Array, factor: Array) -> float:
    """Differentiate along each independent error. Correlated parameters then move together, and g stays nearby."""
    free = factor.any(axis=1)
    sizes = np.abs(factor[free]).max(axis=1)
    reach = np.linalg.norm(np.linalg.pinv(factor[free] / sizes[:, None]) * (p[free] / sizes))  # p, in standard errors
    step = np.clip(LEAST_STEP * reach, STEP, 1)
    return math.hypot(*(g(p + move) - g(p - move) for move in step * factor.T)) / (2 * step)


def _arguments(function: Callable[..., Any], parameters: list[str]) -> list[str]:
    """The parameters that a function asks for by name. With `**p` it gets them all."""
    if not inspect.isfunction(function) and not inspect.ismethod(function):
        raise FitError("derive takes a function whose arguments name parameters, such as lambda a, b: b / a.")
    arguments = inspect.signature(function).parameters
    for name, argument in arguments.items():
        if argument.kind is argument.VAR_KEYWORD:
            return parameters
        if name not in parameters and argument.default is argument.empty:
            raise FitError(f"There is no parameter {name!r}. The parameters are: {text.listing(parameters) or 'none'}.")
    return [name for name in arguments if name in parameters]


def new_sigma(fit: "Fit", sigma: Any, shape: tuple[int, ...]) -> Array | None:
    """The error bar of each new reading, or None where the fit itself says how large the noise is."""
    points = fit.points
    if sigma is None:
        if points.sigma is None or why_none(fit):
            return None
        if not points.single_sigma:
            raise FitError(
                "Each point had its own error bar or weight, so the new reading needs an error bar: pass sigma=..."
            )
        sigma = points.sigma[0]
    if fit.criterion == "poisson":
        raise FitError('sigma cannot be combined with criterion="poisson": the variance of a count is its mean.')
    sigma = check_positive(points.response._replace(name="sigma").array(sigma, difference=True), "sigma")
    if sigma.size != 1 and sigma.shape != shape:
        raise FitError(f"Give one sigma, or one for each of the {math.prod(shape)} new readings, not {sigma.size}.")
    return np.broadcast_to(sigma.ravel(), math.prod(shape))


def leverage(fit: "Fit", x: Array) -> Array:
    """The variance of the curve at x, if each point's is 1. At a point, that is the share it has in its own fit."""
    modes = fit.curve.modes
    return in_blocks(lambda x: np.square(modes(x)).sum(axis=0), x)


def curve_error(fit: "Fit", x: Array) -> Array:
    """The standard error of the curve at x, on the fitted scale."""
    return np.sqrt(leverage(fit, x)) * scatter(fit)


def reading_error(fit: "Fit", centre: Array, sigma: Array | None) -> Any:
    """The standard deviation of one new reading about the curve's value, on the fitted scale."""
    if fit.criterion == "poisson":
        return np.sqrt(centre.clip(0))
    return scatter(fit) if sigma is None else sigma * fit.model.scale.slope(fit.model.scale.back(centre))


@quietly
def limits(fit: "Fit", x: Array, level: float, new: bool = False, sigma: Array | None = None) -> list[Array]:
    """The curve at x, with the limits for it or, if `new`, for a new observation."""
    centre = fit.curve.value(x)
    error = curve_error(fit, x)
    critical = critical_value(fit, level)
    if fit.criterion == "poisson" and new:
        return [centre, *_count_limits(centre, error, level)]
    if fit.criterion == "poisson":  # on a log scale, since a mean count is positive
        ratio = np.exp(critical * error / np.where(centre > 0, centre, np.nan))
        return [centre, centre / ratio, centre * ratio]
    if new:
        error = np.hypot(error, reading_error(fit, centre, sigma))
    return [fit.model.scale.back(centre), *fit.model.scale.back_interval(centre, critical * error)]


def _count_limits(mean: Array, error: Array, level: float) -> list[Array]:
    """A Poisson count whose mean is itself uncertain follows the negative binomial distribution."""
    from scipy.stats import nbinom

    success = np.fmin(mean / (mean + error**2), ALMOST_POISSON)
    return [nbinom.ppf((1 + side * level) / 2, mean * success / (1 - success), success) for side in (-1, 1)]


def predict(fit: "Fit", where: Any, level: float, sigma: Any, new: bool) -> Interval:
    """`Fit.predict` if `new`, and otherwise `Fit.band`."""
    x, shape = fit.points.locate(where)
    ends = limits(fit, x, level, new, new_sigma(fit, sigma, shape) if new else None)
    what = "a new observation" if new else "the curve itself"
    return described(fit, x, level, what, [end.reshape(shape) for end in ends])


def _heading(fit: "Fit", level: float, what: str) -> str:
    return f"No interval: {why_none(fit)}." if why_none(fit) else f"{100 * level:g}% interval for {what}."


@quietly
def described(fit: "Fit", x: Array, level: float, what: str, ends: list[Array]) -> Interval:
    """A value and its limits, with notes on what they mean."""
    notes = [_heading(fit, level, what), *extrapolation(fit, x), *caveats(fit, x)]
    if fit.model.scale.power != 1 and not fit.reweighted:
        notes.append("The curve was fitted on another scale of y, so it is a median, not a mean.")
    if ends[0].dtype.kind == "M" and (zone := fit.points.predictors[0].zone):
        notes.append(f"Times are in {zone}.")
    value, low, high = (end.item() if end.ndim == 0 and end.dtype == float else end[()] for end in ends)
    return Interval(value, low, high, tuple(notes))


def extrapolation(fit: "Fit", x: Array) -> list[str]:
    """A note if any x lies beyond the data. Several predictors can do so together, though each is within its range."""
    points = fit.points
    if points.several:
        if (leverage(fit, x) > leverage(fit, points.x).max() * (1 + NEARLY_EXACT)).any():
            return ["This extrapolates: its leverage is greater than that of any point in the data."]
        return []
    if ((x < points.x.min()) | (x > points.x.max())).any():
        return [f"This extrapolates: the data run from {points.x_name} = {points.show_span(points.x)}."]
    return []


def caveats(fit: "Fit", x: Array) -> list[str]:
    """Notes on any x at which the curve has no value, or one that says nothing about the data."""
    x = x[~np.isnan(x).any(axis=tuple(range(1, x.ndim)))]
    centre = fit.curve.value(x)
    found = {"outside the model's domain": x[~np.isfinite(centre)]}
    if fit.model.scale.power < 0:
        found["past a pole of the transform"] = x[centre * fit.points.y[0] > 0]
    if fit.criterion == "poisson":
        found["where the curve expects a negative count"] = x[centre < 0]
    return [f"{fit.points.show(fit.points.predictors, at[0])} lies {where}." for where, at in found.items() if len(at)]
