"""Resampling: fitting again and again, to other choices of the points.

Leave-one-out and the backtest score a model on points that it has not seen (lesson 08). The bootstrap draws the points
with replacement, to see how far the parameters move (lesson 09).
"""

from contextlib import suppress
from dataclasses import replace
from itertools import count

import numpy as np

from lsqkit.common import Array, FitError, check_count, counted, quietly, standardised
from lsqkit.models.base import Curve, Model, Task
from lsqkit.points import Points
from lsqkit.tables.table import Table

from .estimate import EXACT, Estimate
from .noise import minimise

AFFORDABLE = 200  # a score that needs no more refits than this makes them all
FEW_REFITS = 16  # any other makes about so many, and more where its estimate proves unsafe
ALONE = 0.999  # a point with more leverage holds up part of the curve by itself
INFLUENTIAL = 0.1  # at a point with less leverage, the linear approximation is good to a few per cent
TRUSTED = 0.05  # how far an estimated forecast may be from the refitted one, as a share of the typical error
SHOCK = 8  # a jump in y of so many times the median one is beyond noise in a million points, and may upset a refit
WORSE = 1.5  # once the mean squared residual has grown by this factor, a better minimum may have opened elsewhere
MOST_NUMBERS = 2_000_000  # in the normal equations of one stretch of windows, to bound the memory
BATCH = 100_000  # numbers to resample at a time
SPARE_DRAWS = 200  # the bootstrap gives up after so many resamples...
DRAWS_EACH = 20  # ...and so many more for each that could be fitted
SINGULAR = 1e-12  # a resample's normal equations have no solution if an eigenvalue is less than this


def rms(errors: Array, sigma: Array | None = None) -> float:
    """The root mean square, in units of the error bars if there are any."""
    return np.linalg.norm(standardised(errors, sigma)) / errors.size**0.5


def leave_one_out(fit: Estimate) -> tuple[float, bool]:
    """The RMSE of predicting each of the ordered points from the others, and whether any of that was estimated.

    The residual without a point is its residual with it, over 1 − leverage: exactly if the fit is linear, and nearly
    otherwise. Refits correct that for every point or, if there are many, for all that have much influence.
    """
    points = fit.points
    model = fit.model
    left_out = fit.curve.left_out
    n = points.n
    fitted, residuals, *_ = fit.working
    leverage = fit.leverage(slice(None))
    is_exact = True
    if left_out is None:
        left_out = residuals / (1 - leverage)
        is_exact = model.linear and not fit.reweighted
    misses = points.y - model.rung.back(fitted + residuals - left_out)

    needed = ~np.isfinite(misses) | (leverage > (ALONE if is_exact else INFLUENTIAL))
    if not is_exact:
        influence = leverage * standardised(misses, points.sigma) ** 2  # much like Cook's distance
        refits = FEW_REFITS if n > AFFORDABLE and leverage.any() else n
        needed[influence.argsort()[-refits:]] = True
    for i in counted(np.argwhere(needed), "Leave-one-out, refits"):
        without = minimise(points.take(np.arange(n) != i), model, "squares", near=fit.curve)
        misses[i] = points.y[i] - model.rung.back(without.value(points.x[i]))
    return rms(misses, points.sigma), not is_exact and not needed.all()


