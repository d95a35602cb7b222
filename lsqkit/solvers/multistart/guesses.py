"""Random starts for a multistart search: numbers that a parameter of a curve through these points might well be.

Nothing is known of the formula, but its parameters have units, and the data show what is large in those units. So a
guess is a position, a length, a rate, a frequency, a power of x times a power of y, or a pure number.

Reference: Bates and Watts, Nonlinear Regression Analysis and Its Applications, section 3.3, on starting values.
Lesson 05 teaches why a descent needs a good start.
"""

from typing import Any

import numpy as np

from lsqkit.common import Array, largest, predictors_in

from ..problem import Problem
from .residuals import strongest_frequencies

PURE = 0.2, 6  # exponents, phases and ratios
LENGTHS = 0.005, 3  # in spans of x: from a narrow peak to a gentle bend
AROUND = 0.1, 10  # times a size that the units suggest
ANY_UNIT = 1e-6, 1e6  # from micro to mega
SI_UNIT = 1e-36, 1e36  # what cancels a constant of physics
POOL = 4096  # numbers enough to cover each kind closely. They are made once, and drawn from many times


class Guesser(np.random.RandomState):
    """A random generator that also draws trials of the parameters, on the scales of a problem and within its bounds."""

    def __init__(self, problem: Problem, seed: int = 0):
        super().__init__(seed)
        self.problem = problem
        self.pool = np.ravel([self._numbers(x, problem.y) for x in predictors_in(problem.x)])

    def draw(self, *shape: int) -> Array:
        """A value that is out of bounds is counted inwards from the bound instead, and wraps round at the other."""
        p = self.choice(self.pool, shape)
        if not self.problem.bounds:
            return p
        low, high = self.problem.bounds
        edge = p.clip(low, high)
        depth = abs(p) % (high - low)
        return edge + np.sign(edge - p) * depth

    def _numbers(self, x: Array, y: Array) -> Array:
        """Guesses on the scales of one predictor."""

        def between(low: float, high: float) -> Array:
            return low * (high / low) ** self.rand(POOL)

        def either(*choices: Any) -> Array:
            picks = self.choice(len(choices), POOL)
            return np.choose(picks, choices)

        span = np.ptp(x) or 1
        reach = largest(x) or 1
        height = largest(y) or 1
        deviations = abs(y - np.median(y))
        peaks = x[deviations.argsort(kind="stable")[-len(x) // 10 :]]  # the tenth that stand out most
        point = either(self.choice(x, POOL), self.choice(peaks, POOL))
        place = self.normal(point, span / len(x) / 3)
        width = span * between(*LENGTHS)
        length = either(width, width, abs(place))
        wave = either(*strongest_frequencies(x, y))
        angular = 2 * np.pi * wave
        x_size = either(length, reach) ** either(-3, -2, -1, -1, 0, 1, 2)
        y_size = either(1 / height, 1, height)
        kinds = [  # each as often as it should be drawn
            *4 * [between(*PURE)],
            *3 * [place, length, 1 / length],
            *3 * [x_size * y_size * between(*AROUND)],
            *2 * [either(wave, angular, angular, 1 / wave)],
            *2 * [between(*SI_UNIT)],
            between(*ANY_UNIT),
            either(x.min() - length, x.max() + length),
        ]
        sign = either(1, 1, 1, -1)
        return sign * either(*kinds)
