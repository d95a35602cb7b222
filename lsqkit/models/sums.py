"""Any sum of fixed terms, with coefficients that may be fixed or bounded. `basis` takes the terms from the user."""

from collections.abc import Callable, Sequence
from functools import partial
from numbers import Real

import numpy as np

from lsqkit import text
from lsqkit.common import EPSILON, Array, FitError, Values, largest
from lsqkit.points import Points
from lsqkit.solvers.linear import solve_linear
from lsqkit.solvers.precision import double
from lsqkit.solvers.qr import DependentTerms, LinearProblem, in_blocks

from .base import Curve, Model, Task, require
from .frozen import frozen

NUDGE = 1e-12  # a relative change in x that is well above rounding, and far below any real feature of a term
SAME = 1e-9  # values that agree to this share are the same, but for rounding
Term = Callable | float


class Sum(Model):
    """Each parameter multiplies one term."""

    linear = True

    def __init__(self, name: str, terms: dict, codes: Sequence = ()):
        """`terms` has a `Term` for each parameter. `codes`, if any, has the Python that follows each coefficient."""
        self.name = name
        self.parameters = tuple(terms)
        self.functions = terms
        self.codes = codes

    def terms(self, x: Array) -> Array:
        """A new array, with a row for each term and a column for each point."""
        rows = np.empty((len(self.functions), len(x)))
        for row, (name, term) in zip(rows, self.functions.items()):
            try:
                np.copyto(row, term(x) if callable(term) else term)
            except (TypeError, ValueError, IndexError) as error:
                raise FitError(
                    f"The term {name} must turn an array of x into one real number for each ({error}). "
                    "Write it with NumPy: np.sqrt for math.sqrt, and np.where for an if."
                ) from error
        return rows

    def formula(self, c: list[float]) -> str:
        return " + ".join(f"{value}{code}" for value, code in zip(c, self.codes))

    def centres(self, x: Array, held: Values) -> Array:
        """What to take off each term while solving. The first term, a constant, makes up for it."""
        return np.zeros(len(self.parameters))

    def rounding(self, x: Array, centres: Array) -> Array:
        """The typical rounding error in each term."""
        return EPSILON * abs(centres)

    def solve(self, task: Task) -> Curve:
        curve = self.solve_holding(self.fixed, task)
        if self.bounds and (binding := self._binding(curve, task.criterion)):
            bounded = self.solve_holding({**self.fixed, **binding}, task)
            return bounded._replace(size=curve.size, on_bound=tuple(binding))
        return curve

    def solve_holding(self, held: Values, task: Task) -> Curve:
        """Take the held terms off y, and solve for the others."""
        x, y, sigma, criterion, *_ = task
        free = [j for j, name in enumerate(self.parameters) if name not in held]
        high = np.array([held.get(name, 0.0) for name in self.parameters])
        low = 0 * high
        root = np.zeros((len(high), len(free)))
        residual_norm = None
        centres = self.centres(x, held)
        if held:
            y = y - high @ self.terms(x)

        def centred(x: Array) -> Array:
            rows = self.terms(x)
            rows -= centres[:, None]
            return rows

        problem = LinearProblem(
            lambda x: centred(x)[free if held else slice(None)],
            x,
            y,
            sigma,
            exact=lambda x: double.add(self.terms(x)[free], -centres[free, None]),
            noise=self.rounding(x, centres)[free] * len(x) ** 0.5 / (1 if sigma is None else np.median(sigma)),
        )
        try:
            if free:
                high[free], root[free], residual_norm, low[free], _ = solve_linear(problem, criterion)
        except DependentTerms as error:
            names = text.listing(self.parameters[free[j]] for j in error.args[0])
            raise FitError(
                f"The data cannot determine {names}: at these points, a term is zero or a combination of the others "
                "(they are collinear). Remove a term, or add other points."
            ) from None

        # Give the constant back what centring took from it.
        uncentre = np.eye(len(high))
        uncentre[0] -= centres
        c = np.add(*double.combine((high, low), (uncentre.T, 0))).tolist()
        return Curve(
            value=partial(in_blocks, lambda x: high @ centred(x)),
            params=dict(zip(self.parameters, c)),
            size=len(free),
            formulas=lambda: [self.formula(c)] if self.codes else [],
            factor=uncentre @ root,
            modes=lambda x: root.T @ centred(x),
            residual_norm=residual_norm,
        )

    def _binding(self, curve: Curve, criterion: str) -> Values:
        """The bounds on which the best curve rests, given the best curve without them."""
        rows = [*map(self.parameters.index, self.bounds)]
        best = curve.p[rows]
        box = np.transpose([*self.bounds.values()])
        sides = np.select([best < box[0], best > box[1]], [-1, 1])
        if len(rows) > 1 and sides.any():  # the objective is convex, so a lone bound binds if it is broken
            if criterion != "squares":
                raise FitError(f"bounds on several coefficients cannot be combined with criterion={criterion!r}.")
            from scipy.optimize import lsq_linear

            # Bounded-variable least squares, in the bounded coefficients alone: the others are free to follow.
            factor = curve.factor[rows]
            errors = np.linalg.norm(factor, axis=1)
            room = (box - best) / errors
            room /= np.maximum(room[0], -room[1]).max()  # the solver's tolerance is absolute
            whitening = np.linalg.pinv(factor / errors[:, None])
            sides = lsq_linear(whitening, np.zeros(len(whitening)), room, "bvls").active_mask
        return {name: ends[int(side > 0)] for (name, ends), side in zip(self.bounds.items(), sides) if side}


