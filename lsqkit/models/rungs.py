"""The rungs of the ladder of powers. Every rung rises with z, so order is kept."""

from math import inf

import numpy as np

from lsqkit.common import Array, largest
from lsqkit.points import LARGEST

LABELS = {3: "{}³", 2: "{}²", 1: "{}", 0.5: "√{}", 0: "ln {}", -0.5: "−1/√{}", -1: "−1/{}", -2: "−1/{}²"}


class Rung(float):
    """The power to which z is raised. Rung 0 is the natural log, and a negative rung carries a minus sign."""

    def forward(self, z: Array) -> Array:
        if self == 1:
            return z
        return np.sign(self) * z**self if self else np.log(z)

    def slope(self, z: Array) -> Array:
        return (abs(self) or 1) * z ** (self - 1)

    def back(self, u: Array) -> Array:
        """Undo `forward`. Below the foot of a positive rung z is 0; past the pole of a negative one it is NaN."""
        if self in (0, 1):
            return u if self else np.exp(u)
        if self == -1:
            return -1 / u  # this one has a second branch
        return (np.maximum(u, 0) if self > 0 else np.where(u > 0, np.nan, -u)) ** (1 / self)

    def back_interval(self, u: Array, half_width: Array) -> Array:
        """Map the ends of u ± half_width back. An end past a pole is infinite."""
        ends = self.back(np.array([u - half_width, u + half_width]))
        reaches_pole = (self < 0) & (abs(u) <= half_width)
        return np.where(reaches_pole & [u > 0, u <= 0], [[-inf], [inf]], ends)

    def allows(self, z: Array) -> Array:
        """Which values have a place on this rung. Reciprocals may be all negative, but not of both signs."""
        if self == -1 and z.max() <= 0:
            return z < 0
        if self == 1:
            return z > -inf
        return z >= 0 if self > 0 else z > 0

    def in_range(self, z: Array) -> bool:
        """Can these values, once on the rung, still be squared?"""
        size = largest(z) if self > 0 else abs(z).min()
        return not size or abs(self * np.log(size)) <= np.log(LARGEST)

    def code(self) -> str:
        """`forward` of x, as Python."""
        if self in (0, 1):
            return "x" if self else "np.log(x)"
        return f"x**{self:.16g}" if self > 0 else f"(-x**{self:.16g})"

    def back_code(self, u: str) -> str:
        """`back` as Python."""
        base = f"np.maximum({u}, 0)" if self > 0 else f"(-({u}))"
        return {1.0: u, 0: f"np.exp({u})", -1: f"-1/({u})"}.get(self, f"{base}**(1/{self:.16g})")

    def label(self, z: str) -> str:
        """`forward` as people write it."""
        return LABELS.get(self, f"−{{}}^{self:g}" if self < 0 else f"{{}}^{self:g}").format(z)
