"""Powers of x, taken about the middle of the data so that they stay far from parallel. Lesson 11 teaches why."""

import math
from operator import mul
from typing import NamedTuple

import numpy as np

from lsqkit.common import Array

from ..linear import solve_linear
from . import double
from .double import Pair
from .refinement import Solution

RESOLVED_BITS = 96  # of a pair's 106; a coefficient that cancels further than this is 0
SHORT_LINE = 150  # up to so many points, sums of whole numbers are quicker than QR and its refinement


class Powers(NamedTuple):
    """The terms 1, t, t², … of t = (x − centre) / scale. The scale is a power of two, so dividing by it is exact."""

    degree: int
    centre: float
    scale: float

    @classmethod
    def about(cls, x: Array, degree: int) -> "Powers":
        low = float(x.min())
        high = float(x.max())
        half = (high - low) / 2 or 1.0
        decimals = 1 - math.floor(math.log10(half))
        centre = round(low + half, decimals)
        scale = 2.0 ** round(math.log2(half))
        return cls(degree, centre, scale)

    def solve(
        self,
        x: Array,
        y: Array,
        sigma: Array | None,
        criterion: str,
    ) -> Solution:
        """Fit the coefficients of these terms."""
        ordinary = sigma is None and criterion == "squares"
        if ordinary and self.degree == 1 and len(x) <= SHORT_LINE:
            return self._exact_line(x, y)
        return solve_linear(
            terms=lambda block: self.terms(x[block]),
            y=y,
            sigma=sigma,
            criterion=criterion,
            exact=lambda block: self.exact_terms(x[block]),
        )

    def _exact_line(self, x: Array, y: Array) -> Solution:
        """slope = Sxy / Sxx, as in lesson 02. In whole numbers, nothing is rounded until the end."""
        n = len(x)
        (centre, scale, *xs), _ = _whole([self.centre, self.scale, *x.tolist()])
        ys, unit = _whole(y.tolist())
        sum_x = sum(xs)
        sum_y = sum(ys)
        sxx = n * sum(map(mul, xs, xs)) - sum_x * sum_x  # these three are n times the usual sums about the means
        sxy = n * sum(map(mul, xs, ys)) - sum_x * sum_y
        syy = n * sum(map(mul, ys, ys)) - sum_y * sum_y
        offset = n * centre - sum_x
        divisor = n * sxx * unit
        level = _divide(sum_y * sxx + sxy * offset, divisor)
        slope = _divide(n * sxy * scale, divisor)
        sse = (syy * sxx - sxy * sxy) / (divisor * unit)
        slope_error = math.sqrt(n * scale * scale / sxx)
        root = [
            [n**-0.5, offset / (n * scale) * slope_error],
            [0, slope_error],
        ]
        high, low = np.array([level, slope]).T
        return Solution((high, low), np.array(root), math.sqrt(sse))

    def terms(self, x: Array) -> Array:
        t = (x - self.centre) * (1 / self.scale)
        rows = np.empty((self.degree + 1, len(x)))
        rows[0] = 1
        for k in range(self.degree):
            np.multiply(rows[k], t, out=rows[k + 1])
        return rows

    def exact_terms(self, x: Array) -> Pair:
        shifted = double.add(x, -self.centre)
        t = shifted[0] / self.scale, shifted[1] / self.scale
        high, low = np.zeros((2, self.degree + 1, len(x)))
        high[0] = 1
        power = t
        for k in range(1, self.degree + 1):
            if k > 1:
                power = double.multiply(power, t)
            high[k], low[k] = power
        return high, low

    def value(self, c: Array, x: Array) -> Array:
        """Evaluate Σ c[k] t^k by Horner's rule."""
        t = (x - self.centre) / self.scale
        y = np.where(np.isnan(t), t, c[-1])
        for coefficient in c[-2::-1]:
            y *= t
            y += coefficient
        return y

    def to_plain(self) -> Array:
        """The matrix that turns coefficients of t into coefficients of x."""
        matrix = np.eye(self.degree + 1)
        shift = -self.centre / self.scale
        for k in range(self.degree):
            power = matrix[:, k]
            matrix[:, k + 1] = power * shift
            matrix[1:, k + 1] += power[:-1] / self.scale
        return matrix

    def plain(self, c: Pair) -> list[float]:
        """Do what `to_plain() @ c` does, but in whole numbers, because its terms cancel heavily."""
        n = self.degree
        whole, unit = _whole(c[0].tolist() + c[1].tolist())
        largest = max(map(abs, whole))
        # With t = (u·x + v) / w, the polynomial is Σ whole[k] (u·x + v)^k w^(n−k), all over unit·w^n.
        (v, w), u = _whole([-self.centre, self.scale])
        exact = [0] * (n + 1)
        noise = [0] * (n + 1)
        for k in range(n, -1, -1):  # Horner's rule, and the same without cancelling, to see what c cannot resolve
            exact = [u * a + v * b for a, b in zip([0, *exact], exact)]
            noise = [u * a + abs(v) * b for a, b in zip([0, *noise], noise)]
            weight = w ** (n - k)
            exact[0] += (whole[k] + whole[k + n + 1]) * weight
            noise[0] += largest * weight
        divisor = unit * w**n
        return [a / divisor if abs(a) > b >> RESOLVED_BITS else 0.0 for a, b in zip(exact, noise)]


def _whole(values: list[float]) -> tuple[list[int], int]:
    """The values as exact fractions: their numerators, and one denominator for all."""
    tops, bottoms = zip(*map(float.as_integer_ratio, values))
    unit = max(bottoms)
    numerators = [top * (unit // bottom) for top, bottom in zip(tops, bottoms)]
    return numerators, unit


def _divide(a: int, b: int) -> tuple[float, float]:
    """a / b as a pair."""
    high = a / b
    top, bottom = high.as_integer_ratio()
    remainder = a * bottom - top * b
    return high, remainder / (b * bottom)
