"""The shapes of the built-in curves: y = height · shape(t, p), where t = (x − centre) / width.

Once a shape is placed near the data, its parameters p are all near 1, whatever the units.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from lsqkit.common import Array, Map, Names, thinned

from .base import shifted

RATES = np.sinh(np.linspace(-7, 7, 120))  # close together near 0, and in equal ratios far from it
BEYOND = np.geomspace(1e-3, 1e3, 19)  # distances past the ends of the data, in spans
HUGE = 1e300  # stands in for infinity, because 0·∞ would be NaN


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

    def jacobian(self, x: Array, p: Array) -> list[Array]:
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
        among = thinned(np.sort(x), 16)
        places = np.append(among, x.min() + span * np.linspace(-0.5, 1.5, 21))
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
