"""Lesson 13: nearly as many predictors as points, and two penalties that tame them."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from lsqkit.common import Array, FitError
from lsqkit.demos.drawing import limits, tidy, with_unit
from lsqkit.points import Points, check_points
from lsqkit.showing.lettering import as_written
from lsqkit.showing.plots import BLUE, GREEN, GREY, ORANGE
from lsqkit.showing.sliders import Demo, explore
from lsqkit.text import number

__all__ = ["shrink_the_budget", "starve_the_fit", "turn_the_penalty"]

SPLITS = 15  # odd, so that one of them has the median error
SIZES = 24  # of the training set, at most
FEWEST_UNSEEN = 10  # points left to score a fit on
FOLDS = 10
POWERS = np.arange(-10, 4.5, 0.5)  # of ten, for the penalty
ANGLES = np.linspace(0, 2 * np.pi, 7201)  # they include the four corners, and place a touching point to three digits
TRAINING: dict[str, Any] = {"color": BLUE, "marker": "o", "markersize": 4}
UNSEEN: dict[str, Any] = {"color": GREEN, "marker": "o", "markersize": 4, "markerfacecolor": "white"}


def _rms(values: Array) -> Array:
    return np.sqrt(np.mean(values**2, axis=-1))


def _several(x: Any, y: Any, data: Any) -> Points:
    """Check a demo's data, which need two or more numerical predictors."""
    points = check_points(x, y, None, data)
    if not points.several:
        raise FitError("This demo needs several predictors. Give x as a list of names in data.")
    for variable, values in zip([*points.predictors, points.response], [*points.x.T, points.y]):
        if variable.levels:
            raise FitError(f"This demo needs numbers, but {variable.name} holds groups. Leave it out.")
        if np.ptp(values) == 0:
            raise FitError(f"{variable.name} has the same value at every point, and this demo needs it to vary.")
    return points


def _standardised(x: Array, training: Any = slice(None)) -> Array:
    """Every row, in the training rows' means and standard deviations. A column that is constant there is centred."""
    spread = np.where(np.ptp(x[training], axis=0) > 0, x[training].std(axis=0), 1)
    return (x - x[training].mean(axis=0)) / spread


def _label(ax: Axes, across: str, up: str) -> None:
    ax.set_xlabel(across, **as_written(across))
    ax.set_ylabel(up, **as_written(up))


