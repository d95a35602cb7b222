"""Noise whose size depends on the curve, fitted by iteratively reweighted least squares.

Each law turns a curve into working residuals e and error bars σ, chosen so that Σ(e/σ)² falls the same way as the true
objective. Fit the model to curve + e, and repeat. A step that raises the objective is shortened.

Reference: McCullagh and Nelder (1989), Generalized Linear Models, section 2.5. Lesson 15 teaches it.
"""

from collections.abc import Callable
from contextlib import suppress
from math import inf
from typing import NamedTuple

import numpy as np

from lsqkit.common import Array, FitError, Values, standardised
from lsqkit.models.base import Curve, Model, Task, require
from lsqkit.models.curved import BuiltIn
from lsqkit.points import Points

MOST_STEPS = 300
SAMPLE = 4000  # points enough to come near the answer, for a smooth curve
CUSHION = 0.1  # of the mean count. Added to each for the first weights, it keeps low counts from ruling them
SETTLED = 3e-7  # a step of this share of the residuals changes no digit that matters
ROUNDING = 1e-12  # the objective may seem to rise by this share through rounding alone
SHORTEST = 1e-6  # if not even this share of a step lowers the objective, nothing will
SWING = 0.5  # a step that undoes more than this share of the last is swinging across the minimum
SURPRISE = 20  # a count over this many times its mean is weighted more heavily, or the step would overshoot
LEAST_MEAN = 1e-60  # to keep weights finite
LEAST_EMPTY_MEAN = 1e-12  # the same where the count is 0, so that the weight cannot pin the curve there
BELOW_ZERO = -0.01  # an expected count under this is negative by more than the solver's slack
FOOT = 0.05  # of the largest y
STEP_IN_X = 1e-3  # for the slope of the curve, in error bars of x
RAW_COUNTS = "A count is never negative or fractional: give raw counts, with no background taken off or rate formed."


class Working(NamedTuple):
    """The weighted least-squares problem that stands in for a fit near one curve, on the fitted scale."""

    fitted: Array
    residuals: Array
    sigma: Array | None
    objective: float


Law = Callable[[Points, Model, Curve], Working]


def constant(points: Points, model: Model, curve: Curve) -> Working:
    """Error bars that are simply given, or none."""
    x, y, sigma = model.on_scale(points)
    fitted = curve.value(x)
    return _weighted(fitted, y - fitted, sigma)


def _weighted(fitted: Array, residuals: Array, sigma: Array | None) -> Working:
    scaled = standardised(residuals, sigma)
    return Working(fitted, residuals, sigma, scaled @ scaled)


def _transformed(points: Points, model: Model, curve: Curve) -> Working:
    """Error bars in y, for a fit on another scale. Carrying them over at the observed y would bias the fit."""
    y = points.y
    rung = model.rung
    fitted = curve.value(points.x)
    near = rung.back(fitted)
    if rung > 1:  # at the foot of such a rung an error bar shrinks to nothing, and would pin the curve
        near = near.clip(FOOT * y.max())
    near = np.where(np.isfinite(near) & (near * y > 0), near, y)  # past a pole, only y itself can serve
    slope = rung.slope(near)
    tangent = rung.forward(near) + (y - near) * slope  # y, carried over along the tangent at `near`
    return _weighted(fitted, tangent - fitted, points.sigma * slope)


def _poisson(points: Points, model: Model, curve: Curve) -> Working:
    """The variance of a count is its mean, and the objective is the deviance."""
    counts = points.y
    fitted = curve.value(points.x)
    residuals = counts - fitted
    mean = np.maximum(fitted, LEAST_MEAN)
    deviance = 2 * (counts * np.log1p(np.where(counts, residuals / mean, 0)) - residuals).sum()
    if (counts < SURPRISE * fitted).all() and fitted.min() > LEAST_EMPTY_MEAN:
        return Working(fitted, residuals, fitted**0.5, deviance)
    # Near 0 a weight has no limit. Below 0 any count but 0 is impossible, and that one is charged for the distance: so
    # steeply that all the other points together cannot gain by it, and the best curve stays at or above 0.
    steepness = np.where(fitted < 0, len(counts), 1)
    deviance -= 2 * (1 + steepness) @ fitted.clip(max=0)
    mean = np.where(counts, np.where(fitted > 0, mean, counts), (abs(fitted) + LEAST_EMPTY_MEAN) / steepness)
    shrink = np.minimum(1, SURPRISE * mean / counts)
    if counts[fitted <= 0].any():
        deviance = inf
    return Working(fitted, residuals * shrink, (mean * shrink) ** 0.5, deviance)


