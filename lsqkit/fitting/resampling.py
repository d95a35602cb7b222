"""Fitting again on other selections of the points: the bootstrap, leave-one-out and the backtest."""

import contextlib
from collections.abc import Iterator
from numbers import Integral
from typing import TYPE_CHECKING

import numpy as np

from lsqkit.common import Array, FitError, Map, Progress, standardised
from lsqkit.models.base import Curve, Model, Task
from lsqkit.points import Points
from lsqkit.tables.table import Table

from . import intervals, noise, quietly

if TYPE_CHECKING:
    from .result import Fit

BATCH = 100_000  # points to resample at a time
SPARE_DRAWS = 200  # the bootstrap gives up after so many resamples...
DRAWS_EACH = 20  # ...and so many more for each that could be fitted
SINGULAR = 1e-12  # a resample's normal equations have no solution if an eigenvalue is less than this
AFFORDABLE = 200  # a score that needs no more refits than this makes them all
FEW_REFITS = 16  # any other makes about so many, and more where its estimate proves unsafe
ALONE = 0.999  # a point with more leverage holds up part of the curve by itself
INFLUENTIAL = 0.1  # at a point with less leverage, the linear approximation is good to a few per cent
TRUSTED = 0.05  # how far an estimated forecast may be from the refitted one, as a share of the typical error
SHOCK = 6  # a jump in y of so many times the median one is an outlier or a break, which may upset a refit
WORSE = 1.5  # once the mean squared residual has grown by this factor, a better minimum may have opened elsewhere
MOST_NUMBERS = 2_000_000  # in the normal equations of one stretch of windows, to bound the memory