def starve_the_fit(x: Any, y: Any, *, data: Any = None) -> Demo:
    """Fit several predictors to fewer and fewer points, and score each fit on its own points and on the rest."""
    points = _several(x, y, data)
    y = points.y
    design = np.column_stack([np.ones(len(y)), _standardised(points.x)])
    fewest = design.shape[1]
    room = len(y) - FEWEST_UNSEEN - fewest
    if room < 1:
        raise FitError(f"This demo needs more than {fewest + FEWEST_UNSEEN} points, and the data have {len(y)}.")
    if np.linalg.matrix_rank(design) < fewest:
        raise FitError("One predictor is a combination of the others. Leave it out.")
    step = max(room // SIZES, 1)
    sizes = fewest + step * np.arange(min(room + 1, SIZES))
    random = np.random.RandomState(0)
    orders = [random.permutation(len(y)) for _ in range(SPLITS)]

    def median_split(size: int) -> tuple[Array, Array]:
        """The rows, training rows first, and their fitted values, for the split with the median error on the rest."""
        splits = [(rows, design[rows] @ _least_squares(design[rows[:size]], y[rows[:size]])) for rows in orders]
        errors = [_rms(y[rows[size:]] - fitted[size:]) for rows, fitted in splits]
        rows, fitted = splits[np.argsort(errors)[SPLITS // 2]]
        return y[rows], fitted

    shown = [median_split(size) for size in sizes]
    misses = [measured - fitted for measured, fitted in shown]
    training = np.array([tidy(float(_rms(miss[:size])), 1e3 * y.std()) for miss, size in zip(misses, sizes)])
    unseen = np.array([_rms(miss[size:]) for miss, size in zip(misses, sizes)])

    def backdrop(left: Axes, right: Axes) -> None:
        left.plot(limits(y), limits(y), color=GREY, linewidth=1)
        left.set(xlim=limits(y), ylim=limits(y, margin=1))
        _label(left, f"measured {points.response.label}", f"predicted {points.response.label}")
        right.set(xlim=limits(sizes), ylim=limits(training, unseen))
        _label(right, "training samples", with_unit("RMSE", points.y_unit))

    def draw(left: Axes, right: Axes, samples: int) -> str:
        i = (samples - fewest) // step
        measured, fitted = shown[i]
        left.plot(measured[:samples], fitted[:samples], linestyle="", label="training", **TRAINING)
        left.plot(measured[samples:], fitted[samples:], linestyle="", label="unseen", **UNSEEN)
        right.plot(sizes[i:], training[i:], **TRAINING)
        right.plot(sizes[i:], unseen[i:], linestyle="--", **UNSEEN)
        return f"Training RMSE: {number(training[i], 2)}      RMSE on the unseen samples: {number(unseen[i], 2)}"

    return explore(draw, backdrop, samples=(fewest, int(sizes[-1]), step, int(sizes[-1])))


def _least_squares(design: Array, y: Array) -> Array:
    """By QR, which is several times quicker than `lstsq`, unless these rows leave a coefficient open."""
    columns = design.shape[1]
    triangle = np.asarray(np.linalg.qr(np.column_stack([design, y]), mode="r"))[:columns]
    diagonal = np.abs(triangle.diagonal())
    if tidy(diagonal.min(), diagonal.max()) == 0:
        return np.linalg.lstsq(design, y)[0]
    return np.linalg.solve(triangle[:, :-1], triangle[:, -1])


def _ridge_path(x: Array, y: Array, training: Array) -> tuple[Array, Array]:
    """For each penalty, a row of coefficients and a row of predictions at every point. One SVD serves them all."""
    z = _standardised(x, training)
    mean = y[training].mean()
    u, singular, vt = np.linalg.svd(z[training], full_matrices=False)
    factors = singular / (singular**2 + 10 ** POWERS[:, None])
    coefficients = (factors * (u.T @ (y[training] - mean))) @ vt
    return coefficients, mean + coefficients @ z.T


def turn_the_penalty(x: Any, y: Any, *, data: Any = None) -> Demo:
    """Raise ridge regression's penalty, and watch its coefficients, its training error and its ten-fold error."""
    points = _several(x, y, data)
    x, y = points.x, points.y
    if len(y) < FOLDS:
        raise FitError(f"This demo needs {FOLDS} points, one for each fold, and the data have {len(y)}.")
    coefficients, fitted = _ridge_path(x, y, np.full(len(y), True))
    fold = np.random.RandomState(0).permutation(len(y)) % FOLDS
    predicted = np.empty_like(fitted)
    for k in range(FOLDS):
        predicted[:, fold == k] = _ridge_path(x, y, fold != k)[1][:, fold == k]
    training = _rms(y - fitted)
    validated = _rms(y - predicted)
    largest = np.abs(coefficients).max(axis=1)
    top = 10 ** np.ceil(np.log10(max(largest.max(), y.std())))
    places = np.arange(1, x.shape[1] + 1)

    def backdrop(left: Axes, right: Axes) -> None:
        left.axhline(0, color=GREY, linewidth=1)
        left.set_yscale("symlog", linthresh=top / 1e5)
        ticks = top * np.array([-1, -1e-2, -1e-4, 0, 1e-4, 1e-2, 1])
        left.set(xlim=limits(places, margin=0.03), ylim=(-2 * top, 2 * top), yticks=ticks)
        _label(left, "predictor", with_unit("coefficient", points.y_unit))
        right.set(xlim=limits(POWERS, margin=0.04), ylim=(0, 1.08 * validated.max()))
        _label(right, "log₁₀ of the penalty", with_unit("RMSE", points.y_unit))

    def draw(left: Axes, right: Axes, log10_penalty: float) -> str:
        i = int(np.abs(POWERS - log10_penalty).argmin())
        reached = slice(i + 1)
        left.plot(places, coefficients[i], ".-", color=ORANGE, linewidth=0.7)
        right.plot(POWERS[reached], training[reached], label="training", **TRAINING)
        right.plot(POWERS[reached], validated[reached], linestyle="--", label="cross-validated", **UNSEEN)
        return (
            f"Training RMSE: {number(training[i], 3)}      Cross-validated RMSE: {number(validated[i], 3)}      "
            f"Largest coefficient: {number(largest[i], 2)}"
        )

    return explore(draw, backdrop, log10_penalty=(POWERS[0], POWERS[-1], 0.5, POWERS[0]))


def shrink_the_budget(x: Any, y: Any, *, data: Any = None) -> Demo:
    """Hold two standardised coefficients inside a circle (ridge) and a diamond (lasso), and shrink both."""
    points = _several(x, y, data)
    if len(points.predictors) != 2:
        raise FitError(f"This demo draws two coefficients, and x names {len(points.predictors)} predictors.")
    z = _standardised(points.x)
    if np.linalg.matrix_rank(z) < 2:
        raise FitError(f"{points.x_name} lie on one line, so least squares cannot tell them apart.")
    best = np.linalg.lstsq(z, points.y - points.y.mean())[0]
    if tidy(np.abs(best).max(), points.y.std()) == 0:
        raise FitError("Both coefficients are zero already, so there is nothing to shrink.")
    triangle = np.linalg.qr(z, mode="r")  # the SSE exceeds its least by the squared length of triangle @ (c - best)
    circle = np.array([np.cos(ANGLES), np.sin(ANGLES)]).round(12) + 0.0  # so that a corner has an exact, unsigned 0
    outlines = [circle / np.linalg.norm(circle, norm, axis=0) * np.linalg.norm(best, norm) for norm in (2, 1)]
    ring = np.linalg.solve(triangle, circle[:, ::40])
    reach = 1.25 * np.abs(best).sum()
    first, second = (predictor.name for predictor in points.predictors)

    def backdrop(left: Axes, right: Axes) -> None:
        for ax, title in [(left, "Ridge"), (right, "Lasso")]:
            ax.axhline(0, color=GREY, linewidth=1)
            ax.axvline(0, color=GREY, linewidth=1)
            ax.set(xlim=(-reach, reach), ylim=(-reach, reach), aspect="equal", title=title)
            _label(ax, with_unit(f"c for {first}", points.y_unit), with_unit(f"c for {second}", points.y_unit))
            ax.plot(*best, "k+", markersize=12, label="least squares" if ax is left else None)

    def draw_panel(ax: Axes, outline: Array, labelled: bool) -> str:
        distances = np.linalg.norm(triangle @ (outline - best[:, None]), axis=0)
        touching = outline[:, distances.argmin()]
        labels = ["allowed", "contour of the SSE", "best allowed"] if labelled else [None] * 3
        ax.fill(*outline[:, ::40], facecolor=(BLUE, 0.2), edgecolor=BLUE, label=labels[0])
        ax.plot(*(best[:, None] + distances.min() * ring), "--", color=GREEN, linewidth=1.5, label=labels[1])
        ax.plot(*touching, "o", color=ORANGE, label=labels[2])
        return f"{first} {number(touching[0], 2)}, {second} {number(touching[1], 2)}"

    def draw(left: Axes, right: Axes, budget: float) -> str:
        ridge = draw_panel(left, budget * outlines[0], labelled=True)
        lasso = draw_panel(right, budget * outlines[1], labelled=False)
        return f"Ridge: {ridge}      Lasso: {lasso}"

    demo = explore(draw, backdrop, budget=(0.1, 1.0, 0.02, 1.0))
    demo.draggable(lambda budget: (budget * outlines[0][0, 0], 0))
    return demo.draggable(lambda budget: (budget * outlines[1][0, 0], 0), panel=1)
