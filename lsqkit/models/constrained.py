"""Fixed and bounded parameters, for every kind of model."""

import copy
import math
from collections.abc import Mapping
from numbers import Real
from typing import Any

from lsqkit import text
from lsqkit.common import FitError, Values
from lsqkit.points import Points
from lsqkit.solvers.problem import Descent

from .base import Curve, Model
from .curved import BuiltIn
from .function import Function
from .linear import Polynomial
from .sums import PlainPowers
from .transformed import Transformed

Bounds = Mapping[str, tuple[float, float]]
OPEN = (-math.inf, math.inf)


def check_values(option: str, given: Any, model: Model) -> dict[str, float]:
    """Check `start` or `fixed`."""
    given = _by_name(option, given, model)
    for name, value in given.items():
        if not (isinstance(value, Real) and math.isfinite(value)):
            raise FitError(f"{option} must give {name} a finite number, not {value!r}.")
    return {name: float(value) for name, value in given.items()}


def check_bounds(given: Any, fixed: Values, model: Model) -> Bounds:
    """Make the open ends infinite, and leave out the bounds that have nothing to do."""
    bounds = {}
    for name, ends in _by_name("bounds", given, model).items():
        try:
            low, high = (far if end is None else float(end) for end, far in zip(ends, OPEN, strict=True))
        except (TypeError, ValueError):
            raise FitError(f"bounds must give {name} a pair (low, high), such as (0, None), not {ends!r}.") from None
        if not low < high:
            raise FitError(f"The bounds of {name} need low < high, not {ends!r}. To set its value, use fixed.")
        if name in fixed and not low <= fixed[name] <= high:
            raise FitError(f"{name} is fixed at {fixed[name]:g}, which its bounds {ends!r} exclude.")
        if name not in fixed and (low, high) != OPEN:
            bounds[name] = (low, high)
    return bounds


def _by_name(option: str, given: Any, model: Model) -> Mapping[str, Any]:
    if given is None:
        return {}
    if not (isinstance(given, Mapping) and set(given) <= set(model.parameters)):
        names = text.listing(model.parameters, 50) or "none"
        raise FitError(f"{option} must be a dict by parameter name, not {given!r}. The parameters are: {names}.")
    return given


def constrain(model: Model, fixed: Values, bounds: Bounds) -> Model:
    """The same family of curves, with these parameters fixed and those bounded."""
    if not fixed and not bounds:
        return model
    if isinstance(model, Function):
        return Function(model.f, fixed, bounds, model.columns)
    if isinstance(model, BuiltIn):
        return AsFunction(model, fixed, bounds)
    model = PlainPowers(model) if isinstance(model, Polynomial) else copy.copy(model)
    model.fixed = fixed
    model.bounds = bounds
    model.linear = not bounds
    if isinstance(model, Transformed):
        model.line = constrain(model.line, *model.constraints_on_line())
    return model


class AsFunction(Function):
    """A built-in curve is usually solved in parameters of its own. To constrain the user's, solve its plain formula."""

    def __init__(self, model: BuiltIn, fixed: Values, bounds: Bounds):
        super().__init__(model.function, fixed, bounds)
        self.name = model.name
        self.model = model

    def check(self, points: Points) -> None:
        self.model.check(points)

    def report(self, curve: Curve, end: Descent) -> Curve:
        return curve._replace(formulas=(self.model.formula.format(**curve.params),))
