"""Random starts for a multistart search: numbers that a parameter of a curve through these points might well be.

Nothing is known of the formula, but its parameters have units, and the data show what is large in those units. So a
guess is a position, a length, a rate, a frequency, a power of x times a power of y, or a pure number.

Reference: Bates and Watts, Nonlinear Regression Analysis and Its Applications, section 3.3, on starting values.
Lesson 05 teaches why a descent needs a good start.
"""

from typing import Any

import numpy as np
from numpy.random import RandomState

from lsqkit.common import Array

from ..problem import Problem
from .residuals import predictors, strongest_frequencies

PURE = 0.2, 6  # exponents, phases and ratios
LENGTHS = 0.005, 3  # in spans of x: from a narrow peak to a gentle bend
AROUND = 0.1, 10  # times a size that the units suggest
ANY_UNIT = 1e-6, 1e6  # from micro to mega
SI_UNIT = 1e-36, 1e36  # what cancels a constant of physics
POOL = 4096  # numbers enough to cover each kind closely. They are made once, and drawn from many times


class Guesser:
    """Draws trials of the parameters, on the scales of a problem's points and within its bounds."""

    def __init__(
        self,
        problem: Problem,
        random: RandomState,
        waves: Array | None = None,  # frequencies, if more points than these have shown them
    ):
        self.problem = problem
        self.random = random
        if waves is None:
            waves = strongest_frequencies(problem)
        self.pool = np.ravel([self._numbers(x, waves) for x in predictors(problem.x)])

    def draw(self, count: int, size: int) -> Array:
        p = self.random.choice(self.pool, (count, size))
        if self.problem.bounds is None:
            return p
        # Replace a value that is out of bounds: by any between them, or by its own size counted from the one bound.
        low, high = self.problem.bounds
        share = self.random.rand(count, size) ** self.random.choice([1, 4], p.shape)
        inside = np.select(
            [np.isinf(low), np.isinf(high)],
            [high - abs(p), low + abs(p)],
            low + (high - low) * share,
        )
        return np.where(p == self.problem.clip(p), p, inside)

    def _numbers(self, x: Array, waves: Array) -> Array:
        """Guesses on the scales of one predictor."""
        random = self.random

        def between(low: float, high: float) -> Array:
            return low * (high / low) ** random.rand(POOL)

        def either(*choices: Any) -> Array:
            picks = random.randint(len(choices), size=POOL)
            return np.choose(picks, choices)

        span = np.ptp(x) or 1
        reach = abs(x).max() or 1
        height = abs(self.problem.y).max() or 1
        jitter = random.uniform(-0.5, 0.5, POOL) * span / len(x)
        deviations = abs(self.problem.y - np.median(self.problem.y))
        peaks = x[deviations >= np.quantile(deviations, 0.9)]
        place = either(random.choice(x, POOL), random.choice(peaks, POOL)) + jitter
        width = span * between(*LENGTHS)
        length = either(width, width, abs(place))
        wave = random.choice(waves, POOL)
        angular = 2 * np.pi * wave
        x_power = either(-3, -2, -1, -1, 0, 1, 2)
        x_size = either(length, reach) ** x_power
        y_size = either(1 / height, 1, height)
        kinds = [  # each as often as it should be drawn
            *4 * [between(*PURE)],
            *3 * [place, length, 1 / length],
            either(x.min() - length, x.max() + length),
            *2 * [either(wave, angular, angular, 1 / wave)],
            *3 * [x_size * y_size * between(*AROUND)],
            between(*ANY_UNIT),
            *2 * [between(*SI_UNIT)],
        ]
        sign = either(1, 1, 1, -1)
        return sign * either(*kinds)
