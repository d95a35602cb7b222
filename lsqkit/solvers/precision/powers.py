"""Powers of x, taken about the middle of the data so that they stay far from parallel. Lesson 11 teaches why."""

from itertools import accumulate, pairwise
from math import comb, floor, log2, log10, sqrt
from operator import add, mul
from typing import NamedTuple

import numpy as np

from lsqkit.common import Array

from ..linear import solve_linear
from ..qr import LinearProblem, Solution
from . import double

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
        decimals = 1 - floor(log10(half))
        centre = round(low + half, decimals)
        scale = 2.0 ** round(log2(half))
        return cls(degree, centre, scale)

    def solve(self, x: Array, y: Array, sigma: Array | None, criterion: str) -> Solution:
        """Fit the coefficients of these terms."""
        if self.degree == 1 and len(x) <= SHORT_LINE and sigma is None and criterion == "squares":
            return self._exact_line(x, y)
        problem = LinearProblem(self.terms, x, y, sigma, self.exact_terms)
        return solve_linear(problem, criterion)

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
        slope_error = sqrt(n * scale * scale / sxx)
        root = [
            [n**-0.5, offset / (n * scale) * slope_error],
            [0, slope_error],
        ]
        high, low = map(np.array, zip(level, slope))
        return Solution(high, np.array(root), sqrt(sse), low)

    def terms(self, x: Array) -> Array:
        t = (x - self.centre) * (1 / self.scale)
        rows = np.ones((self.degree + 1, len(x)))
        for lower, higher in pairwise(rows):
            np.multiply(lower, t, out=higher)
        return rows

    def exact_terms(self, x: Array) -> Array:
        """The high parts of the terms, and their low parts."""
        shifted, rest = double.add(x, -self.centre)
        t = shifted / self.scale, rest / self.scale
        one = np.ones(len(x))
        powers = accumulate([t] * self.degree, double.multiply)
        return np.array([(one, 0 * one), *powers]).swapaxes(0, 1)

    def value(self, c: Array, x: Array) -> Array:
        """Evaluate Σ c[k] t^k by Horner's rule."""
        t = (x - self.centre) / self.scale
        y = np.where(np.isnan(t), t, c[-1])  # `np.polyval` starts from 0·t, which is NaN if t is infinite
        for coefficient in c[-2::-1]:
            y *= t
            y += coefficient
        return y

    def plain(self, solution: Solution) -> tuple[list, Array]:
        """The coefficients and the root for powers of x itself. Their terms cancel heavily, so use whole numbers."""
        size = self.degree + 1
        (v, w), u = _whole([-self.centre, self.scale])  # t = (u·x + v) / w
        whole, unit = _whole(solution.coefficients.tolist() + solution.remainder.tolist())
        c = list(map(add, whole, whole[size:]))
        largest = max(map(abs, c))
        divisor = w**self.degree
        plain = []
        matrix = np.zeros((size, size))
        for j in range(size):  # by the binomial theorem, each power of t from the jth on holds some of xʲ
            row = [comb(k, j) * u**j * v ** (k - j) * w ** (self.degree - k) for k in range(j, size)]
            total = sum(map(mul, row, c[j:]))
            uncancelled = sum(map(abs, row)) * largest
            plain.append(total / (unit * divisor) if abs(total) > uncancelled >> RESOLVED_BITS else 0.0)
            matrix[j, j:] = [entry / divisor for entry in row]
        return plain, matrix @ solution.root


def _whole(values: list[float]) -> tuple[list, int]:
    """The values as exact fractions: their numerators, and one denominator for all."""
    tops, bottoms = zip(*map(float.as_integer_ratio, values))
    unit = max(bottoms)
    return [top * (unit // bottom) for top, bottom in zip(tops, bottoms)], unit


def _divide(a: int, b: int) -> tuple[float, float]:
    """a / b as a pair."""
    high = a / b
    top, bottom = high.as_integer_ratio()
    remainder = a * bottom - top * b
    return high, remainder / (b * bottom)
