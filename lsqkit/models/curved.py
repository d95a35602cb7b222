"""Built-in curves that are not linear in their parameters. A grid places the curve's shape, and a descent finishes.

Each is y = height · shape(t, p), where t = (x − centre) / width. Once a shape is placed near the data, its parameters p
are all near 1, whatever the units.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from operator import ge, ne
from typing import Any, ClassVar

import numpy as np

from lsqkit.common import Array, Map, Names, thinned
from lsqkit.points import Points
from lsqkit.solvers.levenberg_marquardt import ROUGHLY, levenberg_marquardt
from lsqkit.solvers.nonlinear import SAMPLE_ABOVE, descend_by
from lsqkit.solvers.problem import ROUNDING, Descent, Problem
from lsqkit.solvers.rank import lengths_of

from .base import Curve, Task, converted, require, shifted
from .constrained import constrain
from .nonlinear import Nonlinear

RATES = np.sinh(np.linspace(-7, 7, 120))  # close together near 0, and in equal ratios far from it
BEYOND = np.geomspace(1e-3, 1e3, 19)  # distances past the ends of the data, in spans
HUGE = 1e300  # stands in for infinity, because 0·∞ would be NaN
NEARBY = np.geomspace(1 / 1.07, 1.07, 41)  # enough to fill the gaps in a grid
ARRIVED = 3e-8  # a step that moves the curve by less than this share of the residuals is not worth taking
VANISHED = 1e-10  # a term with less than this share in the curve is on its way to 0
POLE = "The curve has a pole among the data: its denominator crosses zero there."
NOT_NEGATIVE = ge, "raise to a fitted power", "Shift x so that none is negative."
NOT_ZERO = ne, "divide by", "Use an absolute scale, such as kelvin, for x."


@dataclass
class Shape:
    """A shape, and where it is placed. Columns of centres and widths place it in many ways at once."""

    u: Map  # the function of x against which the curve straightens out
    u_code: str
    centre: Any = 0
    width: Any = 1
    height: float = 1

    y_power = -1  # the rung of y on which it does so
    grid: ClassVar[Callable]  # (x) → centres, widths and signs of p₁, broadcast together. One suits any data at these x

    def __call__(self, x: Array, p: Array) -> Array:
        return next(self.derivatives(self.t(x), p.T[..., None]))

    def jacobian(self, x: Array, p: Array) -> list:
        curve, *columns = self.derivatives(self.t(x), p.T[..., None])
        return [*columns, curve]

    def t(self, x: Array) -> Array:
        return (x - self.centre) / self.width

    def derivatives(self, t: Array, p: Array) -> Iterator[Array]:
        """The curve, and then its derivative by each of p. Here it is height / (p₀ + p₁·u(t))."""
        term = self.u(t)
        share = 1 / (p[0] + p[1] * term)
        curve = self.height * share
        yield curve
        by_level = -curve * share
        yield by_level
        yield by_level * term.clip(-HUGE, HUGE)

    def parameters(self, *p: Any) -> list:
        """The user's parameters for the same curve. Stretching 1/x multiplies it, and so does shifting e^(−x)."""
        return [p[0] / self.height, p[1] * self.width * np.exp(self.centre) / self.height]

    def centred(self, p: Array) -> Names:
        """The curve as Python that works however far x is from 0, if the plain formula may not."""
        return ()


class Exponential(Shape):
    """a·e^(b·u(x)), as p₀·e^(p₁·t)."""

    y_power = 0

    def t(self, x: Array) -> Array:
        return super().t(self.u(x))

    def derivatives(self, t: Array, p: Array) -> Iterator[Array]:
        term = self.height * np.exp(p[1] * t)
        curve = p[0] * term
        yield curve
        yield term
        yield curve * np.maximum(t, -HUGE)  # t is −∞ where a power meets x = 0

    def grid(self, x: Array) -> tuple:
        u = self.u(x)
        u = u[np.isfinite(u)]
        return np.where(RATES > 0, u.max(), u.min()), np.ptp(u) / RATES, 1

    def parameters(self, *p: Any) -> list:
        b = p[1] / self.width
        return [p[0] * np.sign(self.height) * np.exp(np.log(abs(self.height)) - b * self.centre), b]

    def centred(self, p: Array) -> Names:
        return (f"{self.height * p[0]}*np.exp({p[1] / self.width}*{shifted(self.centre, self.u_code)})",)


class Saturation(Shape):
    """x / (ax + b), as 1 / (p₀ + p₁/t)."""

    def grid(self, x: Array) -> tuple:
        sizes = abs(x[x != 0])
        halves = np.geomspace(sizes.min() / 100, sizes.max() * 100, 50)
        return 0, np.concatenate([halves, -halves, -_places(x)]), 1


