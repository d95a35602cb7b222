"""Lesson 09: two kinds of interval, forecasts made from the past, and a challenge whose answer is sealed."""

import contextlib
import math
from collections.abc import Sequence
from itertools import cycle
from numbers import Integral, Real
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from ipywidgets import SelectionSlider
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from lsqkit import models
from lsqkit.choosing import compare
from lsqkit.common import Array, FitError
from lsqkit.demos.drawing import label_axes, limits, points_of, with_unit
from lsqkit.fitting.fit import as_model
from lsqkit.fitting.intervals import Interval
from lsqkit.fitting.result import Fit
from lsqkit.models.base import Model
from lsqkit.points import Points, check_points
from lsqkit.showing.plots import BLUE, GREEN, GREY, ORANGE, PINK, draw_points
from lsqkit.showing.sliders import Demo, explore
from lsqkit.tables.datasets import dataset
from lsqkit.tables.table import Table
from lsqkit.text import for_plot, listing, number

__all__ = ["band_or_interval", "carry_on", "open_envelope", "stand_in_the_year", "what_happened"]

SIZES = [5, 10, 20, 50, 100, 200, 500]
MOST_STANDS = 40
FORECAST_FILE = Path("my_forecast.txt")
HOLLOW: dict[str, Any] = {"color": "black", "markerfacecolor": "white"}


def _holds(interval: Interval, values: Any) -> Any:
    return (interval.low <= values) & (values <= interval.high)


def _shade(ax: Axes, x: Array, interval: Interval, label: str) -> None:
    ax.fill_between(x, interval.low, interval.high, color=ORANGE, alpha=0.25, linewidth=0, label=label)


def band_or_interval(x: Any, y: Any, *, data: Any = None) -> Demo:
    """Take the fitted line and its scatter as the truth, and fit ever more made-up readings drawn from it."""
    given = points_of(x, y, data)
    truth, random = Fit.of(given, models.line), np.random.RandomState(0)
    if not truth.residual_sd > 0:
        raise FitError("This demo needs at least three points, with some scatter about their line.")
    grid = np.linspace(given.x.min(), given.x.max(), 61)
    middle, reach = len(grid) // 2, 4 * truth.residual_sd
    fresh_x = random.uniform(grid[0], grid[-1], 1000)
    fresh_y = truth(fresh_x) + random.normal(0, truth.residual_sd, len(fresh_x))
    noise = random.normal(0, truth.residual_sd, (20, SIZES[-1]))

    def backdrop(ax: Axes) -> None:
        label_axes(ax, given)
        ax.plot(fresh_x, fresh_y, ".", color="0.75", markersize=3, zorder=0, label="1,000 new readings")
        ax.plot(grid, truth(grid), color="black", linewidth=1, label="true line")
        ax.set(xlim=limits(grid, margin=0.02), ylim=limits(truth(grid) - reach, truth(grid) + reach, margin=0))

    def draw(ax: Axes, points: int, sample: int) -> str:
        at = np.linspace(grid[0], grid[-1], points)
        readings = Points(at, truth(at) + noise[sample - 1, :points])
        fit = Fit.of(readings, models.line)
        band, interval = fit.band(grid), fit.predict(grid)
        draw_points(ax, readings, label="readings fitted", markersize=5 if points <= 50 else 3)
        _shade(ax, grid, band, "band")
        ax.plot(grid, band.value, color=ORANGE, label="fitted line")
        ax.plot(grid, interval.low, "--", color=GREEN, label="prediction interval")
        ax.plot(grid, interval.high, "--", color=GREEN)
        return "\n".join(
            f"The {name} reaches ± {number(shown.high[middle] - shown.value[middle], 3)} in the middle, "
            f"and holds {_holds(method(fresh_x), fresh_y).mean():.0%} of the new readings."
            for name, shown, method in [("band", band, fit.band), ("prediction interval", interval, fit.predict)]
        )

    return explore(draw, backdrop, points=SelectionSlider(options=SIZES, value=10), sample=(1, len(noise), 1, 1))


def carry_on(x: Any, y: Any, candidates: Sequence[Any], until: Any, *, data: Any = None) -> None:
    """Draw each model through the data and on to x = `until`, with its 95% prediction interval."""
    points, until, ax = (
        points_of(x, y, data),
        float(check_points(x, y, None, data).predictor.from_user(until)),
        plt.gca(),
    )
    grid = np.linspace(min(points.x.min(), until), max(points.x.max(), until), 300)
    ax.axvspan(points.x.min(), points.x.max(), color="0.95", zorder=0)
    for model, (colour, dashes) in zip(candidates, cycle([(ORANGE, "-"), (GREEN, "--"), (PINK, "-."), (BLUE, ":")])):
        fit = Fit.of(points, as_model(model))
        interval = fit.predict(grid)
        ax.plot(grid, interval.value, dashes, color=colour, label=for_plot(fit.model.name))
        ax.fill_between(grid, interval.low, interval.high, color=colour, alpha=0.2, linewidth=0)
    draw_points(ax, points, color="black", markersize=4)
    label_axes(ax, points)
    ax.legend()
    plt.show()


