"""The bootstrap: fit again and again, to points that are drawn from the data with replacement. Lesson 09 teaches it."""

from collections.abc import Iterator
from contextlib import suppress
from numbers import Integral

import numpy as np

from lsqkit.common import Array, FitError, Map, Progress, standardised
from lsqkit.points import Points
from lsqkit.tables.table import Table

from . import noise, quietly
from .estimate import Estimate, values_of

BATCH = 100_000  # numbers to resample at a time
SPARE_DRAWS = 200  # the bootstrap gives up after so many resamples...
DRAWS_EACH = 20  # ...and so many more for each that could be fitted
SINGULAR = 1e-12  # a resample's normal equations have no solution if an eigenvalue is less than this


@quietly
def bootstrap(fit: Estimate, n: int = 2000, seed: int = 0) -> Table:
    """The parameters fitted to each of n resamples of the points."""
    factor = fit.curve.factor
    if fit.criterion == "minimax":
        raise FitError("The bootstrap is not valid for a minimax fit, which rests on a few extreme points.")
    if not fit.curve.params or fit.dof <= 0:
        raise FitError("The bootstrap needs a model with parameters, and more points than parameters.")
    if not isinstance(n, Integral) or n < 1:
        raise FitError(f"n counts resamples, so it is a whole number of at least 1, not {n!r}.")
    points = fit.points.in_order()
    size = len(points.y)
    linear = fit.model.linear and fit.criterion == "squares" and not fit.reweighted and factor.size
    solve = _all_at_once(fit, points) if linear else None
    batch = 1 + BATCH // (size * len(factor)) if solve else 1
    random = np.random.RandomState(seed)  # the one generator whose numbers NumPy promises never to change
    kept: list[Array] = []
    drawn = 0
    with Progress("Resamples") as progress:
        while len(kept) < n:
            if drawn > SPARE_DRAWS + DRAWS_EACH * len(kept):
                raise FitError(
                    f"Only {len(kept)} of {drawn} resamples could be fitted. The bootstrap needs more points."
                )
            picks = random.randint(size, size=(min(n - len(kept), batch), size))
            kept.extend(fit.moved(solve(picks) @ factor.T) if solve else _refitted(fit, points.take(picks[0])))
            drawn += len(picks)
            progress.tick(len(picks))
    draws = np.transpose(kept)
    notes = f"{n:,} resamples of the {size:,} points; {drawn - n:,} that could not be fitted were redrawn."
    if (unknown := np.isnan(factor).any(axis=1)).any():
        draws[unknown] = np.nan
        notes += " A parameter that the data cannot determine has no values."
    return Table(dict(zip(fit.curve.params, draws)), notes=notes)


def _all_at_once(fit: Estimate, points: Points) -> Map:
    """For a linear fit, a resample is a regression of the residuals on the modes, and says how far to move along each.

    The modes are orthonormal over all the points, and nearly so over a resample, so the normal equations are safe.
    """
    x, y, sigma = fit.model.on_scale(points)
    system = standardised(np.vstack([fit.curve.modes(x), y - fit.curve.value(x)]), sigma).T.copy()

    def solve(picks: Array) -> Array:
        rows = system.take(picks, axis=0)
        normal = rows.mT[:, :-1] @ rows  # each matrix, beside its right-hand side
        normal = normal[np.linalg.eigvalsh(normal[..., :-1])[:, 0] > SINGULAR]
        return np.linalg.solve(normal[..., :-1], normal[..., -1:])[..., 0]

    return solve


def _refitted(fit: Estimate, resample: Points) -> Iterator[Array]:
    """The parameters for one resample, unless it cannot be fitted."""
    with suppress(FitError):
        curve = noise.minimise(resample, fit.model, fit.criterion, near=fit.curve)
        if curve.warnings == fit.curve.warnings:
            yield values_of(curve)
