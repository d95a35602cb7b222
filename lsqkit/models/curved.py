"""Built-in curves that are not linear in their parameters.

Each is a fixed shape, moved and stretched: y = height · shape((u(x) − centre) / width). A grid finds roughly where
it belongs. The descent then adjusts a few numbers that are all near 1, whatever the units of the data.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from lsqkit.common import Array
from lsqkit.points import Points
from lsqkit.solvers.levenberg_marquardt import ROUGHLY, levenberg_marquardt
from lsqkit.solvers.nonlinear import SAMPLE_ABOVE, descend_by
from lsqkit.solvers.problem import ROUNDING, Descent, Problem

from .base import Curve, Task, require, shifted
from .nonlinear import Nonlinear
from .transformed import OUT_OF_RANGE, Straight

RATES = np.sinh(np.linspace(-7, 7, 120))  # close together near 0, and in equal ratios far from it
NEARBY = np.geomspace(1 / 1.07, 1.07, 41)  # enough to fill the gaps between those
BEYOND = np.geomspace(1e-3, 1e3, 19)  # distances past the ends of the data, in spans
ARRIVED = 3e-8  # a step that moves the curve by less than this share of the residuals is not worth taking
HUGE = 1e300  # stands in for infinity, because 0·∞ would be NaN
VANISHED = 1e-10  # a term with less than this share in the curve is on its way to 0
POLE = "The curve has a pole among the data: its denominator crosses zero there."


@dataclass(frozen=True)
class Frame:
    """Where a shape is placed. Columns of centres and widths make a grid of frames."""

    model: "BuiltIn"
    centre: Any
    width: Any
    height: float = 1

    def __call__(self, x: Array, p: Array) -> Array:
        return self.model.shape(self.t(x), self.height, *p.T[:, :, None])

    def jacobian(self, x: Array, p: Array) -> list[Array]:
        return self.model.jacobian(self.t(x), self.height, *p.T[:, :, None])

    def t(self, x: Array) -> Array:
        return (self.model.u(x) - self.centre) / self.width


class BuiltIn(Nonlinear):
    parameters: tuple[str, ...] = ("a", "b")
    function: Callable[..., Array]  # the curve as a plain f(x, a, b), in the user's parameters
    formula: str  # the same as Python, with {a!r} and {b!r} in it
    u: Any = np.positive
    shape: Callable[..., Array]  # (t, height, *p) → the curve
    jacobian: Callable[..., list[Array]]  # the same → its derivative by each of p, and last the curve
    grid: Callable[..., tuple[Array, ...]]  # finite u → the centres, widths and rows of p to try

    def search(self, task: Task) -> tuple[Problem, Array]:
        x, y, weights, *_ = task
        few = Problem(x, y, weights).sample(256)
        u = self.u(few.x)
        centres, widths, p = self.grid(u[np.isfinite(u)])
        best = _best_multiple(few, Frame(self, centres[:, None], widths[:, None])(few.x, p))[0]
        frame = Frame(self, float(centres[best]), float(widths[best]))
        p = p[[best]].repeat(len(NEARBY), axis=0)
        p[:, -1] *= NEARBY
        best, height = _best_multiple(few, frame(few.x, p))
        frame = replace(frame, height=height or 1.0)
        p = p[[best]]
        problem = Problem(x, y, weights, frame, frame.jacobian)
        if len(x) > SAMPLE_ABOVE:
            end = levenberg_marquardt(problem.sample(8192), p, 50, ROUGHLY)
            if end.arrived:
                p = end.p
        return problem, p

    def polish(self, problem: Problem, p: Array, criterion: str) -> Descent:
        end = descend_by(criterion, problem, p, ARRIVED)
        lengths = np.hypot.reduce(end.r[:, :-1], axis=0)
        effects = lengths * (1 + np.abs(end.p[0]))  # a parameter with next to no effect is lost in rounding
        return end._replace(problem=problem._replace(errors=ROUNDING * effects.max() / effects))


def _best_multiple(problem: Problem, shapes: Array) -> tuple[int, float]:
    """Which shape fits best once it is multiplied by a number, and that number."""
    shapes = problem.weigh(shapes)
    overlaps = shapes @ problem.weigh(problem.y)
    heights = overlaps / np.vecdot(shapes, shapes)
    best = int(np.fmax(heights * overlaps, -1).argmax())
    return best, float(heights[best])


def _places(u: Array) -> Array:
    """Values between those of u, and ever further beyond both ends."""
    u = np.unique(u)
    between = np.outer(np.diff(u), [0.1, 0.5, 0.9]) + u[:-1, None]
    return np.concatenate([u[0] - np.ptp(u) * BEYOND, between.ravel(), u[-1] + np.ptp(u) * BEYOND])


def _reported(curve: Curve, values: list[float], derivatives: list[list[float]], *formulas: str) -> Curve:
    """Change to the user's parameters, given their derivatives by p. One that a float cannot hold gets no stderr."""
    assert curve.factor is not None
    factor = np.array(derivatives) @ curve.factor
    warnings = []
    for name, row, slopes in zip(curve.params, factor, derivatives):
        if not 1 / HUGE < sum(map(abs, slopes)) < math.inf:
            row[:] = math.nan
            warnings.append(OUT_OF_RANGE.format(name))
    params = dict(zip(curve.params, map(float, values)))
    formulas = (formulas[0].format(**params).replace("(--", "("), *formulas[1:])
    return curve._replace(params=params, factor=factor, formulas=formulas, warnings=tuple(warnings))


