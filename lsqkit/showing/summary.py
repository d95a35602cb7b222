"""What a fit and a prediction say about themselves, as text and as HTML."""

import re
from collections.abc import Iterator
from math import isfinite, isnan, log10

import numpy as np

from lsqkit.common import quietly
from lsqkit.fitting import diagnostics, equations, intervals
from lsqkit.fitting.result import Fit
from lsqkit.models.regression import Regression
from lsqkit.text import (
    for_html,
    html_table,
    listing,
    number,
    p_value,
    plus_minus,
    printable,
    rounded,
    rounded_limit,
    text_table,
    times_ten,
)

from .typesetting import latex

METHODS = {
    "squares": "least squares",
    "absolute": "least absolute deviations",
    "minimax": "minimax",
    "poisson": "Poisson likelihood",
}
OBJECTIVES = {"squares": "χ²", "absolute": "Σ|{}|", "minimax": "max |{}|", "poisson": "deviance"}
VISIBLE = 2e-4  # the equation may stray from the curve by this share of its rise, which no picture would show
ROUNDING = 1e-13  # an interval narrower than this share of its value is rounding error
CERTAIN = 0.99  # a greater p-value is shown as 1, where the curve passes through every point
BRIEF = np.timedelta64(10, "s")  # a longer interval of dates is shown in whole seconds
MOST_LINES = 12  # of an interval at many x


def as_text(fit: Fit) -> str:
    title, equation, notes = _summary(fit)
    heading = f"{title}\ny = {equation}\n" if equation else f"{title}\n"
    return printable(heading) + text_table(_parameters(fit) if fit.params else [], notes)


def as_html(fit: Fit) -> str:
    title, equation, notes = _summary(fit)
    formula = rf"<p>\(y = {latex(equation)}\)</p>" if equation else ""
    table = html_table(_parameters(fit), notes)
    return f"<div><p><b>{for_html(title)}</b></p>{formula}{table}</div>"


def _summary(fit: Fit) -> tuple:
    """A title, the equation with just the digits that a picture of the curve would need, and the notes."""
    points = fit.points
    model = "multiple regression" if isinstance(fit.model, Regression) else fit.model.name
    if fit.params:
        model += f" by {'weighted ' if points.relative else ''}{METHODS[fit.criterion]}"
    if points.sigma_x is not None:
        model += " with errors in x"
    count = f"{points.n:,} point{'s' if points.n > 1 else ''}"
    predictors = listing(predictor.label for predictor in points.predictors)
    title = f"{points.response.label} against {predictors}: {model}, {count}"
    return title, equations.shortest(fit, VISIBLE), [*filter(None, _notes(fit))]


@quietly
def _parameters(fit: Fit) -> list:
    """The rows of the table of parameters, with its header first."""
    states = dict.fromkeys(fit.model.fixed, " (fixed)") | dict.fromkeys(fit.curve.on_bound, " (on its bound)")
    plain = {name: number(value, 6) + states.get(name, "") for name, value in fit.params.items()}
    if fit.why_none:
        return [["parameter", "estimate"], *plain.items()]
    profiled = fit.is_profiled
    no_error = fit.is_exact() and not fit.knows_noise
    rows = [["parameter", "estimate ± standard error", "95% profile interval" if profiled else "95% interval"]]
    for name, value, error, *ends in zip(*fit.table().values()):
        if no_error and error > 0:
            error = 0
        lopsided = error and (profiled or name in fit.curve.logged)  # then each end has a size of its own
        shown = [rounded_limit(end, value, error) if lopsided else rounded(end, error) for end in ends]
        limits = times_ten(" to ".join(shown)).replace("inf", "∞")
        estimate = plain[name] if name in states else plus_minus(value, error)
        rows.append([name, estimate, "–" if name in states or isnan(ends[0]) else limits])
    return rows


