"""Setting models side by side: `compare`, `ladder` and `f_test`. None of them declares a winner."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from . import text
from .common import Array, FitError, Pair, check_count, counted, predictors_in, quietly, standardised
from .fitting import intervals
from .fitting.estimate import NEARLY_EXACT
from .fitting.fit import as_model
from .fitting.resampling import Backtest, leave_one_out, rms
from .fitting.result import Fit
from .models import line, rung
from .models.regression import Regression
from .models.rungs import Rung
from .points import Points, check_points, terms_of
from .tables.table import Shown, Table

LADDER = (3, 2, 1, 0.5, 0, -0.5, -1, -2)
LONG_NOTE = 25  # characters, beyond which a note goes below the table
NESTED = 1e-6  # the share of a sum of squares that rounding, or the end of a descent, may leave unexplained
FORECAST = ["forecast", "low", "high"]


@quietly
def ladder(x: Any, y: Any, *, data: Any = None) -> Table:
    """Try a line between every pair of rungs, and list the pairs by their RMSE in y itself, best first."""
    points = check_points(x, y, data=data).in_order()
    as_model(line, points).check(points)
    x_rungs, x_outside = _rungs(points.x, "x")
    y_rungs, y_outside = _rungs(points.y, "y")
    rows = []
    poles = []
    for x_rung, y_rung in counted(product(x_rungs, y_rungs), "Pairs of rungs"):
        fit = Fit.of(points, rung(x_rung, y_rung))
        if fit.curve.warnings:
            poles.append(f"{y_rung.label('y')} against {x_rung.label('x')}")
        else:
            slope = fit.params["slope"]
            r = slope / np.hypot(slope, fit.stderr["slope"] * fit.dof**0.5 if fit.dof else 0)  # t / √(t² + dof)
            rows.append((x_rung, y_rung, fit.rmse, r))
    notes = "rmse is in y itself. Each r is on its own scales, so r cannot rank them."
    if outside := x_outside + y_outside:
        notes += f"\nLeft out, as the data lie outside their domain: {text.listing(outside, 64)}."
    if poles:
        notes += f"\nLeft out, as the curve would cross a pole: {text.listing(poles, 64)}."
    columns = np.transpose(sorted(rows, key=lambda row: row[2]))
    return Table(dict(zip(("x_power", "y_power", "rmse", "r"), columns)), {"rmse": points.y_unit}, notes)


def _rungs(values: Array, name: str) -> tuple[list, list]:
    """The rungs that can hold these values and still tell them apart, and the labels of the others."""
    ends = np.array([values.min(), values.max()])
    kept = []
    others = []
    for step in map(Rung, LADDER):
        if step.allows(ends).all() and step.in_range(ends) and (np.ptp(step.forward(ends)) or name == "y"):
            kept.append(step)
        else:
            others.append(step.label(name))
    return kept, others


class FTest(NamedTuple):
    """What `f_test` returns. `dof` holds the extra parameters, and the larger fit's degrees of freedom."""

    statistic: float
    p_value: float
    dof: tuple[float, float]

    def __repr__(self) -> str:
        dof = f"{self.dof[0]:g} and {self.dof[1]:g} degrees of freedom"
        return f"F = {text.number(self.statistic)} on {dof}, {text.p_value(self.p_value)}"


@quietly
def f_test(smaller: Fit, larger: Fit) -> FTest:
    """The extra-sum-of-squares test: do the larger fit's extra parameters explain more than noise would?"""
    from scipy.special import fdtrc

    for fit in smaller, larger:
        if not isinstance(fit, Fit) or fit.criterion != "squares" or not fit.params:
            raise FitError('f_test takes two fits that have parameters, made with criterion="squares".')
    small_table, small_rows = _matched(smaller.points, larger.points)
    large_table, large_rows = _matched(larger.points, smaller.points)
    if not np.array_equal(small_table, large_table):
        raise FitError(
            "f_test needs two fits to the same points, with the same error bars or weights, but these fits have "
            f"different points ({len(small_rows):,} and {len(large_rows):,} of them). Look for rows with a missing "
            "value."
        )
    extra = smaller.dof - larger.dof
    if extra <= 0 or larger.dof <= 0:
        raise FitError("f_test takes the smaller fit first. The larger needs more parameters, and fewer than points.")
    if not _nested(smaller, larger, small_rows[large_rows.argsort()]):
        raise FitError(f"{smaller.model.name} is not nested in {larger.model.name}, as a special case. Use compare.")
    statistic = float(np.divide(max(smaller.objective - larger.objective, 0) / extra, larger.objective / larger.dof))
    return FTest(statistic, float(fdtrc(extra, larger.dof, statistic)), (extra, larger.dof))


