"""The cubic smoothing spline by Kalman smoothing: the g that minimises Σ weights·(y − g)² + penalty·∫g″².

It is given as its height and slope at each x, for x that rises from 0 to 1. The textbook's banded equations divide by
the gaps in x, and lose every digit when points are many or close. Here a Kalman filter sweeps in from each end. It only
ever multiplies by a gap, and its variances are sums of positive terms.

Reference: Wecker and Ansley (1983), Journal of the American Statistical Association 78, 81–89. Lesson 07 teaches the
spline.
"""

import math
from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

import numpy as np

from lsqkit.common import Array

from .qr import blocks

PENALTIES = 1e-200, 1e100  # beyond these, the curve no longer changes
ROUNDING = 1e-28  # a squared residual so small, for y of about size 1, is no reason to bend
AVERAGE_ABOVE = 10_000  # with more points than this, choose the penalty on averages of short runs...
LEAST_SLACK = 0.9  # ...if the curve then uses up no more than a tenth of their degrees of freedom


class State(NamedTuple):
    """What the points on one side say about the curve at each x.

    Its slope is information / precision, with variance 1 / precision. For a given slope, its height is
    level + lag·slope, with the given variance.
    """

    level: Array
    lag: Array
    variance: Array
    information: Array
    precision: Array


def _sweep(gaps: Array, y: Array, noises: Array) -> Iterator[tuple[float, ...]]:
    """The Kalman filter. Yield the state at each point, from the points before it."""
    yield 0.0, 0.0, math.inf, 0.0, 0.0
    level = float(y[0])
    variance = float(noises[0])
    lag = information = precision = 0.0
    for gap, reading, noise in zip(gaps.data, y[1:].data, noises[1:].data):
        # Predict: cross the gap. The curve may bend in it, so what is known fades.
        half = 0.5 * gap
        kept = 1.0 / (1.0 + precision * gap)
        lag += half
        faded = lag * kept
        variance += gap * (gap * gap / 12.0 + lag * faded)
        level += gap * faded * information
        lag = faded + half
        information *= kept
        precision *= kept
        yield level, lag, variance, information, precision

        # Update: take in the point.
        innovation = reading - level
        total = variance + noise
        share = noise / total
        lever = lag / total
        information += lever * innovation
        precision += lever * lag
        level = reading - share * innovation
        lag *= share
        variance *= share


def _filter(gaps: Array, y: Array, noise: Array) -> Array:
    """The states of a sweep, one to a column."""
    values = chain.from_iterable(_sweep(gaps, y, noise))
    states = np.fromiter(values, float, 5 * len(y))
    return states.reshape(-1, 5).T


def smooth(gaps: Array, y: Array, weights: Array, penalty: float) -> Array:
    """Return three rows: the residuals y − g, the slopes g′, and the slack, which is 1 − leverage."""
    noise = np.clip(penalty, *PENALTIES) / weights
    forward = _filter(gaps, y, noise)
    backward = _filter(gaps[::-1], y[::-1], noise[::-1])[:, ::-1]
    result = np.empty((3, len(y)))
    for block in blocks(len(y)):
        left = State(*forward[:, block])
        right = State(*backward[:, block])
        result[:, block] = _meet(left, right, y[block], noise[block])
    return result


def _meet(left: State, right: State, y: Array, noise: Array) -> list[Array]:
    """Join what the two sides say, and then take in the point itself. The right side sees slopes reversed."""
    variance = 1 / (1 / left.variance + 1 / right.variance)
    left_share = variance / left.variance
    right_share = variance / right.variance
    lags = left.lag + right.lag
    lever = lags / (left.variance + right.variance)
    information = left.information - right.information
    information += lever * (right.level - left.level)
    precision = left.precision + right.precision
    precision += lever * lags
    innovation = (y - left.level) * left_share
    innovation += (y - right.level) * right_share
    lag = left.lag * left_share - right.lag * right_share

    total = variance + noise
    share = noise / total
    with_point = precision + lag * lag / total
    slope = (information + lag * innovation / total) / with_point
    residual = share * (innovation - lag * slope)
    return [residual, slope, share * precision / with_point]


def extrapolate(gaps: Array, y: Array, weights: Array, penalty: float) -> tuple[Array, Array]:
    """The height and slope, at each point, of the straight tail of the spline that is fitted to those before it."""
    noise = np.clip(penalty, *PENALTIES) / weights
    state = State(*_filter(gaps, y, noise))
    slope = state.information / state.precision
    return state.level + state.lag * slope, slope


def best_penalty(gaps: Array, y: Array, weights: Array) -> float:
    """Minimise the generalised cross-validation score, Σ weights·r² / (1 − mean leverage)², for y of about size 1.

    The search stops where the curve all but interpolates at the typical gap. Below that, the score rests on the few
    closest pairs of points, and is often least by luck.
    """
    from scipy.optimize import minimize_scalar

    n = len(y)
    if n > AVERAGE_ABOVE:
        penalty = _penalty_from_runs(gaps, y, weights)
        if penalty:
            return penalty
        step = 2.0  # in powers of ten; more points give a smoother score
    else:
        step = 1 if n > 200 else 0.5
    typical = np.median(weights)

    def sse_and_score(exponent: float) -> tuple[float, float]:
        residuals, _, slack = smooth(gaps, y, weights, 10.0**exponent)
        sse = weights @ residuals**2
        sse += ROUNDING * n * typical
        return sse, sse / slack.mean() ** 2

    low = 3 * math.log10(np.median(gaps)) + math.log10(typical) - 2
    high = math.log10(weights.sum()) + 1
    best = low
    least = math.inf
    for exponent in np.arange(low, high + step, step):
        sse, score = sse_and_score(exponent)
        if score < least:
            best = exponent
            least = score
        if sse > least:  # the sum of squares only grows from here, and the score is never below it
            break
    found = minimize_scalar(
        lambda exponent: sse_and_score(exponent)[1],
        bounds=(max(best - step, low), best + step),
        options={"xatol": 0.005 * step**2},
    )
    if found.fun < least:
        best = found.x
    return float(10**best)


def _penalty_from_runs(gaps: Array, y: Array, weights: Array) -> float | None:
    """Averaging short runs of points leaves the best penalty as it was, if the averages still show the whole curve."""
    n = len(y)
    x = np.append(0, gaps.cumsum())
    starts = np.arange(0, n, 2 * n // AVERAGE_ABOVE)
    totals = np.add.reduceat(weights, starts)
    places = np.add.reduceat(weights * x, starts) / totals
    means = np.add.reduceat(weights * y, starts) / totals
    runs = np.diff(places), means, totals
    penalty = best_penalty(*runs)
    residuals, _, slack = smooth(*runs, penalty)
    r = y - np.interp(x, places, means - residuals)
    r *= np.sqrt(weights)
    only_noise = r[1:] @ r[:-1] < 3 * (r @ r) / math.sqrt(n)  # or neighbours would be alike
    if only_noise and slack.mean() > LEAST_SLACK:
        return penalty
    return None