@quietly
def bootstrap(fit: "Fit", n: int = 2000, seed: int = 0) -> Table:
    """The parameters fitted to each of n resamples of the points."""
    if fit.criterion == "minimax":
        raise FitError("The bootstrap is not valid for a minimax fit, which rests on a few extreme points.")
    if not fit.params or fit.dof <= 0:
        raise FitError("The bootstrap needs a model with parameters, and more points than parameters.")
    if not isinstance(n, Integral) or n < 1:
        raise FitError(f"n counts resamples, so it is a whole number of at least 1, not {n!r}.")
    points = fit.points.in_order()
    size = len(points.y)
    direct = fit.model.linear and fit.criterion == "squares" and not fit.reweighted and fit.curve.size
    solve = _all_at_once(fit, points) if direct else None
    random = np.random.RandomState(seed)  # the one generator whose numbers NumPy promises never to change
    kept: list[Array] = []
    drawn = 0
    with Progress("Resamples") as progress:
        while len(kept) < n:
            if drawn > SPARE_DRAWS + DRAWS_EACH * len(kept):
                raise FitError(
                    f"Only {len(kept)} of {drawn} resamples could be fitted. The bootstrap needs more points."
                )
            count = min(n - len(kept), 1 + BATCH // (size * len(fit.params))) if solve else 1
            picks = random.randint(size, size=(count, size))
            kept.extend(solve(picks) if solve else _refitted(fit, points.take(picks[0])))
            drawn += count
            progress.tick(count)
    draws = np.transpose(kept)
    notes = f"{n:,} resamples of the {size:,} points; {drawn - n:,} that could not be fitted were redrawn."
    if (unknown := np.isnan(fit.curve.factor).any(axis=1)).any():
        draws[unknown] = np.nan
        notes += " A parameter that the data cannot determine has no values."
    return Table(dict(zip(fit.params, draws)), notes=notes)


def _all_at_once(fit: "Fit", points: Points) -> Map:
    """A resample only changes how often each point counts, so each is a small system in the fit's orthonormal modes."""
    curve = fit.curve
    factor = curve.factor
    x, y, sigma = fit.model.on_scale(points)
    system = standardised(np.vstack([curve.modes(x), y - curve.value(x)]), sigma)
    best = np.array(list(curve.params.values()))
    logged = [name in curve.logged for name in curve.params]

    def solve(picks: Array) -> Array:
        picks += len(y) * np.arange(len(picks))[:, None]
        counts = np.bincount(picks.ravel(), minlength=picks.size).astype(float).reshape(-1, 1, len(y))
        normal = np.vecdot((counts * system[:-1])[:, :, None], system)  # each matrix, beside its right-hand side
        normal = normal[np.linalg.eigvalsh(normal[..., :-1])[:, 0] > SINGULAR]
        moves = np.linalg.solve(normal[..., :-1], normal[..., -1:])[..., 0] @ factor.T
        return np.where(logged, best * np.exp(moves / best), best + moves)

    return solve


def _refitted(fit: "Fit", resample: Points) -> Iterator[Array]:
    """The parameters for one resample, unless it cannot be fitted."""
    with contextlib.suppress(FitError):
        curve = noise.minimise(resample, fit.model, fit.criterion, near=fit.curve)
        if curve.warnings == fit.curve.warnings:
            yield np.array(list(curve.params.values()))


def rms(errors: Array) -> float:
    return float(np.sqrt(np.mean(errors**2)))


def leave_one_out(fit: "Fit", progress: Progress) -> tuple[float, bool]:
    """The RMSE of predicting each of the ordered points from the others, and whether any of that was estimated.

    The residual without a point is its residual with it, over 1 − leverage: exactly if the fit is linear, and nearly
    otherwise. Refits correct that for every point or, if there are many, for all that have much influence.
    """
    points = fit.points
    model = fit.model
    curve = fit.curve
    n = len(points.y)
    state = fit.working
    leverage = intervals.leverage(fit, points.x)
    leverage = leverage / (1 if state.sigma is None else state.sigma**2)
    left_out = curve.leave_one_out() if curve.leave_one_out else state.residuals / (1 - leverage)
    misses = standardised(points.y - model.scale.back(state.fitted + state.residuals - left_out), points.sigma)

    is_exact = bool(curve.leave_one_out) or (model.linear and not fit.reweighted)
    needed = ~np.isfinite(misses)
    if not curve.leave_one_out:
        needed |= leverage > (ALONE if is_exact else INFLUENTIAL)
    if not is_exact and (n <= AFFORDABLE or not leverage.any()):
        needed[:] = True
    elif not is_exact:
        needed[np.argsort(leverage * misses**2)[-FEW_REFITS:]] = True  # much as Cook's distance ranks them
    for i in np.flatnonzero(needed):
        without = noise.minimise(points.take(np.arange(n) != i), model, "squares", near=curve)
        point = points.take([i])
        misses[[i]] = standardised(point.y - model.scale.back(without.value(point.x)), point.sigma)
        progress.tick()
    return rms(misses), not is_exact and not needed.all()


class Backtest:
    """Forecasts of ordered points, each made from the points at least `horizon` distinct x before it."""

    def __init__(self, points: Points, horizon: int):
        starts = np.append(0, np.flatnonzero(np.diff(points.x)) + 1)  # of each distinct x
        first = max(len(starts) // 2, 1)
        self.points = points
        self.targets = starts[first + horizon - 1 :]  # each window forecasts the points that start here...
        self.ends = starts[first:][: len(self.targets)]  # ...from those before here
        self.estimated = len(self.ends) > AFFORDABLE

    def score(self, model: Model, progress: Progress) -> float:
        """The RMSE of the forecasts. Every window counts, however few are refitted."""
        if not len(self.ends):
            raise FitError("There are too few distinct x to look so far ahead.")
        future = self.points.take(slice(self.targets[0], None))
        repeats = np.diff(self.targets, append=len(self.points.y))
        forecasts = model.scale.back(self._forecasts(model, progress))
        return rms(standardised(future.y - forecasts.repeat(repeats), future.sigma))

    def _forecasts(self, model: Model, progress: Progress) -> Array:
        """Between two refits, update the curve. If the second refit disagrees with the update, refit more often."""
        x, y, sigma = model.on_scale(self.points)
        at = x[self.targets]
        longest = 1
        if self.estimated:
            longest = max(min(len(at) // FEW_REFITS, MOST_NUMBERS // (1 + len(model.parameters)) ** 2), 1)
        jumps = np.abs(np.diff(y))[self.ends - 2]  # to the newest point of each window
        largest = jumps.argsort()[-FEW_REFITS:]
        stops = np.append(largest[jumps[largest] > SHOCK * np.median(jumps)], len(at) - 1)  # always refitted
        searched = np.inf  # the mean squared residual after the last search

        def refit(end: int, near: Curve | None) -> Curve:
            """Fit the first so many points, setting out from an earlier curve while that fits as well as it did."""
            nonlocal searched
            progress.tick()
            curve = noise.minimise(self.points.take(slice(end)), model, "squares", near=near)
            if curve.optimum and curve.residual_norm:
                mean_square = curve.residual_norm**2 / end
                if near is None:
                    searched = mean_square
                elif mean_square > WORSE * searched:
                    return refit(end, None)
            return curve

        curve = refit(self.ends[0], None)
        forecasts = np.full(len(at), curve.value(at[:1])[0])
        here = 0
        stride = longest
        while here < len(at) - 1:
            there = min(here + stride, *stops[stops > here])
            refitted = refit(self.ends[there], curve)
            forecasts[there] = refitted.value(at[[there]])[0]
            if there > here + 1:
                stretch = slice(here, there + 1)
                updated = model.forecasts(curve, Task(x, y, sigma), self.ends[stretch], at[stretch])
                typical = rms(y[self.targets[stretch]] - updated)
                if not abs(updated[-1] - forecasts[there]) <= TRUSTED * typical + intervals.EXACT * abs(updated[-1]):
                    stride = (there - here) // 2
                    continue
                forecasts[here:there] = updated[:-1]
            curve = refitted
            here = there
            stride = min(stride + 1 + stride // 2, longest)
        return forecasts