class Exponential(BuiltIn):
    """a·e^(bx), as p·e^(qt). Its subclasses put another u(x) in place of x."""

    name = "exponential"
    formula = "{a!r}*np.exp({b!r}*x)"
    straight = Straight(formula, np.positive, "x", 0)

    @staticmethod
    def function(x: Array, a: float, b: float) -> Array:
        return a * np.exp(b * x)

    def shape(self, t: Array, height: float, *p: Array) -> Array:
        return height * p[0] * np.exp(p[1] * t)

    def jacobian(self, t: Array, height: float, *p: Array) -> list[Array]:
        term = height * np.exp(p[1] * t)
        curve = p[0] * term
        return [term, curve * np.maximum(t, -HUGE), curve]  # t is −∞ where a power meets x = 0

    def grid(self, u: Array) -> tuple[Array, ...]:
        low, high = u.min(), u.max()
        centres = np.where(RATES > 0, high, low)
        return centres, (high - low) / RATES, np.ones((len(RATES), 2))

    def report(self, curve: Curve, end: Descent) -> Curve:
        frame: Any = end.problem.curve
        p = end.p[0].tolist()
        b = p[1] / frame.width
        unit = np.sign(frame.height) * np.exp(math.log(abs(frame.height)) - b * frame.centre)
        a = unit * p[0]
        derivatives = [[unit, -a * frame.centre / frame.width], [0, 1 / frame.width]]
        offset = shifted(frame.centre).replace("x", self.straight.u_code)
        centred = f"{frame.height * p[0]!r}*np.exp({b!r}*{offset})"
        return _reported(curve, [a, b], derivatives, self.formula, centred)


class Power(Exponential):
    name = "power"
    formula = "{a!r}*x**{b!r}"
    u = np.log
    straight = Straight(formula, u, "np.log(x)", 0)

    @staticmethod
    def function(x: Array, a: float, b: float) -> Array:
        return a * x**b

    def check(self, points: Points) -> None:
        require(points.x >= 0, points, "x", "raise to a fitted power", "Shift x so that none is negative.")
        self.need_distinct(points, 2 if points.x.all() else 3)  # 0 to any power says nothing


class Arrhenius(Exponential):
    name = "arrhenius"
    formula = "{a!r}*np.exp({b!r}/x)"
    u = np.reciprocal
    straight = Straight(formula, u, "1/x", 0)

    @staticmethod
    def function(x: Array, a: float, b: float) -> Array:
        return a * np.exp(b / x)

    def check(self, points: Points) -> None:
        require(points.x != 0, points, "x", "divide by", "Use an absolute scale, such as kelvin, for x.")
        super().check(points)


class Reciprocal(BuiltIn):
    """1 / (p + q·term(t)). Where the denominator crosses zero, the curve has a pole."""

    term: Any

    def shape(self, t: Array, height: float, *p: Array) -> Array:
        return height / (p[0] + p[1] * self.term(t))

    def jacobian(self, t: Array, height: float, *p: Array) -> list[Array]:
        term = self.term(t).clip(-HUGE, HUGE)
        share = -1 / (p[0] + p[1] * term)
        curve = -height * share
        return [curve * share, curve * (share * term), curve]

    def _with_pole(self, curve: Curve, pole: float) -> Curve:
        assert curve.optimum is not None
        x = curve.optimum.problem.x
        if x.min() < pole < x.max():
            return curve._replace(warnings=(*curve.warnings, POLE))
        return curve


