"""Confidence intervals for the parameters, from the profile of the objective.

Hold one parameter, refit the others, and see how far it can go before the fit is too bad. With S the objective and s
the noise, the interval ends where τ = √(S − S_best) / s reaches the critical value. For a linear model τ is the
distance in standard errors, so this is the usual interval, and needs no refits.

Reference: Bates and Watts (1988), Nonlinear Regression Analysis and Its Applications, section 6.1.
Lesson 14 teaches it.
"""

from collections.abc import Callable
from math import hypot, inf, log1p
from warnings import catch_warnings

import numpy as np

from lsqkit.common import Array, FitError, counted, quietly
from lsqkit.models.base import OPEN, Curve, Task
from lsqkit.models.constrained import constrain
from lsqkit.models.curved import BuiltIn
from lsqkit.solvers.jacobian import rough
from lsqkit.solvers.nonlinear import descend_by

from .estimate import Estimate
from .noise import reweight

MOST_STEPS = 120
CLOSE = 0.005  # once τ is within this share of its goal, a last secant step gives about five digits...
LAST_STEP = 0.05  # ...unless that step is over this share of the distance
SHORTER = 1 / 8  # a step that went too far keeps at least this share of its length
SAMPLE = 256  # points enough to tell the better of two starts
ACCURACY = 2e-5  # of each refit, as a share of the residuals. Its error in S is about the square of this
LEVEL = 20  # the profile has levelled off if, at its present slope, its end is so many times as far again...
SLOWED = 0.4  # ...and it has slowed to this share of its mean slope, which a square root never does...
LEVEL_STEPS = 2  # ...for so many steps running
LOOSE = 0.5  # the least error bar on a count, lest a curve that rests on 0 stay pinned there
ENDLESS = 1000  # standard errors
FAR_FROM_ZERO = 30  # standard errors, beyond which zero is no concern


@quietly
def confint(fit: Estimate, level: float = 0.95) -> dict[str, tuple]:
    """A confidence interval (low, high) for each parameter, by name. A nonlinear fit gets profile intervals."""
    critical = fit.critical_value(level)
    if level not in fit.known_limits:
        ends = fit.moved(np.outer([-critical, critical], list(fit.stderr.values()))).T
        if fit.is_profiled:
            scatter = 1 if fit.knows_noise else fit.scatter  # even if the curve rests on a count of 0
            factor = np.nan_to_num(fit.curve.factor * scatter)
            with catch_warnings(action="ignore"):  # a user's function may complain of a trial
                for j in counted(np.flatnonzero(factor.any(axis=1)), "Profiling, parameters"):
                    ends[j] = _interval(fit, j, factor, critical, _refitter(fit, j, scatter))
        fit.known_limits[level] = ends
    return {
        name: tuple(pair.clip(*fit.model.bounds.get(name, OPEN)).tolist())
        for name, pair in zip(fit.params, fit.known_limits[level])
    }


