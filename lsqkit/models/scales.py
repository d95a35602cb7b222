"""The rungs of the ladder of powers. Every rung rises with z, so order is kept."""

from typing import NamedTuple

import numpy as np

from lsqkit.common import Array, Pair
from lsqkit.points import LARGEST


class Scale(NamedTuple):
    """z to a power. Power 0 is the natural log, and a negative power carries a minus sign."""

    power: float = 1

    def forward(self, z: Array) -> Array:
        if self.power in (0, 1):
            return z if self.power else np.log(z)
        return np.sign(self.power) * z**self.power

    def slope(self, z: Array) -> Array:
        return (abs(self.power) or 1) * z ** (self.power - 1)

    def back(self, u: Array) -> Array:
        """Undo `forward`. Below the foot of a positive rung z is 0; past the pole of a negative one it is NaN."""
        if self.power in (0, 1):
            return u if self.power else np.exp(u)
        if self.power == -1:
            return -1 / u  # this one has a second branch
        return (np.maximum(u, 0) if self.power > 0 else np.where(u > 0, np.nan, -u)) ** (1 / self.power)

    def back_interval(self, u: Array, half_width: Array) -> Pair:
        """Map the ends of u ± half_width back. An end past a pole is infinite."""
        low, high = self.back(u - half_width), self.back(u + half_width)
        if self.power >= 0:
            return low, high
        reaches_pole = abs(u) <= half_width
        return np.where(reaches_pole & (u > 0), -np.inf, low), np.where(reaches_pole & (u <= 0), np.inf, high)

    def allows(self, z: Array) -> Array:
        """Which values have a place on this rung. Reciprocals may be all negative, but not of both signs."""
        if self.power == -1:
            return z * (1 if z.max() > 0 else -1) > 0
        if self.power == 1:
            return np.isfinite(z)
        return z >= 0 if self.power > 0 else z > 0

    def in_range(self, z: Array) -> bool:
        """Can these values, once on the rung, still be squared?"""
        size = abs(z).max() if self.power > 0 else abs(z).min()
        return not size or abs(self.power) * abs(np.log(size)) <= np.log(LARGEST)

    def code(self, z: str) -> str:
        """`forward` as Python."""
        if self.power in (0, 1):
            return z if self.power else f"np.log({z})"
        return f"{z}**{self.power!r}" if self.power > 0 else f"(-{z}**{self.power!r})"

    def back_code(self, u: str) -> str:
        """`back` as Python."""
        if self.power in (0, 1):
            return u if self.power else f"np.exp({u})"
        if self.power == -1:
            return f"-1/({u})"
        return f"{f'np.maximum({u}, 0)' if self.power > 0 else f'(-({u}))'}**(1/{self.power!r})"

    def label(self, z: str) -> str:
        """`forward` as people write it."""
        short = {3: "{}³", 2: "{}²", 1: "{}", 0.5: "√{}", 0: "ln {}", -0.5: "−1/√{}", -1: "−1/{}", -2: "−1/{}²"}
        sign = "−" if self.power < 0 else ""
        return short.get(self.power, f"{sign}{{}}^{self.power:g}").format(z)
