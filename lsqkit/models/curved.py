"""Built-in curves that are not linear in their parameters. A grid places the curve's shape, and a descent finishes."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from lsqkit.common import Array, Names
from lsqkit.points import Points
from lsqkit.solvers.levenberg_marquardt import ROUGHLY, levenberg_marquardt
from lsqkit.solvers.nonlinear import SAMPLE_ABOVE, descend_by
from lsqkit.solvers.problem import ROUNDING, Descent, Problem
from lsqkit.solvers.rank import lengths_of

from .base import Curve, Task, converted, require
from .constrained import constrain
from .nonlinear import Nonlinear
from .shapes import Exponential, FixedRateLogistic, Logistic, Saturation, Shape

NEARBY = np.geomspace(1 / 1.07, 1.07, 41)  # enough to fill the gaps in a grid
ARRIVED = 3e-8  # a step that moves the curve by less than this share of the residuals is not worth taking
VANISHED = 1e-10  # a term with less than this share in the curve is on its way to 0
POLE = "The curve has a pole among the data: its denominator crosses zero there."


@dataclass(eq=False, repr=False)
class BuiltIn(Nonlinear):
    """The `formula` is the curve as Python, with a field for each parameter."""

    name: str
    formula: str
    shape: Shape
    parameters: Names = "a", "b"

    def function(self, x: Array, a: float, b: float) -> Array:
        """The curve in the user's parameters."""
        u = self.shape.u(x)
        return 1 / (a + b * u) if self.shape.y_power else a * np.exp(b * u)

    def check(self, points: Points) -> None:
        if self.name == "power":
            require(points.x >= 0, points, "x", "raise to a fitted power", "Shift x so that none is negative.")
        if self.name == "arrhenius":
            require(points.x != 0, points, "x", "divide by", "Use an absolute scale, such as kelvin, for x.")
        idle = not points.x.all() and np.isinf(self.shape.u(np.array(0.0)))  # x = 0 then says nothing of a or b
        self.need_distinct(points, int(idle))

    def solve(self, task: Task) -> Curve:
        if self.fixed or self.bounds:  # these are in the user's parameters, so the shape's will not do
            from .function import Function

            plain = Function(self.function)
            plain.name = self.name
            curve = constrain(plain, self.fixed, self.bounds).solve(task)
        else:
            curve = super().solve(task)
        formula = self.formula.format(**curve.params).replace("(--", "(")
        return curve._replace(formulas=(formula, *curve.formulas))

    def search(self, task: Task) -> tuple[Problem, Array]:
        problem = Problem(task.x, task.y, task.sigma)
        few = problem.sample(256)
        centres, widths, signs = map(np.ravel, np.broadcast_arrays(*self.shape.grid(few.x)))
        shape = replace(self.shape, centre=centres[:, None], width=widths[:, None])
        p = np.ones((len(signs), len(self.parameters)))
        p[:, 1] = signs
        best, _ = _best_multiple(few, shape(few.x, p))
        shape.centre = centres[best]
        shape.width = widths[best]
        p = p[[best] * len(NEARBY)]
        p[:, -1] *= NEARBY
        best, height = _best_multiple(few, shape(few.x, p))
        shape.height = height or 1.0
        p = p[[best]]
        problem = problem._replace(curve=shape, jacobian=shape.jacobian)
        if problem.n > SAMPLE_ABOVE:
            end = levenberg_marquardt(problem.sample(8192), p, 50, ROUGHLY)
            if end.arrived:
                p = end.p
        return problem, p

    def polish(self, problem: Problem, p: Array, criterion: str) -> Descent:
        end = descend_by(criterion, problem, p, ARRIVED)
        effects = lengths_of(end.r[:, :-1]) * (1 + abs(end.p[0]))  # one that is next to nothing is lost in rounding
        return end._replace(problem=problem._replace(errors=ROUNDING * effects.max() / effects))

    def report(self, curve: Curve, end: Descent) -> Curve:
        shape: Any = end.problem.curve
        if shape.y_power:
            x = end.problem.x
            rises = np.diff(end.value(np.linspace(x.min(), x.max(), 3)))
            if rises.min() < 0 < rises.max():  # a reciprocal turns round only at a pole
                curve = curve._replace(warnings=(POLE,))
        return converted(curve, shape.parameters)._replace(formulas=shape.centred(end.p[0]))


class Sigmoid(BuiltIn):
    def function(self, x: Array, K: float, r: float, x0: float) -> Array:  # type: ignore[override]
        return K / (1 + np.exp(-r * (x - x0)))

    def polish(self, problem: Problem, p: Array, criterion: str) -> Descent:
        """A descent that has lost either term of the denominator, or changed its sign, has left the family."""
        end = super().polish(problem, p, criterion)
        level, term, _ = end.p[0] * lengths_of(end.r[:, :-1])  # the share of each in the curve
        return end._replace(arrived=end.arrived and VANISHED < level / term < 1 / VANISHED)


def _best_multiple(problem: Problem, shapes: Array) -> tuple:
    """Which shape fits best once it is multiplied by a number, and that number."""
    shapes = problem.weigh(shapes)
    overlaps = shapes @ problem.weigh(problem.y)
    heights = overlaps / np.vecdot(shapes, shapes)
    best = np.fmax(heights * overlaps, -1).argmax()
    return best, heights[best]


def _decay(x: Array) -> Array:
    return np.exp(-x)


saturation = BuiltIn("saturation", "x/({a}*x + {b})", Saturation(np.reciprocal, "1/x"))
power = BuiltIn("power", "{a}*x**{b}", Exponential(np.log, "np.log(x)"))
exponential = BuiltIn("exponential", "{a}*np.exp({b}*x)", Exponential(np.positive, "x"))
arrhenius = BuiltIn("arrhenius", "{a}*np.exp({b}/x)", Exponential(np.reciprocal, "1/x"))
fixed_rate_logistic = BuiltIn(
    "fixed_rate_logistic", "1/({a} + {b}*np.exp(-x))", FixedRateLogistic(_decay, "np.exp(-x)")
)
logistic = Sigmoid("logistic", "{K}/(1 + np.exp(-{r}*(x - {x0})))", Logistic(_decay, "np.exp(-x)"), ("K", "r", "x0"))
