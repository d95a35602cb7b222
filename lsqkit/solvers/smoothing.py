"""The cubic smoothing spline by Kalman smoothing: the g that minimises Σ weights·(y − g)² + penalty·∫g″².

It is given as its height and slope at each x, for x that rises from 0 to 1. The textbook's banded equations divide by
the gaps in x, and lose every digit when points are many or close. Here a Kalman filter sweeps in from each end. It only
ever multiplies by a gap, and its variances are sums of positive terms.

Reference: Wecker and Ansley (1983), Journal of the American Statistical Association 78, 81–89. Lesson 07 teaches the
spline.
"""

from array import array
from itertools import count
from math import inf, log10
from typing import NamedTuple

import numpy as np

from lsqkit.common import Array, counted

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


def _sweep(gaps: Array, y: Array, noises: Array) -> Array:
    """The Kalman filter: the `State` at each point, from the points before it, with one point to a column."""
    states = array("d", [0, 0, inf, 0, 0])  # before the first point, nothing is known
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
        states.fromlist([level, lag, variance, information, precision])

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
    return np.frombuffer(states).reshape(-1, 5).T


def _meet(left: State, right: State, y: Array, noise: Array) -> Array:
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
    slack = share * precision / with_point
    return np.array([residual, slope, slack])


class Smoother(NamedTuple):
    """Points by rising x, with y of about size 1."""

    gaps: Array
    y: Array
    weights: Array

    def noise(self, penalty: float) -> Array:
        return np.fmax(penalty, 0).clip(*PENALTIES) / self.weights

    def smooth(self, penalty: float) -> Array:
        """Return three rows: the residuals y − g, the slopes g′, and the slack, which is 1 − leverage."""
        gaps, y, _ = self
        noise = self.noise(penalty)
        left = State(*_sweep(gaps, y, noise))
        backward = _sweep(gaps[::-1], y[::-1], noise[::-1])
        right = State(*backward[:, ::-1])
        return _meet(left, right, y, noise)

    def extrapolate(self, penalty: float) -> Array:
        """The height and slope, at each point, of the straight tail of the spline that is fitted to those before it."""
        level, lag, _, information, precision = _sweep(self.gaps, self.y, self.noise(penalty))
        slope = information / precision
        return np.array([level + lag * slope, slope])

    def best_penalty(self) -> float:
        """Minimise the generalised cross-validation score, Σ weights·r² / (1 − mean leverage)².

        The search stops where the curve all but interpolates at the typical gap. Below that, the score rests on the few
        closest pairs of points, and is often least by luck.
        """
        from scipy.optimize import minimize_scalar

        gaps, y, weights = self
        step = 1 if len(y) > 200 else 0.5  # in powers of ten; more points give a smoother score
        if len(y) > AVERAGE_ABOVE:
            if penalty := self._penalty_from_runs():
                return penalty
            step = 2
        typical = np.median(weights)
        trials = counted(count(), "Choosing the penalty, trials")

        def score(exponent: float) -> float:
            next(trials)
            residuals, _, slack = self.smooth(10.0**exponent)
            sse = weights @ residuals**2 + ROUNDING * len(y) * typical
            return sse / slack.mean() ** 2

        low = 3 * log10(np.median(gaps)) + log10(typical) - 2
        high = log10(weights.sum()) + 1
        best = min(np.arange(low, high + step, step), key=score)
        around = max(best - step, low), best + step
        found = minimize_scalar(score, bounds=around, options={"xatol": 0.005 * step**2})
        return 10.0**found.x

    def _penalty_from_runs(self) -> float | None:
        """Averaging short runs of points leaves the best penalty as it was, if the averages show the whole curve."""
        gaps, y, weights = self
        n = len(y)
        x = np.append(0, gaps.cumsum())
        run = np.arange(n) // (2 * n // AVERAGE_ABOVE)
        totals = np.bincount(run, weights)
        places = np.bincount(run, weights * x) / totals
        runs = Smoother(np.diff(places), np.bincount(run, weights * y) / totals, totals)
        penalty = runs.best_penalty()
        residuals, _, slack = runs.smooth(penalty)
        r = weights**0.5 * (y - np.interp(x, places, runs.y - residuals))
        only_noise = r[1:] @ r[:-1] < 3 * (r @ r) / n**0.5  # or neighbours would be alike
        return penalty if only_noise and slack.mean() > LEAST_SLACK else None
