"""Calling a function of the user's own at wild parameters, however it is written, without a crash or a hang."""

import gc
import sys
from collections.abc import Callable
from contextlib import suppress
from math import inf, nan
from types import FrameType
from typing import Any

import numpy as np

from lsqkit.common import Array, FitError, predictors_in
from lsqkit.text import listing

LEAST_WORK = 4000  # lines and calls that any trial may run: some fifty steps of an ODE solver
HEADROOM = 3  # a trial that takes so many times the work of the best so far is stiff or endless, and is given up
TRUSTED = 100  # a start, a minimum or a prediction may take so many times more than a guess
TRIALS = 48  # enough to meet each branch of a function
PROBE_WORK = 100_000  # once probing has taken so much, make do with the trials in hand...
FRUITLESS_WORK = 50_000_000  # ...or so much, if there are none
SAME = 1e-9  # how well a formula agrees with itself, as a share of its size...
SOLVED_SAME = 0.02  # ...and an adaptive solver that is asked for other x, as a share of its rise
LIBRARIES = ("numpy", "scipy", "lsqkit")  # their loops call something, so their lines need no counting


class Overrun(BaseException):
    """A trial has used up its work. It is no `Exception`, so that the user's own `except Exception` lets it pass."""

    def __del__(self) -> None:
        """Python drops a tracer that raises. If a bare `except` swallows this, the trial must be stopped again."""
        for tracer in self.args[0]:  # none, once the trial is over
            frame = sys._getframe(1)
            frame.f_trace = tracer(frame, "call", None)
            sys.settrace(tracer)


