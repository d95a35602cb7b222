"""Curves fitted as a straight line through transformed data. Lessons 04 and 05 teach them."""

import math
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np

from lsqkit.common import Array, FitError, Map
from lsqkit.points import Points
from lsqkit.variables import Variable

from .base import OPEN, Curve, Model, Task, converted, require
from .constrained import constrain
from .curved import BuiltIn
from .linear import Polynomial, line
from .rungs import Rung

POLE = "The curve has a pole among the data: the fitted line crosses zero there."


@dataclass(eq=False, repr=False)
class Transformed(Model):
    """A line in u(x), on some scale of y."""

    name: str
    u: Map
    u_code: str
    remedy: str  # for points that have no place on these scales
    rung: Rung
    formula: str = ""  # of the built-in curve, if it is one straightened

    linear = True
    line = line  # what is really fitted
    parameters = line.parameters

    def check(self, points: Points) -> None:
        u = self.u(points.x)
        u_name = self.u_code.replace("np.log", "ln").replace("np.", "")
        action = f"compute {self.rung.label('y')} for" if self.rung else "take the log of"
        require(self.rung.allows(points.y), points, "y", action, self.remedy)
        require(np.isfinite(u), points, "x", f"compute {u_name} for", self.remedy)
        if points.x.min() < 0 < points.x.max() and np.isinf(self.u(np.array(0.0))):
            require(points.x > 0, points, "x", f"cross the pole of {u_name} at 0 to reach", "Shift x to one side of 0.")
        if points.sigma is not None:
            slope = self.rung.slope(points.y)
            require(np.isfinite(slope) & (slope > 0), points, "y", "carry over the error bar of", self.remedy)
        if not self.rung.in_range(points.y):
            raise FitError(
                f"{self.rung.label(points.response.name)} is too large or too small to square. Use another unit."
            )
        super().check(points._replace(x=u, predictors=(Variable(u_name),)))

    def solve(self, task: Task) -> Curve:
        u = self.u(task.x)
        straight = constrain(self.line, self.fixed, self.bounds).solve(task._replace(x=u))
        pole = self.rung < 0 and (straight.value(np.array([u.min(), u.max()])) * task.y[0] <= 0).any()
        return straight._replace(
            value=lambda x: straight.value(self.u(x)),
            modes=lambda x: straight.modes(self.u(x)),
            formulas=lambda: [self.rung.back_code(f.replace("x", f"({self.u_code})")) for f in straight.formulas()],
            warnings=(POLE,) if pole else (),
        )


class Linearized(Transformed):
    """The line ln y = ln a + b·u(x), or else −1/y = −a − b·u(x), reported as a and b."""

    line = Polynomial("line", {"a": 0, "b": 1})
    parameters = "a", "b"

    def _to_line(self, name: str, value: float) -> float:
        if self.rung:
            return -value
        return np.log(max(value, 0)) if name == "a" else value

    def _from_line(self, intercept: Array, slope: Array) -> list[Array]:
        return [-intercept, -slope] if self.rung else [np.exp(intercept), slope]

    def solve(self, task: Task) -> Curve:
        if not self.rung and self.fixed.get("a", self.bounds.get("a", OPEN)[1]) <= 0:
            raise FitError(f"{self.name} fits ln a, so fixed and bounds must allow a positive a. {self.remedy}")
        fixed = {name: self._to_line(name, value) for name, value in self.fixed.items()}
        bounds: Any = {name: sorted(self._to_line(name, end) for end in ends) for name, ends in self.bounds.items()}
        as_line: Any = constrain(self, fixed, bounds)
        curve = converted(Transformed.solve(as_line, task), self._from_line)
        params = {**curve.params, **self.fixed}
        for name in curve.on_bound:  # exp(ln a) may not be quite a
            params[name] = min(self.bounds[name], key=lambda end: abs(end - params[name]))
        return curve._replace(
            params=params,
            formulas=lambda: [self.formula.format(**params), *curve.formulas()],
            logged=() if self.rung else ("a",),
        )


def linearized(model: Model) -> Model:
    """`saturation`, `power`, `exponential`, `arrhenius` or `fixed_rate_logistic`, as a line in transformed data."""
    if not isinstance(model, BuiltIn) or len(model.parameters) > 2:
        raise FitError(
            f"{model!r} cannot be straightened. The models that can are saturation, power, exponential, arrhenius and "
            "fixed_rate_logistic."
        )
    shape = model.shape
    remedy = f"Fit models.{model.name} directly; it allows zeros and either sign of y."
    return Linearized(f"linearized({model.name})", shape.u, shape.u_code, remedy, Rung(shape.y_power), model.formula)


def rung(x: float = 1, y: float = 1) -> Model:
    """A line between two rungs of the ladder of powers. 0 is the natural log; negative powers carry a minus sign."""
    if not all(isinstance(power, Real) and math.isfinite(power) for power in (x, y)):
        raise FitError(f"A rung is a power such as 2, 0.5, 0 or -1, not x={x!r}, y={y!r}.")
    remedy = "Shift the data so that they are all positive, or choose another rung."
    return Transformed(f"rung(x={x:g}, y={y:g})", Rung(x).forward, Rung(x).code(), remedy, Rung(y))
