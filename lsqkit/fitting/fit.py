"""`fit` and `solve`: check the request, hand it to a model or a solver, and wrap the answer."""

import inspect
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from lsqkit import models
from lsqkit.common import Array, FitError, Values, quietly, warn
from lsqkit.models.base import Model
from lsqkit.models.constrained import check_bounds, check_values, constrain
from lsqkit.models.regression import Regression
from lsqkit.points import Points, check_indexes, check_points, flat, gaps, terms_of
from lsqkit.solvers.linear import CRITERIA, solve_linear
from lsqkit.solvers.qr import LinearProblem
from lsqkit.variables import Variable, unit_of

from .result import Fit

POISSON = 'criterion="poisson"'
ON_Y_ITSELF = "It needs parameters fitted in y itself."
CLASHES = [  # an option, those that it cannot be combined with, and why. {} is a spline, or a model that transforms y
    ("weights", "sigma, sigma_x", "Give error bars if you know them, or weights if you know only how they compare."),
    (POISSON, "sigma, weights, sigma_x", "A count's variance is its mean."),
    (POISSON, "{}", ON_Y_ITSELF),
    ("sigma_x", "{}", ON_Y_ITSELF),
    ("sigma_x", 'criterion="absolute", criterion="minimax"', "It belongs to least squares."),
    ("sigma_x", "several predictors", "It is the error bar of a single x."),
    ("sigma_x", "dates", "Give x as numbers, such as days since the start."),
]


def fit(
    x: Any,
    y: Any,
    model: Model | Callable = models.line,
    *,
    criterion: str = "squares",
    sigma: Any = None,
    weights: Any = None,
    sigma_x: Any = None,
    start: Values | None = None,
    fixed: Values | None = None,
    bounds: Mapping[str, tuple] | None = None,
    data: Any = None,
) -> Fit:
    """Find the curve of a family that comes nearest to the points.

    :param x: numbers or dates, or the name of a column in `data`. For several predictors, a list of names.
    :param y: numbers, or the name of a column.
    :param model: one of `lsqkit.models`, or any function `f(x, a, b, ...)`.
    :param criterion: "squares", "absolute", "minimax", or "poisson" for counts.
    :param sigma: one error bar, or one for each point. Error bars are never rescaled to the scatter.
    :param weights: 1/variance for each point, up to a common factor, which comes from the scatter.
    :param sigma_x: error bars in x, beside `sigma`.
    :param start: a guess for some parameters, by name. It guides the search, and chooses among equally good fits.
    :param fixed: values for the parameters that are not to be fitted.
    :param bounds: `(low, high)` for some parameters, with `None` for an open end.
    :param data: a `Table`, a DataFrame or a dict.
    :raises FitError: if the points cannot be fitted. A point with a missing value is left out, with a `FitWarning`.
    """
    if str(criterion) not in [*CRITERIA, "poisson"]:
        raise FitError(
            f"There is no criterion {criterion!r}. Choose from 'squares', 'absolute', 'minimax' and 'poisson'."
        )
    points = check_points(x, y, sigma, data, weights, sigma_x)
    if points.several and model is models.line:
        model = Regression(terms_of(x, data), points)
    model = as_model(model, points)
    options = {
        "sigma": sigma is not None,
        "weights": points.relative,
        "sigma_x": sigma_x is not None,
        f'criterion="{criterion}"': True,
        "several predictors": points.several,
        "dates": points.predictor.origin is not None,
        "{}": model.rung != 1 or not model.parameters,
    }
    for option, others, why in CLASHES:
        if options.get(option):
            for other in filter(options.get, others.split(", ")):
                raise FitError(f"{option} cannot be combined with {other.format(model)}. {why}")
    if options["sigma_x"] and sigma is None:
        raise FitError("sigma_x needs sigma too, since the fit weighs the errors in x against those in y.")
    start = check_values("start", start, model)
    fixed = check_values("fixed", fixed, model)
    model = constrain(model, fixed, check_bounds(bounds, fixed, model))
    result = Fit.of(points, model, criterion, start)
    for message in result.curve.warnings:
        warn(message)
    return result


def as_model(model: Any, points: Points | None = None) -> Model:
    """Accept a model or a function of the user's own."""
    columns = points.to_columns if points and points.several else None
    if isinstance(model, Model):
        if columns and not isinstance(model, Regression):
            raise FitError(
                f"The model {model.name} cannot be combined with several predictors. Leave it out for a linear fit, or "
                'write a function of the columns, such as lambda x, a, b: a * x["dose"] ** b.'
            )
        return model
    if not callable(model):
        raise FitError(f"{model!r} is not a model. Give one such as models.polynomial(2), or a function f(x, a, b).")
    if model in vars(models).values():
        call = f"models.{model.__name__}({', '.join(inspect.signature(model).parameters)})"
        raise FitError(f"models.{model.__name__} must be called to make a model: {call}, with values in the brackets.")
    from lsqkit.models.function import Function  # it brings the whole search with it

    return Function(model, columns)


@quietly
def solve(A: Any, y: Any, criterion: str = "squares") -> Array:
    """Return the coefficients c that bring `A @ c` nearest to y, for a design matrix with one row for each point."""
    if str(criterion) not in CRITERIA:
        raise FitError(f"There is no criterion {criterion!r}. Choose from 'squares', 'absolute' and 'minimax'.")
    check_indexes([A, y])
    A = Variable("A", unit_of(A)).from_user(A)
    response = Variable("y", unit_of(y))
    y = response.encode(flat(y, response))
    if A.ndim != 2 or len(A) != len(y) or not 0 < A.shape[1] <= len(A):
        raise FitError(f"A has shape {A.shape}. It needs as many rows as y ({len(y)}), and no more columns.")
    for name, values in [("y", y), *((f"A[:, {j}]", column) for j, column in enumerate(A.T))]:
        if (missing := gaps(values, name)) is not None:
            raise FitError(f"{name} has a missing value (point {missing.argmax() + 1}). Remove that row.")
    return solve_linear(LinearProblem(np.transpose, A, y), criterion).coefficients