def _fits_so_far(points: Points, model: Model, stands: Array) -> dict[float, Fit]:
    """The fit to what was known at each stand. An early one may fail, and is left out; the last must not."""
    fits = {}
    for stand in stands[:-1]:
        with contextlib.suppress(FitError):
            fits[stand] = Fit.of(points.take(points.x <= stand), model)
    return fits | {stands[-1]: Fit.of(points, model)}


def _record(points: Points, fits: dict[float, Fit], targets: dict[float, float]) -> Array:
    """A row for each point that was forecast: from where, its x and y, the forecast, and the ends of its interval."""
    rows = []
    for stand, fit in fits.items():
        if stand in targets:
            at, ahead = targets[stand], fit.predict(targets[stand])
            rows += [(stand, at, y, ahead.value, ahead.low, ahead.high) for y in points.y[points.x == at]]
    if not rows:
        raise FitError("No forecast could be made from the past alone. Try a shorter horizon, or a simpler model.")
    return np.array(rows)


def stand_in_the_year(x: Any, y: Any, model: Any, horizon: int = 1, *, data: Any = None) -> Demo:
    """Fit only what was known at some x, forecast `horizon` distinct x ahead, and see what came next."""
    points, model = points_of(x, y, data).in_order(), as_model(model)
    if not isinstance(horizon, Integral) or horizon < 1:
        raise FitError(f"horizon counts distinct x ahead, so it is a whole number of at least 1, not {horizon!r}.")
    places = np.unique(points.x)
    first = len(places) // 2 - 1  # as in the backtest
    stands = places[np.unique(np.linspace(first, len(places) - 1, MOST_STANDS).round().astype(int))]
    fits, targets = _fits_so_far(points, model, stands), dict(zip(places, places[horizon:]))
    made, at, actual, value, low, high = _record(points, fits, targets).T
    held, bounded = (low <= actual) & (actual <= high), np.isfinite(high - low)
    end = places[-1] + horizon * (places[-1] - places[-2])
    ceilings = {stand: fit.params["K"] for stand, fit in fits.items() if model is models.logistic}

    def backdrop(left: Axes, right: Axes) -> None:
        beyond = np.clip([*ceilings.values(), fits[places[-1]](end)], *limits(points.y, margin=1))
        label_axes(left, points)
        left.set(xlim=limits(points.x, end, margin=0.03), ylim=limits(points.y, beyond))
        label_axes(right, points, with_unit("observed − forecast", points.y_unit, "\n"))
        right.axhline(0, color="0.8", linewidth=1)
        right.set(xlim=limits(at), ylim=limits(actual - value, (low - value)[bounded], (high - value)[bounded], 0))
        right.xaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))

    def draw(left: Axes, right: Axes, stand_in: float) -> str:
        fit, done, target = fits[stand_in], made <= stand_in, targets.get(stand_in, end)
        whole, ahead = np.linspace(places[0], end, 120), np.linspace(stand_in, end, 40)
        draw_points(left, fit.points, label="known")
        draw_points(left, points.take((stand_in < points.x) & (points.x <= target)), label="came next", **HOLLOW)
        left.plot(whole, fit(whole), color=ORANGE, label=for_plot(model.name))
        _shade(left, ahead, fit.predict(ahead), "95% interval")
        if ceilings:
            left.axhline(ceilings[stand_in], color=GREY, linestyle=":", label="ceiling")
        right.vlines(at[done], (low - value)[done], (high - value)[done], color=ORANGE, alpha=0.25, linewidth=9)
        for rows, marker, colour, name in [(held, "o", GREEN, "held"), (~held, "X", "black", "not held")]:
            right.plot(at[done & rows], (actual - value)[done & rows], marker, color=colour, markersize=8, label=name)
        return describe(stand_in)

    def describe(stand: float) -> str:
        now, done = np.flatnonzero(made == stand), (made <= stand) & bounded
        news = "What comes next is not in the data."
        if len(now):
            i = now[0]
            reach = f", from {number(low[i])} to {number(high[i])}" if bounded[i] else ""
            news = f"Forecast for {at[i]:g}: {number(value[i])}{reach}. It was {listing(map(number, actual[now]), 4)}."
        notes = []
        if done.any():
            notes.append(f"So far the interval has held {held[done].sum()} of {done.sum()}.")
        if ceilings:
            notes.append(f"The ceiling is now {number(ceilings[stand], 3)}.")
        if len(fits) < len(stands):
            notes.append(f"No fit was possible at {len(stands) - len(fits)} of the stands.")
        return f"{news}\n{' '.join(notes)}"

    when = SelectionSlider(options=[(f"{stand:.10g}", stand) for stand in fits])
    return explore(draw, backdrop, stand_in=when)


