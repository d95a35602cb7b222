"""The bootstrap: fit again and again, to points that are drawn from the data with replacement. Lesson 09 teaches it."""

from contextlib import suppress
from dataclasses import replace

import numpy as np

from lsqkit.common import Array, FitError, check_count, counted, quietly, standardised
from lsqkit.tables.table import Table

from .estimate import Estimate
from .noise import minimise

BATCH = 100_000  # numbers to resample at a time
SPARE_DRAWS = 200  # the bootstrap gives up after so many resamples...
DRAWS_EACH = 20  # ...and so many more for each that could be fitted
SINGULAR = 1e-12  # a resample's normal equations have no solution if an eigenvalue is less than this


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
    counts = np.bincount(picks.ravel(), minlength=picks.size).astype(float).reshape(-1, 1, 1, size)
    normal = np.vecdot(counts * system[:-1, None], system)  # each matrix, beside its right-hand side
    normal = normal[np.linalg.eigvalsh(normal[..., :-1])[:, 0] > SINGULAR]
    return np.linalg.solve(normal[..., :-1], normal[..., -1:])[..., 0]
