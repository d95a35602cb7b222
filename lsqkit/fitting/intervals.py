"""Intervals from the linear approximation: for the curve, for a new observation, and for a derived quantity."""

from collections.abc import Callable
from dataclasses import dataclass
from inspect import getfullargspec, signature
from math import hypot, isfinite, isnan, nan, prod
from typing import Any

import numpy as np

from lsqkit.common import Array, FitError, Strings, predictors_in, quietly
from lsqkit.points import check_positive

from .estimate import NEARLY_EXACT, Estimate

STEP = 1e-5  # for the derivatives of a derived quantity, in standard errors...
LEAST_STEP = 1e-12  # ...but at least this share of the parameters, so that rounding does not swamp it
ALMOST_POISSON = 1 - 1e-9  # the negative binomial nears Poisson's as this nears 1, but is not defined there


@dataclass(frozen=True, eq=False)
class Interval:
    """A `value` with its limits `low` and `high`: numbers, or arrays of the shape that was asked for.

    A derived quantity also has a `stderr`.
    """

    value: Any
    low: Any
    high: Any
    notes: Strings
    stderr: float = nan

    def __repr__(self) -> str:
        from lsqkit.showing.summary import interval_text

        return interval_text(self)


@quietly
def derive(fit: Estimate, function: Callable, level: float = 0.95) -> Interval:
    """A quantity worked out from the parameters that the function names, with its `stderr` and interval.

    By the delta method, the variance of g(p) is ∇gᵀ·C·∇g, where C is the covariance of p.
    """
    parameters = fit.model.parameters
    try:
        wanted = getfullargspec(function)  # with **p, it gets them all
        names = [name for name in parameters if wanted.varkw or name in wanted.args + wanted.kwonlyargs]
        signature(function).bind(**dict.fromkeys(names))
    except TypeError as error:
        raise FitError(
            f"derive takes a function whose arguments name parameters, such as lambda a, b: b / a ({error}). "
            f"The parameters are: {', '.join(parameters) or 'none'}."
        ) from None
    used = list(map(parameters.index, names))
    p = fit.curve.p[used]

    def g(p: Array) -> float:
        result = np.asarray(function(**dict(zip(names, p))))
        if result.size != 1 or result.dtype.kind not in "iuf":
            raise FitError(f"derive needs a function that returns one real number, not {result.tolist()!r:.60}.")
        return float(result.item())

    value = g(p)
    if not isfinite(value):
        raise FitError(f"The derived quantity is {value} at the fitted parameters, {dict(zip(names, p.tolist()))}.")

    nudges = np.diag(STEP * np.where(p, p, 1))[[isnan(fit.stderr[name]) for name in names]]  # those with no error
    stderr = nan
    if all(g(p + nudge) == value for nudge in nudges):
        # Differentiate along each independent error. Correlated parameters then move together, and g stays nearby.
        factor = np.nan_to_num(fit.curve.factor[used] * fit.scatter)
        relative = (factor / p[:, None])[p != 0]
        size = np.linalg.norm(np.linalg.pinv(relative))  # of p, in standard errors
        step = np.clip(LEAST_STEP * size, STEP, 1)
        stderr = hypot(*(g(p + move) - g(p - move) for move in step * factor.T)) / (2 * step)
    reach = fit.critical_value(level) * stderr
    note = f"{100 * level:g}% interval for this quantity, by the delta method."
    if fit.why_no_errors:
        note = f"No interval: {fit.why_no_errors}."
    elif isnan(stderr):
        note = "No interval: it depends on a parameter that has no standard error, or has no slope here."
    return Interval(value, value - reach, value + reach, [note], stderr)


def predict(fit: Estimate, x: Any, level: float = 0.95, sigma: Any = None) -> Interval:
    """The value at x, with the interval that should hold a new observation, whose error bar is `sigma`."""
    at, shape = fit.points.locate(x)
    ends = limits(fit, at, level, reading_error(fit, sigma, shape))
    return described(fit, at, level, "a new observation", ends, shape)


def band(fit: Estimate, x: Any, level: float = 0.95) -> Interval:
    """The value at x, with the interval that should hold the true curve."""
    at, shape = fit.points.locate(x)
    return described(fit, at, level, "the curve itself", limits(fit, at, level), shape)