class Saturation(Reciprocal):
    """x / (ax + b), as 1 / (p + q/t)."""

    name = "saturation"
    formula = "x/({a!r}*x + {b!r})"
    term = np.reciprocal
    straight = Straight(formula, term, "1/x", -1)

    @staticmethod
    def function(x: Array, a: float, b: float) -> Array:
        return x / (a * x + b)

    def check(self, points: Points) -> None:
        self.need_distinct(points, 2 if points.x.all() else 3)  # at x = 0 the curve is 0, whatever a and b are

    def grid(self, u: Array) -> tuple[Array, ...]:
        sizes = np.abs(u[u != 0])
        halves = np.geomspace(sizes.min() / 100, sizes.max() * 100, 50)
        widths = np.concatenate([halves, -halves, -_places(u)])
        return 0 * widths, widths, np.ones((len(widths), 2))

    def report(self, curve: Curve, end: Descent) -> Curve:
        frame: Any = end.problem.curve
        p = end.p[0].tolist()
        da, db = 1 / frame.height, frame.width / frame.height
        curve = _reported(curve, [p[0] * da, p[1] * db], [[da, 0], [0, db]], self.formula)
        return self._with_pole(curve, np.divide(-p[1] * frame.width, p[0]))


def _decay(x: Array) -> Array:
    return np.exp(-x)


class FixedRateLogistic(Reciprocal):
    """1 / (a + b·e^(−x)), as 1 / (p + q·e^(−t))."""

    name = "fixed_rate_logistic"
    formula = "1/({a!r} + {b!r}*np.exp(-x))"
    term = staticmethod(_decay)
    straight = Straight(formula, _decay, "np.exp(-x)", -1)

    @staticmethod
    def function(x: Array, a: float, b: float) -> Array:
        return 1 / (a + b * np.exp(-x))

    def grid(self, u: Array) -> tuple[Array, ...]:
        low, high = u.min(), u.max()
        places = np.append(_places(u).clip(low - 8, high + 8), np.linspace(low - 8, high + 8, 50))
        p = np.repeat([[1.0, 1], [1, -1]], len(places), axis=0)
        return np.tile(places, 2), np.ones(len(p)), p

    def report(self, curve: Curve, end: Descent) -> Curve:
        frame: Any = end.problem.curve
        p = end.p[0].tolist()
        da, db = 1 / frame.height, np.exp(frame.centre) / frame.height
        centred = f"1/({p[0] * da!r} + {p[1] * da!r}*np.exp(-{shifted(frame.centre)}))"
        curve = _reported(curve, [p[0] * da, p[1] * db], [[da, 0], [0, db]], self.formula, centred)
        return self._with_pole(curve, frame.centre + np.log(np.divide(-p[1], p[0])))


class Logistic(Reciprocal):
    """K / (1 + e^(−r(x − x0))), as 1 / (p + q·e^(−st)).

    Data that never level off send K to infinity. In this form p just passes through 0, which is easy to see.
    """

    name = "logistic"
    parameters = ("K", "r", "x0")
    formula = "{K!r}/(1 + np.exp(-{r!r}*(x - {x0!r})))"
    term = staticmethod(_decay)

    @staticmethod
    def function(x: Array, K: float, r: float, x0: float) -> Array:
        return K / (1 + np.exp(-r * (x - x0)))

    def shape(self, t: Array, height: float, *p: Array) -> Array:
        return super().shape(p[2] * t, height, *p)

    def jacobian(self, t: Array, height: float, *p: Array) -> list[Array]:
        by_p, by_q, curve = super().jacobian(p[2] * t, height, *p)
        return [by_p, by_q, -p[1] * t * by_q, curve]

    def grid(self, u: Array) -> tuple[Array, ...]:
        span = np.ptp(u)
        among = np.sort(u)[:: 1 + len(u) // 16]
        places = np.append(among, u.min() + span * np.linspace(-0.5, 1.5, 21))
        centres, widths = np.meshgrid(places, span / RATES[9:-9].reshape(-1, 3)[:, 1])
        return centres.ravel(), widths.ravel(), np.ones((centres.size, 3))

    def polish(self, problem: Problem, p: Array, criterion: str) -> Descent:
        end = super().polish(problem, p, criterion)
        shares = np.abs(end.p[0, :2]) * np.hypot.reduce(end.r[:, :2], axis=0)  # of p and q in the curve
        sigmoid = end.p[0, 0] * end.p[0, 1] > 0 and shares.min() > VANISHED * shares.max()
        return end._replace(arrived=end.arrived and sigmoid)

    def report(self, curve: Curve, end: Descent) -> Curve:
        frame: Any = end.problem.curve
        p = end.p[0].tolist()
        ceiling = frame.height / p[0]
        rate = p[2] / frame.width
        shift = math.log(p[1] / p[0]) / rate
        derivatives = [
            [-ceiling / p[0], 0, 0],
            [0, 0, 1 / frame.width],
            [-1 / (p[0] * rate), 1 / (p[1] * rate), -shift / p[2]],
        ]
        return _reported(curve, [ceiling, rate, frame.centre + shift], derivatives, self.formula)


saturation = Saturation()
power = Power()
exponential = Exponential()
arrhenius = Arrhenius()
fixed_rate_logistic = FixedRateLogistic()
logistic = Logistic()