class Backtest:
    """Forecasts of ordered points, each made from the points at least `horizon` distinct x before it."""

    def __init__(self, points: Points, horizon: int):
        starts = np.flatnonzero(np.diff(points.x, prepend=-np.inf))  # of each distinct x
        first = len(starts) // 2 or 1
        self.points = points
        self.targets = starts[first + horizon - 1 :]  # each window forecasts the points that start here...
        self.ends = starts[first:][: len(self.targets)]  # ...from those before here
        self.estimated = len(self.ends) > AFFORDABLE

    def score(self, forecasts: Array) -> float:
        """The RMSE of a forecast from each window. Points that share an x share a forecast."""
        n = self.points.n
        forecasts = forecasts.repeat(np.diff(self.targets, append=n))
        future = self.points.take(slice(n - len(forecasts), n))
        return rms(future.y - forecasts, future.sigma)

    def forecasts(self, model: Model) -> Array:
        """Between two refits, update the curve. If the second refit disagrees with the update, refit more often."""
        ends = self.ends
        if not ends.size:
            raise FitError("There are too few distinct x to look so far ahead.")
        x, y, sigma = model.on_scale(self.points)
        at = x[self.targets]
        last = len(ends) - 1
        longest = 1
        if self.estimated:
            longest = min(len(ends) // FEW_REFITS, MOST_NUMBERS // (1 + len(model.parameters)) ** 2) or 1
        jumps = abs(np.diff(y))[ends - 2]  # to the newest point of each window
        largest = jumps.argsort()[-FEW_REFITS:]
        shocks = largest[jumps[largest] > SHOCK * np.median(jumps)]  # these windows are always refitted
        searched = np.inf  # the mean squared residual after the last search

        def refit(end: int, near: Curve | None) -> Curve:
            """Fit the first so many points, setting out from an earlier curve while that fits as well as it did."""
            nonlocal searched
            curve = minimise(self.points.take(slice(end)), model, "squares", near=near)
            if curve.optimum:
                mean_square = curve.optimum.residual_norm**2 / end
                if near is None:
                    searched = mean_square
                elif mean_square > WORSE * searched:
                    return refit(end, None)
            return curve

        curve = refit(ends[0], None)
        forecasts = curve.value(at[:1]).repeat(len(at))
        here = 0
        stride = longest
        for _ in counted(count(), "Backtest, refits"):
            if here == last:
                break
            there = min(here + stride, last, *shocks[shocks > here])
            refitted = refit(ends[there], curve)
            forecasts[[there]] = refitted.value(at[[there]])
            if there > here + 1:
                stretch = slice(here, there + 1)
                updated = model.forecasts(curve, Task(x, y, sigma), ends[stretch], at[stretch])
                typical = rms(y[self.targets[stretch]] - updated)
                if not abs(updated[-1] - forecasts[there]) <= TRUSTED * typical + EXACT * abs(updated[-1]):
                    stride = (there - here) // 2
                    continue
                forecasts[here:there] = updated[:-1]
            curve = refitted
            here = there
            stride = min(stride + 1 + stride // 2, longest)
        return model.rung.back(forecasts)


@quietly
def bootstrap(fit: Estimate, n: int = 2000, seed: int = 0) -> Table:
    """The parameters fitted to each of n resamples of the points."""
    if fit.criterion == "minimax":
        raise FitError("The bootstrap is not valid for a minimax fit, which rests on a few extreme points.")
    if not fit.params or fit.dof <= 0:
        raise FitError("The bootstrap needs a model with parameters, and more points than parameters.")
    check_count(n, "n counts resamples")
    fit = replace(fit, points=fit.points.in_order())
    size = fit.points.n
    factor = fit.curve.factor
    linear = fit.model.linear and fit.criterion == "squares" and not fit.reweighted and factor.size
    batch = 1 + BATCH // (size * len(factor)) if linear else 1
    system = standardised(np.vstack([fit.curve.modes(fit.points.x), fit.working.residuals]), fit.working.sigma)
    random = np.random.RandomState(seed)  # the one generator whose numbers NumPy promises never to change
    kept: list = []
    tries = 0
    for wanted in counted(iter(lambda: n - len(kept), 0), "Resampling, batches"):  # until no more are wanted
        picks = random.randint(size, size=(min(wanted, batch), size))
        tries += len(picks)
        if linear:
            kept.extend(fit.moved(_moves(system, picks) @ factor.T))
        else:
            with suppress(FitError):
                curve = minimise(fit.points.take(*picks), fit.model, fit.criterion, near=fit.curve)
                if curve.warnings == fit.curve.warnings:
                    kept.append(curve.p)
        if tries > SPARE_DRAWS + DRAWS_EACH * len(kept):
            raise FitError(f"Only {len(kept)} of {tries} resamples could be fitted. The bootstrap needs more points.")
    draws = np.transpose(kept)
    notes = f"{n:,} resamples of the {size:,} points; {tries - n:,} that could not be fitted were redrawn."
    if (unknown := np.isnan(factor).any(axis=1)).any():
        draws[unknown] = np.nan
        notes += " A parameter that the data cannot determine has no values."
    return Table(dict(zip(fit.params, draws)), notes=notes)


def _moves(system: Array, picks: Array) -> Array:
    """How far each resample moves a linear fit along its modes. The system holds the modes, and last the residuals.

    A resample only changes how often each point counts, so regress the residuals on the modes with those weights. The
    modes are then still nearly orthonormal, so the normal equations are safe.
    """
    size = picks.shape[1]
    picks += np.arange(0, picks.size, size)[:, None]  # so that each resample is counted apart
    counts = np.bincount(picks.ravel(), minlength=picks.size).reshape(-1, 1, 1, size)
    normal = np.vecdot(counts * system[:-1, None], system)  # each matrix, beside its right-hand side
    normal = normal[np.linalg.eigvalsh(normal[..., :-1])[:, 0] > SINGULAR]
    return np.linalg.solve(normal[..., :-1], normal[..., -1:])[..., 0]