def reading_error(fit: Estimate, sigma: Any, shape: tuple) -> Callable:
    """The standard deviation of each new reading, as a function of the curve's value. Both are on the fitted scale."""
    points = fit.points
    rung = fit.model.rung
    if fit.criterion == "poisson":
        if sigma is not None:
            raise FitError('sigma cannot be combined with criterion="poisson": the variance of a count is its mean.')
        return lambda mean: mean.clip(0) ** 0.5
    if sigma is None:
        if points.sigma is None or fit.why_none:
            return lambda _: fit.scatter
        if not points.single_sigma:
            raise FitError(
                "Each point had its own error bar or weight, so the new reading needs an error bar: pass sigma=..."
            )
        sigma = points.sigma[0]
    sigma = check_positive(points.response._replace(name="sigma").array(sigma, difference=True), "sigma")
    if sigma.size != 1 and sigma.shape != shape:
        raise FitError(f"Give one sigma, or one for each of the {prod(shape)} new readings, not {sigma.size}.")
    return lambda centre: sigma.ravel() * rung.slope(rung.back(centre))


@quietly
def limits(fit: Estimate, x: Array, level: float, noise: Callable | None = None) -> Array:
    """Three rows: the curve at x, and the limits for it or, given its `reading_error`, for a new observation."""
    rung = fit.model.rung
    centre = fit.curve.value(x)
    error = fit.variance(x) ** 0.5 * fit.scatter
    critical = fit.critical_value(level)
    if fit.criterion != "poisson":
        low, high = rung.back_interval(centre, critical * (np.hypot(error, noise(centre)) if noise else error))
    elif noise:  # a Poisson count whose mean is itself uncertain follows the negative binomial distribution
        from scipy.stats import nbinom

        success = np.minimum(centre / (centre + error**2), ALMOST_POISSON)
        low, high = nbinom.interval(level, centre * success / (1 - success), success)
    else:  # on a log scale, since a mean count is positive
        ratio = np.exp(critical * error / np.where(centre > 0, centre, nan))
        low, high = centre / ratio, centre * ratio
    return np.array([rung.back(centre), low, high])


@quietly
def described(fit: Estimate, x: Array, level: float, what: str, ends: Array, shape: tuple) -> Interval:
    """A value and its limits, with notes on what they mean."""
    heading = f"No interval: {fit.why_no_errors}." if fit.why_no_errors else f"{100 * level:g}% interval for {what}."
    notes = [heading, *extrapolation(fit, x), *caveats(fit, x)]
    if fit.model.rung != 1 and not fit.reweighted:
        notes.append("The curve was fitted on another scale of y, so it is a median, not a mean.")
    if ends.dtype.kind == "M" and (zone := fit.points.predictor.zone):
        notes.append(f"Times are in {zone}.")
    ends = ends.reshape(3, *shape)
    value, low, high = ends if shape or ends.dtype != float else ends.tolist()
    return Interval(value, low, high, notes)


def extrapolation(fit: Estimate, x: Array) -> Strings:
    """A note if any x lies beyond the data. Several predictors can do so together, though each is within its range."""
    points = fit.points
    if points.several:
        if (fit.variance(x) > fit.variance(points.x).max() * (1 + NEARLY_EXACT)).any():
            return ["This extrapolates: its leverage is greater than that of any point in the data."]
    elif ((x < points.x.min()) | (x > points.x.max())).any():
        return [f"This extrapolates: the data run from {points.x_name} = {points.predictor.show_span(points.x)}."]
    return []


def caveats(fit: Estimate, x: Array) -> Strings:
    """Notes on any x at which the curve has no value, or one that says nothing about the data."""
    x = x[~np.isnan(predictors_in(x)).any(axis=0)]
    centre = fit.curve.value(x)
    found = {"outside the model's domain": x[~np.isfinite(centre)]}
    if fit.model.rung < 0:
        found["past a pole of the transform"] = x[centre * fit.points.y[0] > 0]
    if fit.criterion == "poisson":
        found["where the curve expects a negative count"] = x[centre < 0]
    return [f"{fit.points.show(at[0])} lies {where}." for where, at in found.items() if len(at)]
