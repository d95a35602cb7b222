"""Any function f(x, a, b, ...) of the user's own, as a model."""

import re
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from inspect import Parameter, signature
from itertools import takewhile
from numbers import Real
from typing import Any
from warnings import catch_warnings

import numpy as np

from lsqkit import text
from lsqkit.common import Array, FitError, largest, thinned
from lsqkit.solvers.jacobian import rough
from lsqkit.solvers.levenberg_marquardt import levenberg_marquardt
from lsqkit.solvers.multistart.guesses import Guesser
from lsqkit.solvers.multistart.residuals import explains, leaves_noise, negligible
from lsqkit.solvers.multistart.rounds import NARROW, WIDE, with_linear
from lsqkit.solvers.multistart.search import SAMPLE, descend_to_noise, search
from lsqkit.solvers.nonlinear import SAMPLE_ABOVE, descend_by
from lsqkit.solvers.precision.derivatives import fine
from lsqkit.solvers.problem import Descent, Problem
from lsqkit.solvers.rank import resolve
from lsqkit.solvers.variable_projection import project

from .base import OPEN, Curve, Task
from .calling import TRUSTED, Caller
from .frozen import frozen
from .nonlinear import Nonlinear

SOME = 128  # points enough to learn how a function behaves
ENOUGH = 30  # with fewer points, residuals cannot be seen to be noise
COSTLY = 50  # a function that runs more lines for each point solves something, such as a differential equation
NEAR_ENOUGH = 1e-7  # the tolerance of a descent that sets out from the fit to much the same points
NEAR_FOR_MANY = 1e-6  # at a million points, a thousandth of a standard error, which can spare a pass over them all
SAME_VALUES = 1e-9  # a function that sums in parallel may not repeat its last digits
SAME_VOLUME = 1e-6  # Jacobians whose determinants agree so well give the same estimates and standard errors
PLACINGS = 4 * np.arange(10) ** 2  # guesses that show a formula's rank: mostly good, but the best may all be limits
FURTHER = 4  # a parameter runs off if the fit is no worse with it so many times as large, or as small
BESIDE = 1e-5  # a parameter is at the edge of the formula's domain if a change by this share leaves it
NO_WORSE = 1e-6  # a fit is no worse if its residuals grow by less than this share
EDGE = "the edge of what the formula allows"
SMALLER = re.compile(r"(?i)^(bottom|low|min|floor)|_min$|^k_?el?$|elim")  # names that imply an order
LARGER = re.compile(r"(?i)^(top|high|max|ceiling)|_max$|^k_?a$|absor")
EXAMPLE = "as in lambda x, a, b: a * np.exp(b * x)"