def _matched(points: Points, other: Points) -> Pair:
    """Sort what the points should share with the others: y, error bars and columns. Return that, and the order."""
    columns = _columns(points)
    shared = columns.keys() & _columns(other) if points.several or other.several else columns
    rows = [points.y, points.sigma, points.sigma_x, *map(columns.get, sorted(shared))]
    table = np.array([row for row in rows if row is not None])
    order = np.lexsort(table)
    return table[:, order], order


def _columns(points: Points) -> dict:
    return {predictor.name.casefold(): x for predictor, x in zip(points.predictors, predictors_in(points.x))}


def _nested(smaller: Fit, larger: Fit, rows: Array) -> bool:
    """Can the larger model make the smaller's curve? `rows` puts the smaller's points in the order of the larger's.

    A linear fit's residuals are at right angles to any change that its model can make, and so to the gap between the
    two curves. Of a nonlinear or an exact one we can ask only that it fits as well.
    """
    if smaller.model.rung != larger.model.rung or larger.objective > smaller.objective * (1 + NESTED):
        return False
    if not larger.model.linear or larger.is_exact(NEARLY_EXACT):
        return True
    fitted, residuals, sigma, _ = larger.working
    gap = standardised(fitted - smaller.working.fitted[rows], sigma)
    return abs(standardised(residuals, sigma) @ gap) <= NESTED * smaller.objective**0.5 * larger.objective**0.5


class Comparison(Table):
    """The table that `compare` returns. `fits` holds each model's `Fit`, or None where it could not be fitted."""

    fits: tuple[Fit | None, ...] = ()

    def plot(self) -> Any:
        """A Matplotlib figure of each model's curve, with its residuals below, side by side on common scales."""
        from .showing.plots import plot_comparison

        return plot_comparison([*filter(None, self.fits)])

    def _shown(self) -> Shown:
        """A long note would make the table too wide to read, so it goes below."""
        rows, notes = super()._shown()
        marks: dict = {}
        for row in rows:
            if len(row[-1]) > LONG_NOTE:
                row[-1] = marks.setdefault(row[-1], f"[{len(marks) + 1}]")
        return rows, notes + [f"{mark} {note.removesuffix('.')}." for note, mark in marks.items()]


