"""Curves fitted as a straight line through transformed data. Lessons 04 and 05 teach them."""

import math
import re
from collections.abc import Mapping
from numbers import Real
from typing import NamedTuple

import numpy as np

from lsqkit.common import FitError, Map, Values
from lsqkit.points import Points
from lsqkit.variables import Variable

from .base import Curve, Model, Task, require
from .linear import line
from .scales import Scale

SMALLEST = 1e-300  # a parameter below this has begun to underflow
POLE = "The curve has a pole among the data: the fitted line crosses zero there."
OUT_OF_RANGE = (
    "The curve is right, but {} is too large or too small for a float, because x = 0 lies so far from the data. "
    "Count x from a nearer origin."
)


class Straight(NamedTuple):
    """How a curve in a and b straightens out: ln y = ln a + b·u(x), or else 1/y = a + b·u(x)."""

    formula: str  # the curve as Python, with {a} and {b} in it
    u: Map
    u_code: str
    y_power: int  # 0 for ln y, −1 for 1/y


class Transformed(Model):
    """A line in u(x), on some scale of y."""

    linear = True
    parameters: tuple[str, ...] = ("slope", "intercept")
    line: Model = line

    def __init__(self, name: str, u: Map, u_code: str, scale: Scale, remedy: str):
        self.name = name
        self.u = u
        self.u_code = u_code
        self.scale = scale
        self.remedy = remedy

    def check(self, points: Points) -> None:
        u = self.u(points.x)
        u_name = self.u_code.replace("np.log", "ln").replace("np.", "")
        power = self.scale.power
        action = {0.0: "take the log of", -1: "take the reciprocal of"}.get(power, f"take the power {power:g} of")
        require(self.scale.allows(points.y), points, "y", action, self.remedy)
        require(np.isfinite(u), points, "x", f"compute {u_name} for", self.remedy)
        if points.x.min() < 0 < points.x.max() and np.isinf(self.u(np.zeros(1))[0]):
            require(points.x > 0, points, "x", f"cross the pole of {u_name} at 0 to reach", "Shift x to one side of 0.")
        if points.sigma is not None:
            slope = self.scale.slope(points.y)
            require(np.isfinite(slope) & (slope > 0), points, "y", "carry over the error bar of", self.remedy)
        if not self.scale.in_range(points.y):
            raise FitError(f"{self.scale.label(points.y_name)} is too large or too small to square. Use another unit.")
        super().check(points._replace(x=u, predictors=(Variable(u_name),)))

    def constraints_on_line(self) -> tuple[Values, Mapping[str, tuple[float, float]]]:
        """`fixed` and `bounds`, in terms of the slope and the intercept."""
        return self.fixed, self.bounds

    def solve(self, task: Task) -> Curve:
        u = self.u(task.x)
        straight = self.line.solve(task._replace(x=u))
        modes = straight.modes
        assert modes
        curve = straight._replace(
            value=lambda x: straight.value(self.u(x)),
            modes=lambda x: modes(self.u(x)),
            formulas=tuple(self.scale.back_code(re.sub(r"\bx\b", f"({self.u_code})", f)) for f in straight.formulas),
        )
        if self.scale.power < 0 and (straight.value(np.array([u.min(), u.max()])) * task.y[0] <= 0).any():
            return curve._replace(warnings=(POLE,))
        return curve


class Linearized(Transformed):
    """The same line, reported as the a and b of the curve that it straightens."""

    parameters = ("a", "b")
    on_line = {"a": "intercept", "b": "slope"}

    def __init__(self, name: str, straight: Straight):
        remedy = f"Fit models.{name} directly; it allows zeros and either sign of y."
        super().__init__(f"linearized({name})", straight.u, straight.u_code, Scale(straight.y_power), remedy)
        self.formula = straight.formula

    def constraints_on_line(self) -> tuple[Values, Mapping[str, tuple[float, float]]]:
        def carried(name: str, value: float) -> float:
            if self.scale.power:
                return -value  # the rung is −1/y, not 1/y
            if name == "b":
                return value
            return math.log(value) if value > 0 else -math.inf

        if not self.scale.power and self.fixed.get("a", self.bounds.get("a", (0, 1))[1]) <= 0:
            raise FitError(f"{self.name} fits ln a, so fixed and bounds must allow a positive a. {self.remedy}")
        fixed = {self.on_line[name]: carried(name, value) for name, value in self.fixed.items()}
        ends = {self.on_line[name]: [carried(name, end) for end in pair] for name, pair in self.bounds.items()}
        return fixed, {name: (min(pair), max(pair)) for name, pair in ends.items()}

    def solve(self, task: Task) -> Curve:
        curve = super().solve(task)
        assert curve.factor is not None
        slope, intercept = curve.params.values()
        if self.scale.power:
            params = {"a": -intercept, "b": -slope}
            factor = -curve.factor[::-1]
        else:
            params = {"a": float(np.exp(intercept)), "b": slope}
            factor = curve.factor[::-1] * [[params["a"]], [1]]
            curve = curve._replace(logged=("a",))
            if not SMALLEST < params["a"] < math.inf:
                factor[0] = math.nan
                curve = curve._replace(warnings=(*curve.warnings, OUT_OF_RANGE.format("a")))
        on_bound = tuple(name for name in params if self.on_line[name] in curve.on_bound)
        for name in on_bound:  # exp(ln a) may not be quite a
            params[name] = min(self.bounds[name], key=lambda end: abs(end - params[name]))
        params |= self.fixed
        formulas = (self.formula.format(**params), *curve.formulas)
        return curve._replace(params=params, factor=factor, formulas=formulas, on_bound=on_bound)


def linearized(model: Model) -> Model:
    """`saturation`, `power`, `exponential`, `arrhenius` or `fixed_rate_logistic`, as a line in transformed data."""
    straight = getattr(model, "straight", None)
    if not isinstance(straight, Straight):
        those = "saturation, power, exponential, arrhenius and fixed_rate_logistic"
        raise FitError(f"{model!r} cannot be straightened. The models that can are {those}.")
    return Linearized(model.name, straight)


def rung(x: float = 1, y: float = 1) -> Model:
    """A line between two rungs of the ladder of powers. 0 is the natural log; negative powers carry a minus sign."""
    if not all(isinstance(power, Real) and math.isfinite(power) for power in (x, y)):
        raise FitError(f"A rung is a power such as 2, 0.5, 0 or -1, not x={x!r}, y={y!r}.")
    x_scale, y_scale = (Scale(int(power) if power == int(power) else float(power)) for power in (x, y))
    remedy = "Shift the data so that they are all positive, or choose another rung."
    return Transformed(f"rung(x={x:g}, y={y:g})", x_scale.forward, x_scale.code("x"), y_scale, remedy)
