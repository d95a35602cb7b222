"""Profile intervals: hold one parameter, refit the others, and see how far it can go before the fit is too bad.

With S the objective and s the noise, the interval ends where τ = √(S − S_best) / s reaches the critical value. For a
linear model τ is the distance in standard errors, and this is the usual interval.

Reference: Bates and Watts (1988), Nonlinear Regression Analysis and Its Applications, section 6.1.
Lesson 14 teaches it.
"""

import math
import warnings
from typing import TYPE_CHECKING

import numpy as np

from lsqkit.common import Array, FitError, Progress
from lsqkit.models.base import Curve, Model, Task
from lsqkit.models.constrained import OPEN, constrain
from lsqkit.models.curved import BuiltIn
from lsqkit.solvers.jacobian import rough
from lsqkit.solvers.nonlinear import descend_by
from lsqkit.solvers.problem import Problem

from . import noise

if TYPE_CHECKING:
    from .result import Fit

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


class Held(Model):
    """A nonlinear model with one more parameter held. It only descends from a nearby curve, and never searches."""

    def __init__(self, name: str, problem: Problem):
        self.name = name
        self.problem = problem

    def solve(self, task: Task) -> Curve:
        x, y, sigma, _, start, near = task
        start = near.params if near else start
        problem = self.problem._replace(x=x, y=y, sigma=sigma)
        end = descend_by("squares", problem, np.array([list(start.values())]), ACCURACY)

        def modes(x: Array) -> Array:
            lengths = np.linalg.norm(end.r[:, :-1], axis=0) + np.finfo(float).tiny
            jacobian = np.array(problem.jacobian(x, end.p)[:-1])[:, 0]
            return np.linalg.pinv(end.r[:, :-1] / lengths).T @ (jacobian / lengths[:, None])

        return Curve(end.value, dict(zip(start, end.p[0].tolist())), 0, modes=modes, residual_norm=end.residual_norm)


class Profile:
    """The profile of one parameter of a fit."""

    def __init__(self, fit: "Fit", name: str, scatter: float, progress: Progress):
        self.fit = fit
        self.name = name
        self.scatter = scatter
        self.progress = progress
        self.index = list(fit.params).index(name)
        self.best = np.array(list(fit.params.values()))
        self.bounds = fit.model.bounds.get(name, OPEN)
        self.sigma = fit.working.sigma  # for the first step of each refit
        if fit.criterion == "poisson" and self.sigma is not None:
            self.sigma = np.maximum(self.sigma, LOOSE)
        self.held = self._held(fit.curve.optimum.problem) if fit.curve.optimum else None

    def _held(self, problem: Problem) -> Held:
        """The fit's own problem, in the user's parameters, with this one fixed."""
        model = self.fit.model
        if isinstance(model, BuiltIn):
            problem = rough(problem._replace(curve=lambda x, p: model.function(x, *p.T[:, :, None])))
        linear = tuple(j for j in problem.linear if j != self.index)
        return Held(model.name, problem._replace(fixed=(*problem.fixed, self.index), linear=linear))

    def tau(self, p: Array) -> tuple[float, Array]:
        """Refit from p with this parameter held. Return τ, and where the parameters went."""
        points = self.fit.points
        model = self.fit.model
        self.progress.tick()
        start = dict(zip(model.parameters, p.tolist()))
        others = {name: ends for name, ends in model.bounds.items() if name != self.name}
        held = self.held or constrain(model, {**model.fixed, self.name: start[self.name]}, others)
        try:
            curve = held.solve(Task(points.x, points.y, self.sigma, start=start))
            if self.fit.reweighted:
                curve = noise.reweight(points, held, self.fit.law, curve, ACCURACY)
        except (FitError, np.linalg.LinAlgError):
            return math.inf, p
        assert curve.residual_norm is not None
        rise = np.nan_to_num(curve.residual_norm**2 - self.fit.objective, nan=math.inf, posinf=math.inf)
        return math.sqrt(max(rise, 0)) / self.scatter, np.array(list(curve.params.values()))

    def interval(self, critical: float) -> tuple[float, float]:
        """A parameter that cannot pass through 0 may span many powers of ten, so it is walked in its logarithm."""
        value = self.best[self.index]
        zeroed = np.where(np.arange(len(self.best)) == self.index, 0, self.best)
        near_zero = (
            0 < abs(value) < FAR_FROM_ZERO * self.fit.stderr[self.name] and self.bounds[0] <= 0 <= self.bounds[1]
        )
        logged = near_zero and self.tau(zeroed)[0] > critical
        ends = [self._walk(side, critical, logged) for side in (-1, 1)]
        if 0 in ends and logged:  # the walk came down to 0 after all, and may go on beyond it
            beyond = self._walk(-np.sign(value), critical, logged=False)
            ends[ends.index(0)] = beyond if beyond * value < 0 else 0.0
        return min(ends), max(ends)

    def _walk(self, side: float, critical: float, logged: bool) -> float:
        """Step outwards by the secant method, always from the last place inside, until τ reaches the critical value."""
        j = self.index
        value = self.best[j]
        factor = np.nan_to_num(self.fit.error_factor)
        error = self.fit.stderr[self.name]

        def place(distance: float) -> float:
            """Distance counts standard errors."""
            move = side * distance * error
            return float(np.clip(value * np.exp(move / abs(value)) if logged else value + move, *self.bounds))

        distance = tau = 0.0
        p = self.best
        trace = side * factor @ (factor[j] / error)  # how the other parameters follow, for each standard error
        step = math.log1p(critical * error / abs(value)) * abs(value) / error if logged else critical
        level_steps = 0
        for _ in range(MOST_STEPS):
            start = self._start(p, trace * step, place(distance + step))
            new_tau, new_p = self.tau(start)
            slope = (new_tau - tau) / step
            ahead = (critical - new_tau) / slope if slope > 0 else math.inf
            if abs(new_tau - critical) < CLOSE * critical and abs(ahead) < LAST_STEP * (distance + step):
                return place(distance + step + ahead)
            if new_tau > critical:  # too far, or else the refit lost its way: a shorter step mends both
                step = max(step + np.nan_to_num(ahead, nan=-step), SHORTER * step)
                if step < CLOSE**2 * distance:
                    break
                continue
            trace = (new_p - p) / step
            distance += step
            tau = new_tau
            p = new_p
            gain = abs(slope) * distance  # in going as far again
            level = LEVEL * gain < critical - tau and gain <= SLOWED * tau
            level_steps = level_steps + 1 if level else 0
            if level_steps == LEVEL_STEPS or start[j] in self.bounds:
                return place(math.inf)
            step = min(ahead, distance)
        # The walk met a wall, not a crossing. Nearby that is the edge of the formula's domain, and far off, rounding.
        return place(math.inf if abs(place(distance) - value) > ENDLESS * error else distance)

    def _start(self, p: Array, following: Array, value: float) -> Array:
        """With this parameter at the value, the others may follow their trace or stay. Take whichever fits better."""
        starts = np.array([p + following, p])
        starts[:, self.index] = value
        if self.held is None:
            return starts[0]
        problem = self.held.problem.sample(SAMPLE)
        starts = problem.clip(starts)
        return starts[np.nan_to_num(np.linalg.norm(problem.residuals(starts), axis=1), nan=math.inf).argmin()]


def profile_intervals(fit: "Fit", names: list[str], critical: float, scatter: float) -> dict[str, tuple[float, float]]:
    with Progress("Profiling, refits") as progress, warnings.catch_warnings(action="ignore"):
        return {name: Profile(fit, name, scatter, progress).interval(critical) for name in names}