class Basis(Sum):
    """Terms that are functions of x, or numbers."""

    def rounding(self, x: Array, centres: Array) -> Array:
        """How far the last digit of x moves each term. That is all there is to sin(πx) at whole x."""
        change = np.nan_to_num(self.terms(x * (1 + NUDGE)) - self.terms(x), posinf=0, neginf=0)
        return abs(change).mean(axis=1) * (EPSILON / NUDGE)

    def check(self, points: Points) -> None:
        super().check(points)
        ends = [points.x.argmin(), points.x.argmax()]
        alone = np.hstack([self.terms(points.x[[i]]) for i in ends])
        for name, row, pair in zip(self.parameters, self.terms(points.x), alone):
            require(np.isfinite(row), points, "x", f"evaluate the term {name} at", "Change the term, or shift x.")
            if not largest(row[ends] - pair) <= SAME * largest(row):
                raise FitError(
                    f"The term {name} depends on the other values of x, so the curve would change with every call. "
                    "Work out a number such as x.mean() first, and use that number in the term."
                )

    def spans_constant(self, x: Array) -> bool:
        ones = LinearProblem(self.terms, x, np.ones(len(x)))
        return super().spans_constant(x) and solve_linear(ones).residual_norm < SAME * len(x) ** 0.5


def _code(term: Term) -> str | None:
    """What follows a coefficient in the equation, if the term has a name in NumPy."""
    if not callable(term):
        return "" if term == 1 else f"*{float(term)!r}"
    name = getattr(term, "__name__", "")
    if vars(np).get(name) is not term:
        return None
    return {"positive": "*x", "square": "*x**2"}.get(name, f"*np.{name}(x)")


def basis(**terms: Term) -> Model:
    """A sum of given terms, each a function of x or a number: `basis(a=np.square, b=1)` is ax² + b."""
    if not terms or not all(callable(term) or isinstance(term, Real) for term in terms.values()):
        raise FitError("Give basis named terms, each a function or a number, such as basis(a=np.square, b=1).")
    codes = [*map(_code, terms.values())]
    kept = {name: frozen(term) for name, term in terms.items()}
    return Basis(f"basis({', '.join(terms)})", kept, () if None in codes else codes)


proportional = Basis("proportional", {"k": np.positive}, ["*x"])