def _statistics(fit: Fit) -> Iterator:
    weighted = fit.points.sigma is not None
    if fit.is_exact():
        yield "The curve passes through every point."
        if fit.points.has_error_bars and fit.p_value > CERTAIN:
            yield "χ² = 0, p = 1"
        return
    nines = int(-log10(1 - fit.r2)) if 0 < fit.r2 < 1 else 0
    quality = [f"R² = {number(fit.r2, min(max(4, nines + 2), 12))}"]
    if fit.criterion != "squares" or fit.points.has_error_bars:
        objective = OBJECTIVES[fit.criterion].format("r/σ" if weighted else "r")
        quality.append(f"{objective} = {number(fit.objective, 3 if fit.criterion == 'squares' else 4)}")
    if not isnan(fit.f_statistic):
        quality.append(f"F = {number(fit.f_statistic)}")
    if not isnan(fit.p_value):
        quality.append(p_value(fit.p_value))
    yield ", ".join(quality)
    scatter = f"RMSE = {number(fit.rmse, 3)}"
    if fit.criterion == "squares" and not weighted:
        scatter = f"error variance = {number(fit.residual_sd**2, 3)}, residual SD = {number(fit.residual_sd, 3)}"
    elif fit.points.relative and not fit.why_none:
        scatter += f", residual SD at weight 1 = {number(fit.scatter, 3)}"
    yield f"{scatter}, degrees of freedom = {number(fit.dof, 3)}"


def _notes(fit: Fit) -> Iterator:
    """The lines below the table. Some may be empty."""
    yield from _statistics(fit)
    yield fit.points.note
    yield from fit.curve.notes + fit.curve.warnings
    scale = fit.model.rung.label("y")
    if scale != "y" and fit.reweighted:
        yield f"The fit used {scale}, with the weights carried over at the fitted curve."
    elif scale != "y":
        also = " and F" if isfinite(fit.f_statistic) else ""
        yield f"The fit{also} used {scale}; R² and the scatter are measured in y itself."
    if isnan(fit.r2):
        yield "No R² or F: y does not vary." if isfinite(fit.sse) else "No R²: the curve is not finite."
    if fit.why_none:
        yield f"No standard errors, intervals or AICc: {fit.why_none}."
    elif fit.why_no_errors:
        yield f"No standard errors or band: {fit.why_no_errors}."
    elif not fit.knows_noise and isnan(fit.f_statistic) and np.ptp(fit.points.y):
        yield "No F or p: that test needs a linear model made of a constant and further terms."
    elif fit.criterion == "poisson" and isnan(fit.p_value) and fit.dof > 0:
        yield "No p: some expected counts are too small for the deviance to test the fit."
    yield from diagnostics.read_residuals(fit)


@quietly
def interval_text(interval: intervals.Interval) -> str:
    """A line for each value, with its limits if it has any."""
    values, lows, highs = map(np.ravel, (interval.value, interval.low, interval.high))
    derived = interval.stderr > 0
    lines = []
    for ends in zip(values[:MOST_LINES], lows, highs):
        value, low, high = ends
        if values.dtype.kind == "M":
            stamps = np.datetime_as_string(ends, None if high - low < BRIEF else "s")
            shown = [re.sub(r"T(?=\d)", " ", end) for end in stamps]
        else:
            reach = interval.stderr if derived else min(value - low, high - value)
            noise = ROUNDING * abs(value)
            if not reach > noise:
                reach = 0
            shown = [rounded(end, reach) for end in ends]
            if derived:
                shown = [plus_minus(value, reach), *map(times_ten, shown[1:])]
            elif low.is_integer() and high.is_integer() and max(reach, noise) < 10:  # counts
                shown[1:] = f"{low:.0f}", f"{high:.0f}"
        lines.append(shown[0] if np.isnan([low, high]).all() else "{}, from {} to {}".format(*shown))
    if len(values) > MOST_LINES:
        lines.append(f"… {len(values):,} values in all")
    return printable("\n".join(lines + interval.notes))