class Function(Nonlinear):
    """Every argument after x is fitted, unless its default is not a number, or it has one and is keyword-only.

    With several predictors x has a row for each point, and `columns` turns it into the function's first argument.
    """

    def __init__(self, f: Callable, columns: Callable | None = None):
        arguments: list = []
        with suppress(TypeError, ValueError):  # a compiled function may not tell its signature
            arguments += signature(f).parameters.values()
        if any(a.kind is a.VAR_POSITIONAL for a in arguments):
            raise FitError(f"A function with *args does not say how many parameters it has. Name each one, {EXAMPLE}.")
        del arguments[:1]
        self.parameters = tuple(a.name for a in arguments if _is_fitted(a))
        if not self.parameters:
            raise FitError(f"The function has no parameters to fit. Give it x and then the parameters, {EXAMPLE}.")
        self.by_position = [a.name for a in takewhile(_is_fitted, arguments) if a.kind < a.KEYWORD_ONLY]
        name = getattr(getattr(f, "func", f), "__name__", type(f).__name__)
        self.name = f"f(x, {', '.join(self.parameters)})" if name == "<lambda>" else name
        self.f = frozen(f)
        self.columns = columns

    def call(self, box: Any, x: Any, p: Any) -> Any:
        """The function itself. Each of p is a number, or a column of trials, and is kept within the box of bounds."""
        if box:
            low, high = box
            p = np.fmin(np.fmax(p.T, low), high).T  # whoever asks, even with a NaN
        x = x.copy()  # the function may change it in place
        if self.columns:
            x = self.columns(x) if x.ndim == 2 else {name: v[0] for name, v in self.columns(x[None]).items()}
        named = dict(zip(self.parameters, p), **self.fixed)
        in_place = map(named.pop, self.by_position)
        return self.f(x, *in_place, **named)

    def solve(self, task: Task) -> Curve:
        with catch_warnings(action="ignore"):  # the search tries wild values, of which a function may complain
            return super().solve(task)

    def search(self, task: Task) -> tuple[Problem, Array]:
        x, y, sigma, *_ = task
        names = self.parameters
        ends = [self.bounds.get(name, OPEN) for name in names]
        box: Any = tuple(np.transpose(ends)) if self.bounds else None
        fixed = tuple(map(names.index, self.fixed))
        problem = Problem(x, y, sigma, fixed=fixed, bounds=box)
        given = {**task.start, **self.fixed}
        start = problem.clip(np.array([given.get(name, np.nan) for name in names]))
        few = problem.sample(SOME)
        probed_at = partial(Caller, partial(self.call, box), self.name, np.unique(few.x, axis=0), start)
        if len(given) == len(names) and len(x) >= ENOUGH:
            with suppress(FitError):  # the function may fail at the start, and yet work elsewhere
                caller = probed_at(np.outer([1, 0.5, 2], start))
                problem = problem._replace(curve=caller)
                if (near := descend_to_noise(problem, start)) is not None:
                    caller.limit *= TRUSTED
                    return problem, near

        draws = Guesser(few).draw(2000, len(names))
        draws[1::2] /= 100  # small rates show how little work a differential equation can take
        draws[0] = np.nan_to_num(start, nan=1)
        caller = probed_at(draws)
        few = with_linear(few._replace(curve=caller), caller.trials)
        problem = few.on(problem)
        width = WIDE if caller.usual < 1 else WIDE // 2  # one x at a time is slow
        if caller.usual > COSTLY or caller.ends is not None:
            width = NARROW
        smaller = filter(SMALLER.search, names)
        larger = filter(LARGER.search, names)
        rising = [names.index(name) for name in next(zip(smaller, larger), ())]
        for _ in range(3):  # the limit on work may have kept the search from a better minimum
            p = search(problem, start, width, rising)
            if not caller.make_room(p[0]) or leaves_noise(few, p):
                break
        caller.limit *= TRUSTED
        if not np.isfinite(caller(x, p[:1])).all():
            raise caller.not_finite(x, p[0])
        return problem, p

    def polish(self, problem: Problem, p: Array, criterion: str) -> Descent:
        """Choose the Jacobian's steps, and descend, on a sample. Finish on all the points."""
        if problem.jacobian is NotImplemented:  # or else this is a refit, and keeps them
            sample = fine(problem.sample(SAMPLE_ABOVE), p)
            end = descend_by(criterion, sample, p)
            if problem.n <= SAMPLE_ABOVE:
                return end
            p = end.p
            cheap = rough(sample)  # forward differences may serve as well
            (r,), _ = cheap.r_factors(cheap.jacobian, p)
            _, volumes = np.linalg.slogdet([r, end.r])
            problem = (cheap if np.ptp(volumes) < SAME_VOLUME else sample).on(problem)

        # So near the minimum, a few plain steps usually finish, with no projection.
        if criterion == "squares":
            tolerance = NEAR_ENOUGH if problem.n < 10 * SAMPLE_ABOVE else NEAR_FOR_MANY
            end = levenberg_marquardt(problem._replace(linear=()), p, 8, tolerance)
            if end.arrived:
                return end._replace(problem=problem)
        return descend_by(criterion, problem, p, NEAR_ENOUGH)

    def report(self, curve: Curve, end: Descent) -> Curve:
        """The same curve, which refuses to answer once its values at some of the data's x have changed."""
        x = thinned(end.problem.x, 4)
        before = end.value(x)

        def checked(at: Array) -> Array:
            if not largest(end.value(x) - before) <= SAME_VALUES * largest(before):
                raise FitError(
                    "The function no longer gives the values that were fitted: a list, array or object that it reads "
                    "has changed, or it draws random numbers. Give the function its own copy of what it reads, and "
                    "fit again."
                )
            return end.value(at)

        return curve._replace(value=checked)

    def usual_rank(self, end: Descent) -> int:
        """The formula may hold a parameter too many, which is not the same as running off to a limit."""
        few = end.problem.sample(256)
        trials, norms = project(few, Guesser(few).draw(500, end.p.size))
        ranks = []
        for p in trials[norms.argsort(kind="stable")[PLACINGS], None]:
            problem = fine(few, p)
            (r,), _ = problem.r_factors(problem.jacobian, p)
            root, _ = resolve(r, problem.errors)
            ranks.append(root.shape[1])
        return max(ranks)

    def why_no_minimum(self, end: Descent) -> str:
        """Name a parameter that rests where the formula ends, or those that run off. Otherwise blame the search."""
        few = end.problem.sample(SAMPLE)
        if not np.ptp(few.y):
            return "y does not vary, so it shows no shape. Hold a parameter with fixed=, or choose a simpler model."
        no_worse = few.residual_norms(end.p) * (1 + NO_WORSE) + negligible(few)
        causes = []
        for j, name in enumerate(self.parameters):
            trials = end.p.repeat(5, axis=0)
            trials[:, j] *= 0, 1 - BESIDE, 1 + BESIDE, FURTHER, 1 / FURTHER
            at_zero, *beside = few.residual_norms(trials[:3])
            held = rough(few.holding(j))
            larger, smaller = (levenberg_marquardt(held, p, 100).residual_norm <= no_worse for p in trials[3:, None])
            if np.isnan(beside).any():
                causes.append(f"{name} nears {end.p[0, j]:g}, {EDGE}")
            elif at_zero <= no_worse:
                if j not in few.linear + few.fixed:
                    causes.append(f"{name} nears 0, {EDGE}")
            elif larger or smaller:
                causes.append(f"{name} {'grows without limit' if larger else 'nears 0'}")
        advice = "Suggest values with start=."
        if few.far_from_origin():
            advice += " If the formula needs huge numbers to reach these x, count x from a nearer origin."
        if not causes:
            return f"the search itself failed, stalling short of a minimum. {advice}"
        cause = f"the fit keeps improving as {text.listing(causes)}"
        if leaves_noise(few, end.p) or explains(few, end.p):
            return f"{cause}. These data do not set every parameter: hold one with fixed=, or choose a simpler model."
        return f"{cause}, and still misses the points. Either the search failed or the formula does not suit. {advice}"


def _is_fitted(argument: Parameter) -> bool:
    default = argument.default
    if default is argument.empty:
        return argument.kind != argument.VAR_KEYWORD
    number = isinstance(default, Real) and not isinstance(default, bool)
    return number and argument.kind != argument.KEYWORD_ONLY