class Caller:
    """Turns call(x, p) into a curve: a table of parameters in, a row of floats for each out, NaN where it fails.

    It first learns how the function may be called, by trying it on some sorted, distinct x with a table of draws.
    """

    limit: float = LEAST_WORK  # on the work of one trial, at as many x as it learnt on
    broadcasts = False  # can it take a column of trials for each parameter, as most NumPy formulas can?
    ends: Array | None = None  # if it must have its x in order: those that it is always handed
    origin = -inf  # if it counts from its first x: the data's first

    def __init__(self, call: Callable, name: str, x: Array, start: Array, draws: Array):
        self.call = call
        self.name = name
        self.x = x
        if np.isfinite(start).all():
            self.make_room(start)
        self.trials = self._probe(draws)
        self._choose_way(x)

    def __call__(self, x: Array, p: Array) -> Array:
        shape = len(p), len(x)
        if self.broadcasts and len(p) > 1:
            with suppress(Exception):
                values = np.empty(shape, p.dtype)
                np.copyto(values, self.call(x, p.T.copy()[..., None]))  # which refuses to drop an imaginary part
                return values
        evaluate = self._limited if self.ends is None else self._in_order
        if len(p) == 1:  # spare a copy
            return evaluate(x, p[0])[None]
        return np.reshape([evaluate(x, row) for row in p], shape)

    def make_room(self, p: Array) -> bool:
        """Raise the limit, so that curves near p can finish. Say whether that was needed."""
        before = self.limit
        self.limit *= TRUSTED
        self._limited(self.x, p)
        self.limit = max(before, HEADROOM * self.work)
        return self.limit > before

    def _probe(self, draws: Array) -> Array:
        """Some of the draws at which the function is finite. Learn how much work it does."""
        least = self.limit
        works = []
        varied = []
        level = []  # these may have underflowed, and show little
        for i, p in enumerate(draws):
            rise = np.ptp(self._limited(self.x, p))
            works.append(self.work)
            if rise == 0:
                level.append(i)
            elif rise < inf:
                varied.append(i)
            elif self.work > self.limit and not varied:
                self.limit *= 1.5
            if len(varied) == TRIALS or sum(works) > (PROBE_WORK if len(varied) > 3 else FRUITLESS_WORK):
                break
        good = varied or level
        if not good:
            raise self.not_finite(self.x, draws[0])
        needed = np.take(works, good)
        self.usual = needed.mean() / max(len(self.x), 100)  # work for each point
        steered = np.ptp(works)  # if every trial does the same work, no parameter steers a loop
        self.limit = max(least, HEADROOM * needed.min()) if steered else inf
        return draws[good][needed < self.limit]

    def _choose_way(self, x: Array) -> None:
        """Find the quickest way of calling the function that gives each x the same value in any company."""
        whole = self(x, self.trials)
        allowed = SAME * abs(whole).max(axis=1)

        def gaps(order: int, count: int) -> Array:
            """How far each trial's curve moves, if x is handed over forwards or backwards, in so many parts."""
            parts = np.array_split(x[::order], min(count, len(x)))
            values = np.hstack([self(part, self.trials) for part in parts])
            return abs(values[:, ::order] - whole).max(axis=1)

        if all(gaps(-1, 3) <= allowed):
            if self.limit == inf:
                self.broadcasts = True
                self.broadcasts = all(gaps(1, 1) <= allowed)
            return

        # An ODE solver needs sorted x, and may take the first of them for its initial time.
        for given in range(1 + (x.ndim == 1)):
            self.ends = x[:given]
            if np.mean(gaps(1, 3) <= SOLVED_SAME * np.ptp(whole, axis=1)) > 0.75:
                self.ends = x[[0, -1]]
                if given:
                    self.origin = x[0]
                return
        raise FitError(
            f"The value of {self.name} at one x depends on the other x, as with x.mean(), len(x) or np.cumsum, so it "
            "could not predict a new point. Work such numbers out before the fit, and use them as constants."
        )

    def not_finite(self, x: Array, p: Array) -> FitError:
        """The refusal, which says what the function did at an x where it gives no finite value."""

        def outcome(at: Array) -> str:
            try:
                values = self.call(at, p)
                return f"returned shape {np.shape(values)}" if np.ndim(values) else f"returned {values!s:.60}"
            except Exception as error:
                return f"raised {error!r}"

        row = np.isfinite(self(x, p[None])).argmin()
        outcomes = {"did not finish"}
        if self.work <= self.limit:
            outcomes = {outcome(x), outcome(x[row])} - {f"returned shape ({len(x)},)"}
        return FitError(
            f"The function {self.name} must give one real number for each x, and for these {len(x)} x it gave no "
            f"finite, real values with any parameters that were tried. At x = {x[row]} it {listing(sorted(outcomes))}. "
            "Correct the function, leave out that point, or suggest values with start=."
        )

    def _in_order(self, x: Array, p: Array) -> Array:
        """Hand the function sorted, distinct x. Before its origin it has no value."""
        handed = np.concatenate([np.fmax(x, self.origin), self.ends])
        levels, where = np.unique(handed, axis=0, return_inverse=True)
        values = self._limited(levels, p)[where[: len(x)]]
        return np.where(predictors_in(x)[0] >= self.origin, values, nan)

    def _limited(self, x: Array, p: Array) -> Array:
        """One trial, given up if it runs too many lines. Counting them, not seconds, keeps a fit repeatable."""
        if self.limit == inf:
            return self._plain(x, p)
        limit = self.limit * max(1, len(x) / len(self.x))
        self.work = 0  # of the last trial

        def count(frame: FrameType, event: str, _: Any) -> Any:
            self.work += 1
            if self.work > limit and event == "line":  # Python would ignore an error in closing a generator
                raise Overrun(tracers)
            return None if frame.f_globals.get("__name__", "").startswith(LIBRARIES) else count

        tracers = [count]
        debugger = sys.gettrace()
        collecting = gc.isenabled()
        gc.disable()  # or the lines of other code's finalisers would be counted, at random
        sys.settrace(count)
        try:
            return self._plain(x, p)
        except Overrun:
            return np.full(len(x), nan)
        finally:
            tracers.clear()
            sys.settrace(debugger)
            if collecting:
                gc.enable()

    def _plain(self, x: Array, p: Array) -> Array:
        """One trial. A function written with `math` or an `if` gets one x at a time."""
        if len(x) == 1:  # `math` would take an array of one x for a number, and complain
            return self._plain(x.repeat(2, axis=0), p)[:1]
        try:
            return _real(self.call(x, p), len(x))
        except Exception as error:
            complaint = str(error)
        values = np.full(len(x), nan)
        for i, single in enumerate(x):
            try:
                values[i] = _real(self.call(single, p), 1)[0]
            except Exception as error:  # such as log(-1), where NumPy would give NaN
                if i == 0 and str(error) == complaint:  # so the parameters are at fault
                    break
        return values


def _real(values: Any, size: int) -> Array:
    """What the function returned, as a float for each x. A complex number is no point on a curve."""
    array = np.ravel(values)
    if array.dtype.kind == "c":
        array = np.where(array.imag, nan, array.real)
    if len(array) == size:
        return array.astype(float, copy=False)
    return np.full(size, nan if np.ndim(values) else array, float)