def _errors_in_x(points: Points, model: Model, curve: Curve) -> Working:
    """The effective variance σy² + (f′·σx)², which for a line gives York's fit."""
    x = points.x
    step = STEP_IN_X * points.sigma_x
    left, right = np.clip([x - step, x + step], x.min(), x.max())
    per_step = np.where(right > left, points.sigma_x / (right - left), 0)
    spread = (curve.value(right) - curve.value(left)) * per_step  # f′·σx
    sigma = np.hypot(points.sigma, spread)
    fitted = curve.value(x)
    residuals = points.y - fitted
    # A steeper curve widens the error bars, which lowers the objective too. Add residuals that pull in the same way.
    pull = (curve.modes(right) - curve.modes(left)) @ (per_step * spread * (residuals / sigma / sigma) ** 2)
    extra = pull @ np.linalg.pinv(np.nan_to_num(curve.modes(x) / sigma)).T * sigma
    return _weighted(fitted, residuals, sigma)._replace(residuals=residuals + extra)


def law_of(points: Points, model: Model, criterion: str) -> Law:
    if criterion == "poisson":
        return _poisson
    if points.sigma_x is not None:
        return _errors_in_x
    if points.sigma is None or model.rung == 1:
        return constant
    carried = points.sigma * model.rung.slope(points.y)
    # Error bars such as 5% of each y are equal on a log scale. They describe that scale, and carry over as they are.
    return constant if np.allclose(carried, carried[0], SETTLED, 0) else _transformed


def minimise(points: Points, model: Model, criterion: str, start: Values = {}, near: Curve | None = None) -> Curve:
    """The best curve under any criterion and any noise. `near` is the answer for much the same points, if known.

    Call it with NumPy's warnings off.
    """
    law = law_of(points, model, criterion)
    if law is constant:
        return model.fit(points, criterion, start, near)
    first = points
    if criterion == "poisson":
        counts = points.y
        require(counts == abs(counts.round()), points, "y", 'use criterion="poisson" with', RAW_COUNTS)
        if not counts.any():
            raise FitError("Every count is 0, so there is no curve to find.")
        first = points._replace(sigma=np.sqrt(counts + CUSHION * counts.mean() + 1))
    curve = None
    if isinstance(model, BuiltIn) and points.n > 4 * SAMPLE:  # its curves are smooth, so a sample comes near
        with suppress(FitError):
            curve = minimise(points.take(slice(None, None, points.n // SAMPLE)), model, criterion, start, near)
    curve = reweight(points, model, law, curve or model.fit(first, "squares", start, near), model.solve)
    if criterion in ("absolute", "minimax"):  # the least-squares curve has given the weights
        return model.solve(Task(points.x, model.rung.forward(points.y), law(points, model, curve).sigma, criterion))
    if criterion == "poisson":
        remedy = "Choose a curve that can stay positive, such as models.exponential."
        require(curve.value(points.x) > BELOW_ZERO, points, "x", "expect a negative count at", remedy)
    return curve


def reweight(
    points: Points, model: Model, law: Law, curve: Curve, solve: Callable, tolerance: float = SETTLED
) -> Curve:
    """Descend from a curve to the nearest minimum of the law's objective. `solve` answers the `Task` of each step."""
    state = law(points, model, curve)
    share = 1.0
    last_move = 0.0
    last_step = 0 * points.y
    for _ in range(MOST_STEPS):
        if not np.isfinite(state.residuals / state.sigma).all():
            break
        trial = solve(Task(points.x, state.fitted + share * state.residuals, state.sigma, near=curve))
        new = law(points, model, trial)
        step = (new.fitted - state.fitted) / state.sigma
        move = np.linalg.norm(step) / share
        if new.objective <= state.objective * (1 + ROUNDING):
            curve, state = trial, new
            swings = -step @ last_step > SWING * last_step @ last_step
            share = share / 2 if swings else min(2 * share, 1)
            last_step = step
        else:
            share /= 4
        norm = abs(state.objective) ** 0.5
        remaining = move * np.fmin(move / last_move, 1)  # what is left, if steps go on shrinking at this rate
        last_move = move if curve is trial else 0
        if remaining <= tolerance * (norm if norm < inf else 1) or share < SHORTEST:
            if norm < inf:
                return curve._replace(residual_norm=norm)
            break
    raise FitError(
        f"Reweighting found no best fit for the model {model.name}: the curve runs off towards a limit, such as a "
        "count of 0, a pole or, with sigma_x, a vertical line. Choose a simpler model, add points, or keep the curve "
        "from that limit with bounds, such as (0, None) for a background count."
    )