def _interval(fit: Estimate, j: int, factor: Array, critical: float, refit: Callable) -> list:
    """Walk parameter j to each side of its best value."""
    best = fit.curve.p
    value = best[j]
    error = hypot(*factor[j])
    from_zero = abs(value) / error
    low, high = fit.model.bounds.get(fit.model.parameters[j], OPEN)

    def walk(side: float, logged: bool) -> float:
        """Step outwards by the secant method, always from the last place inside, until τ reaches the critical value."""

        def place(distance: float) -> float:
            """Distance counts standard errors."""
            move = side * distance
            return np.clip(value * np.exp(move / from_zero) if logged else value + move * error, low, high)

        distance = tau = 0.0
        p = best
        trace = side * factor @ (factor[j] / error)  # how the other parameters follow, for each standard error
        step = from_zero * log1p(critical / from_zero) if logged else critical
        level_steps = 0
        for _ in counted(range(MOST_STEPS), "Profiling, refits"):
            there = distance + step
            new_tau, new_p = refit(place(there), p + trace * step, p)  # the others may follow their trace, or stay
            slope = (new_tau - tau) / step
            ahead = (critical - new_tau) / slope if slope > 0 else inf
            if abs(new_tau - critical) < CLOSE * critical and abs(ahead) < LAST_STEP * there:
                return place(there + ahead)
            if new_tau > critical:  # too far, or else the refit lost its way: a shorter step mends both
                step = np.fmax(step + ahead, SHORTER * step)
                if step < CLOSE**2 * distance:
                    break
                continue
            trace = (new_p - p) / step
            distance = there
            tau = new_tau
            p = new_p
            gain = abs(slope) * distance  # in going as far again
            level = LEVEL * gain < critical - tau and gain <= SLOWED * tau
            level_steps = level_steps + 1 if level else 0
            if level_steps == LEVEL_STEPS or place(distance) in (low, high):
                return place(inf)
            step = min(ahead, distance)
        # The walk met a wall, not a crossing. Nearby that is the edge of the formula's domain, and far off, rounding.
        return place(inf if abs(place(distance) - value) > ENDLESS * error else distance)

    # A parameter that cannot pass through 0 may span many powers of ten, so it is walked in its logarithm.
    logged = 0 < from_zero < FAR_FROM_ZERO and low <= 0 <= high and refit(0.0, best)[0] > critical
    outwards = np.sign(value) or 1
    near = walk(-outwards, logged)
    if logged and near == 0:  # the walk came down to 0 after all, and may go on beyond it
        beyond = walk(-outwards, logged=False)
        near = beyond if beyond * value < 0 else 0
    return sorted([near, walk(outwards, logged)])


def _refitter(fit: Estimate, j: int, scatter: float) -> Callable:
    """Return a function that holds parameter j at a value, and refits the others."""
    points = fit.points
    model = fit.model
    optimum = fit.curve.optimum
    name = model.parameters[j]
    others = dict(model.bounds)
    others.pop(name, None)
    sigma = fit.working.sigma  # for the first step
    if fit.criterion == "poisson" and sigma is not None:
        sigma = sigma.clip(LOOSE)
    if optimum:
        problem = optimum.problem
        if isinstance(model, BuiltIn):  # whose own problem is not in the user's parameters
            problem = rough(problem._replace(curve=lambda x, p: model.function(x, *p.T[:, :, None])))
        problem = problem.holding(j)
        few = problem.sample(SAMPLE)

    def solve_nearby(task: Task) -> Curve:
        """Stands in for a nonlinear model's `solve`. It only descends from a nearby curve, and never searches."""
        assert task.near
        end = descend_by("squares", problem.on(task), task.near.p[None], ACCURACY)

        def modes(x: Array) -> Array:
            """The ways in which the curve can move, scaled alike. Errors in x do not need them to be independent."""
            lengths = np.linalg.norm(end.r, axis=0)[:-1, None]
            return np.nan_to_num(np.array(problem.jacobian(x, end.p))[:-1, 0] / lengths)

        return Curve(end.value, dict(zip(model.parameters, end.p[0])), 0, modes=modes, residual_norm=end.residual_norm)

    def refit(value: float, *guesses: Array) -> tuple:
        """Set out from the best guess at the parameters. Return τ, and where they went unless the refit failed."""
        starts = np.array(guesses)
        starts[:, j] = value
        if optimum:
            starts = few.clip(starts)
            starts = starts[few.residual_norms(starts).argsort(kind="stable")]  # NaN comes last
        near = fit.curve._replace(params=dict(zip(model.parameters, starts[0])))
        solve: Callable = solve_nearby if optimum else constrain(model, {**model.fixed, name: value}, others).solve
        try:
            curve = solve(Task(points.x, points.y, sigma, near=near))
            if fit.reweighted:
                curve = reweight(points, model, fit.law, curve, solve, ACCURACY)
        except (FitError, np.linalg.LinAlgError):
            return inf, None
        rise = curve.residual_norm**2 - fit.objective
        return inf if np.isnan(rise) else max(rise, 0) ** 0.5 / scatter, curve.p

    return refit