class FixedRateLogistic(Shape):
    """1 / (a + b·e^(−x)), as 1 / (p₀ + p₁·e^(−t))."""

    def grid(self, x: Array) -> tuple:
        ends = x.min() - 8, x.max() + 8
        places = np.append(_places(x).clip(*ends), np.linspace(*ends, 50))
        return places, 1, [[1], [-1]]

    def centred(self, p: Array) -> Names:
        return (f"1/({p[0] / self.height} + {p[1] / self.height}*np.exp(-{shifted(self.centre)}))",)


class Logistic(Shape):
    """K / (1 + e^(−r(x − x0))), as 1 / (p₀ + p₁·e^(−p₂·t)).

    Data that never level off send K to infinity. In this form p₀ just passes through 0, which is easy to see.
    """

    def derivatives(self, t: Array, p: Array) -> Iterator[Array]:
        for column in super().derivatives(p[2] * t, p):
            yield column
        yield -p[1] * t * column

    def grid(self, x: Array) -> tuple:
        span = np.ptp(x)
        places = np.append(thinned(np.sort(x), 16), x.min() + span * np.linspace(-0.5, 1.5, 21))
        return places, span / RATES[10:-9:3, None], 1

    def parameters(self, *p: Any) -> list:
        rate = p[2] / self.width
        return [self.height / p[0], rate, self.centre + np.log(p[1] / p[0]) / rate]


def _places(x: Array) -> Array:
    """Values between those of x, and ever further beyond both ends."""
    x = np.unique(x)
    between = np.outer(np.diff(x), [0.1, 0.5, 0.9]) + x[:-1, None]
    beyond = np.ptp(x) * BEYOND
    return np.concatenate([x[0] - beyond, between.ravel(), x[-1] + beyond])


@dataclass(eq=False, repr=False)
class BuiltIn(Nonlinear):
    """The `formula` is the curve as Python, with a field for each parameter."""

    name: str
    formula: str
    shape: Shape
    parameters: Names = "a", "b"
    domain: tuple = ()  # if it is not all of x: how x must compare with 0, what fails otherwise, and the remedy

    def function(self, x: Array, a: float, b: float) -> Array:
        """The curve in the user's parameters."""
        u = self.shape.u(x)
        return 1 / (a + b * u) if self.shape.y_power else a * np.exp(b * u)

    def check(self, points: Points) -> None:
        if self.domain:
            allows, action, remedy = self.domain
            require(allows(points.x, 0), points, "x", action, remedy)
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
        return curve._replace(formulas=lambda: [formula, *curve.formulas()])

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
        lengths = lengths_of(end.r[:, :-1])
        if isinstance(self.shape, Logistic):
            # A descent that has lost either term of the denominator, or changed its sign, has left the family.
            level, term, _ = end.p[0] * lengths
            end = end._replace(arrived=end.arrived and VANISHED < level / term < 1 / VANISHED)
        effects = lengths * (1 + abs(end.p[0]))  # one that is next to nothing is lost in rounding
        return end._replace(problem=problem._replace(errors=ROUNDING * effects.max() / effects))

    def report(self, curve: Curve, end: Descent) -> Curve:
        shape: Any = end.problem.curve
        if shape.y_power:
            x = end.problem.x
            rises = np.diff(end.value(np.linspace(x.min(), x.max(), 3)))
            if rises.min() < 0 < rises.max():  # a reciprocal turns round only at a pole
                curve = curve._replace(warnings=(POLE,))
        return converted(curve, shape.parameters)._replace(formulas=lambda: shape.centred(end.p[0]))


class Sigmoid(BuiltIn):
    def function(self, x: Array, K: float, r: float, x0: float) -> Array:  # type: ignore[override]
        return K / (1 + np.exp(-r * (x - x0)))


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
power = BuiltIn("power", "{a}*x**{b}", Exponential(np.log, "np.log(x)"), domain=NOT_NEGATIVE)
exponential = BuiltIn("exponential", "{a}*np.exp({b}*x)", Exponential(np.positive, "x"))
arrhenius = BuiltIn("arrhenius", "{a}*np.exp({b}/x)", Exponential(np.reciprocal, "1/x"), domain=NOT_ZERO)
fixed_rate_logistic = BuiltIn(
    "fixed_rate_logistic", "1/({a} + {b}*np.exp(-x))", FixedRateLogistic(_decay, "np.exp(-x)")
)
logistic = Sigmoid("logistic", "{K}/(1 + np.exp(-{r}*(x - {x0})))", Logistic(_decay, "np.exp(-x)"), ("K", "r", "x0"))