@quietly
def compare(
    x: Any, y: Any, models: Iterable[Any], *, horizon: int = 1, at: Any = None, sigma: Any = None, data: Any = None
) -> Comparison:
    """Score each model in y itself, beside a baseline that needs no model.

    :param models: models or functions. With several predictors, each is a list of terms, or a function.
    :param horizon: how many distinct x ahead the backtest forecasts.
    :param at: one x at which to forecast, with a 95% interval.
    """
    given = check_points(x, y, sigma, data)
    if isinstance(models, str) or not isinstance(models, Iterable) or not (models := list(models)):
        raise FitError("Give compare a list of models, such as [models.line, models.polynomial(2)].")
    check_count(horizon, "horizon counts distinct x ahead")
    where = given.x[:0]
    if at is not None:
        where, _ = given.locate(at)
        if len(where) != 1 or not np.isfinite(where).all():
            raise FitError("at takes one finite value. For several, call predict on one of the table's .fits.")
    points = given.in_order()

    names = ["model", "rmse", "aicc", "loo_rmse"]
    backtest = None
    if points.several:
        if horizon != 1:
            raise FitError("horizon cannot be combined with several predictors, which have no order to backtest in.")
        columns = points.to_columns(points.x)
        models.append([])  # with no terms, a regression is the mean
        models = [Regression(terms_of(m, columns), points) if isinstance(m, list | tuple) else m for m in models]
        notes = "The baseline is the mean."
    else:
        names.append("backtest_rmse")
        backtest = Backtest(points, horizon)
        notes = f"The backtest forecasts {horizon} ahead from {len(backtest.ends):,} growing windows."
        if backtest.estimated:
            notes += " Most update the last refit, and are checked against the next."
    rows = [_row(model, points, backtest, where) for model in counted(models, "Comparing, models")]
    if backtest:
        rows.append(_baseline(backtest, where))
    rows[-1]["model"] = "baseline"
    fits = [row.get("fit") for row in rows]

    in_y = [*FORECAST, "rmse", "loo_rmse", "backtest_rmse"]
    if sigma is not None:
        in_y = FORECAST
        notes += " Errors are in units of the error bars."
    if at is not None:
        names += FORECAST
        notes += f" Forecasts are for {points.show(where[0])}, with 95% intervals."
        notes += "".join({f" {note}" for fit in fits if fit for note in intervals.extrapolation(fit, where)})
    cells = {name: [row.get(name, np.nan) for row in rows] for name in [*names, "note"]}
    table = Comparison(cells, dict.fromkeys(in_y, points.y_unit), notes)
    table.fits = tuple(fit and replace(fit, points=given) for fit in fits[:-1])
    return table


def _row(model: Any, points: Points, backtest: Backtest | None, where: Array) -> dict:
    """One row of the comparison. A score that fails stays NaN, and the row's note says why."""
    model = as_model(model, points)
    try:
        fit = Fit.of(points, model)
    except FitError as error:
        return {"model": model.name, "note": str(error)}
    row: dict = {"model": model.name, "fit": fit, "rmse": rms(fit.residuals, points.sigma), "aicc": fit.aicc}
    notes = list(fit.curve.warnings)
    if reason := fit.why_no_aicc:
        notes.append(f"No AICc{' or interval' if len(where) and fit.why_none else ''}: {reason}")
    try:
        row["loo_rmse"], estimated = leave_one_out(fit)
        if estimated:
            notes.append("Leave-one-out refits the influential points, and goes by leverage for the rest")
    except FitError as error:
        notes.append(f"No leave-one-out: {error}")
    try:
        if backtest:
            row["backtest_rmse"] = backtest.score(backtest.forecasts(model))
    except FitError as error:
        notes.append(f"No backtest: {error}")
    if np.isnan(row.get("loo_rmse", 0) + row.get("backtest_rmse", 0)):
        notes.append("A refitted curve has no value at a point that it must predict")
    if len(where):
        notes += intervals.caveats(fit, where)
        try:
            ends = intervals.limits(fit, where, 0.95, intervals.reading_error(fit, None, ()))
        except FitError:
            ends = fit.evaluate(where)
            notes.append("No interval: the new reading needs an error bar, so call predict(x, sigma=...) on its fit")
        row.update(zip(FORECAST, ends.flat))
    return {**row, "note": ". ".join(note.removesuffix(".") for note in notes)}


def _baseline(backtest: Backtest, where: Array) -> dict:
    """No model at all: carry on along the line through the mean y at the last two distinct x."""
    points = backtest.points
    places, group = np.unique(points.x, return_inverse=True)
    means = np.bincount(group, points.y) / np.bincount(group)
    slopes = np.append(np.nan, np.diff(means) / np.diff(places))

    def carry_on(last: Array | int, x: Array) -> Array:
        return means[last] + slopes[last] * (x - places[last])

    score = backtest.score(carry_on(group[backtest.ends - 1], points.x[backtest.targets]))
    note = "repeats the last change"
    if np.isnan(score):
        note += ". No backtest: There are too few distinct x to look so far ahead"
    return dict(zip(FORECAST, carry_on(-1, where)), backtest_rmse=score, note=note)