def what_happened(fit: Fit, x: Any, y: Any, guess: tuple[float, float] | None = None, *, data: Any = None) -> None:
    """Draw a fit's forecasts with the later points x and y, and a `guess` (x, y) unless that is NaN."""
    later, past = check_points(x, y, None, data), fit.points
    end = past.predictor.from_user(later.predictor.to_user(later.x)).max()
    if not end > past.x.max():
        raise FitError(
            f"The later points must go beyond the fit's data, which end at {past.predictor.show(past.x.max())}."
        )
    recent = past.take(past.x >= past.x.max() - (end - past.x.max()))
    grid, ax = past.predictor.to_user(np.linspace(recent.x.min(), end, 200)), plt.gca()
    draw_points(ax, recent, label="known")
    ax.plot(grid, fit(grid), color=ORANGE, label=for_plot(fit.model.name))
    _shade(ax, grid, fit.predict(grid), "95% prediction interval")
    draw_points(ax, later, label="what happened", **HOLLOW)
    if guess and not math.isnan(guess[1]):
        ax.plot(*guess, "*", color=GREEN, markersize=15, label="your guess")
    label_axes(ax, past)
    ax.legend()
    plt.show()


def open_envelope(forecast: Any, low: Any, high: Any) -> Table | None:
    """Commit to a forecast of US GDP in 2008 and a 95% interval. Only then is the answer read, shown and scored.

    Only the first try counts: it is kept in my_forecast.txt, in the current folder, and every later call scores that.
    """
    mine: tuple[Any, ...] = (forecast, low, high)
    if FORECAST_FILE.exists():
        mine = forecast, low, high = _first_try()
        print(f"Only your first try counts: {forecast:g}, from {low:g} to {high:g}. It is kept in {FORECAST_FILE}.")
    if any(value is ... for value in mine):
        print("Still sealed. Replace all three ... with numbers, and run the cell again.")
        return None
    if not all(isinstance(value, Real) and math.isfinite(value) for value in mine):
        raise ValueError(f"Still sealed. Give three plain numbers, in billions of dollars, not {mine!r}.")
    if not (low <= forecast <= high and low < high):
        raise ValueError(f"Still sealed. The forecast, {forecast:g}, must lie between low and a greater high.")
    past = points_of("year", "GDP", dataset("us_gdp"))
    if not past.y.min() / 2 < forecast < 100 * past.y.max():  # a slip of the unit should not spend the only try
        raise ValueError(f"Still sealed. Is {forecast:g} in billions? The data end at {past.y[-1]:,.0f}.")
    FORECAST_FILE.write_text(" ".join(str(float(value)) for value in mine) + "\n", encoding="utf-8")
    future = points_of("year", "GDP", dataset("us_gdp_sealed"))
    ax = plt.gca()
    draw_points(ax, past, label="known")
    draw_points(ax, future, label="what happened", **HOLLOW)
    ax.vlines(future.x[-1], low, high, color=GREEN, label="your interval")
    ax.plot(future.x[-1], forecast, "*", color=GREEN, markersize=15, label="your forecast")
    label_axes(ax, past)
    ax.legend()
    plt.show()
    return _scoreboard(mine, past, future.x[-1], future.y[-1])


def _first_try() -> tuple[float, float, float]:
    try:
        forecast, low, high = map(float, FORECAST_FILE.read_text(encoding="utf-8-sig").split())
    except ValueError:
        raise ValueError(f"{FORECAST_FILE} should hold a forecast, low and high. Delete it to start again.") from None
    return forecast, low, high


def _scoreboard(mine: tuple[float, ...], past: Points, at: float, actual: float) -> Table:
    """The learner's forecast, beside those of some usual models with their textbook intervals, and the baseline's."""
    rivals = [models.line, models.polynomial(2), models.polynomial(3), models.linearized(models.exponential)]
    table = compare(past.x, past.y, rivals, at=at)
    value, low, high = (np.append(own, table[name]) for own, name in zip(mine, ("forecast", "low", "high")))
    outside = np.maximum(low - actual, 0) + np.maximum(actual - high, 0)
    names, penalty = ["you", *table["model"]], high - low + 40 * outside
    numbers = {"forecast": value, "miss": actual - value, "low": low, "high": high, "penalty": penalty}
    notes = (
        f"In {at:g} it was {actual:,.0f}. Your interval {'missed' if outside[0] else 'held'} it, "
        f"and you beat {np.sum(penalty[0] < penalty[1:])} of the {len(rivals)} models on penalty.\n"
        f"Of their textbook intervals, {np.sum(outside[1:] == 0) or 'none'} held it. "
        "Those allow for noise about the curve, and not for doubt about which curve to draw.\n"
        f"Nearest forecast: {names[np.abs(actual - value).argmin()]}. As with the quartic, that is only one trial. "
        "The baseline gives no interval, so it has no penalty."
    )
    columns = {name: column.round() for name, column in numbers.items()}
    return Table({"forecaster": names, **columns}, notes=notes)
