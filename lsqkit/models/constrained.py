"""Fixed and bounded parameters, for every kind of model."""

import math
from collections.abc import Mapping
from copy import copy
from numbers import Real
from typing import Any

from lsqkit import text
from lsqkit.common import FitError, Values

from .base import OPEN, Bounds, Model


def check_values(option: str, given: Any, model: Model) -> Values:
    """Check `start` or `fixed`."""
    values = {}
    for name, value in _by_name(option, given, model).items():
        if not (isinstance(value, Real) and math.isfinite(value)):
            raise FitError(f"{option} must give {name} a finite number, not {value!r}.")
        values[name] = float(value)
    return values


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
            bounds[name] = low, high
    return bounds


def _by_name(option: str, given: Any, model: Model) -> Mapping:
    if given is None:
        return {}
    if not (isinstance(given, Mapping) and set(given) <= set(model.parameters)):
        names = text.listing(model.parameters, 50) or "none"
        raise FitError(f"{option} must be a dict by parameter name, not {given!r}. The parameters are: {names}.")
    return given


def constrain(model: Model, fixed: Values, bounds: Bounds) -> Model:
    """The same family of curves, with these parameters fixed and those bounded."""
    if fixed or bounds:
        model = copy(model)
        model.fixed = fixed
        model.bounds = bounds
        model.linear &= not bounds
    return model
