"""Linear least squares by QR factorisation: the c that minimises ‖y − Ac‖.

Householder reflections make the matrix [A, y] upper triangular without changing the length of any column:

    [A, y] = Q · | R  z |      Then Rc = z gives the coefficients, |ρ| is the norm of the residuals,
                 | 0  ρ |      and R⁻¹R⁻ᵀ = (AᵀA)⁻¹ gives the covariance.

Reference: Golub and Van Loan, Matrix Computations, chapter 5. Lesson 11 teaches it.
"""

import math
from collections.abc import Callable, Iterable
from functools import cache
from typing import NamedTuple

import numpy as np

from lsqkit.common import EPSILON, Array, FitError, Map

from .rank import CLEAR, TINY, USABLE, lengths_of, resolve

BLOCK = 16384  # points at a time: few enough to stay in the processor's cache
STRIP = 1024  # points in one QR: so few that BLAS does not wake its threads, which costs more than it saves...
WIDE = 8  # ...or half as many, with more columns than this
_lower_triangle = cache(np.tri)


class LinearProblem(NamedTuple):
    """Bring c @ terms(x) near to y. The terms are made for one block of points at a time, with a row for each."""

    terms: Map
    x: Array
    y: Array
    sigma: Array | None = None
    exact: Callable | None = None  # the terms to 32 digits, if they have so many
    noise: Array | float = 0  # the length of the error in each weighted term, if it is more than its last digit

    def weigh(self, values: Array, block: slice) -> Array:
        return values if self.sigma is None else values / self.sigma[block]


class Solution(NamedTuple):
    coefficients: Array
    root: Array  # R⁻¹: for errors of variance 1, least-squares coefficients have covariance root @ root.T
    residual_norm: float
    remainder: Array  # the coefficients' next 16 digits, once refinement has found them
    condition: float = 1  # of the terms, when they are scaled alike


class DependentTerms(FitError):
    """The terms at these indexes are zero, or combinations of one another."""

    def __str__(self) -> str:
        return f"The columns at indexes {self.args[0]} are zero or depend on one another. Remove one of them."


def least_squares(problem: LinearProblem) -> Solution:
    """Minimise Σ((y − c @ terms) / sigma)²."""

    def augmented(block: slice) -> Array:
        terms = problem.terms(problem.x[block])
        system = np.concatenate([terms, problem.y[None, block]])
        return problem.weigh(system, block)

    whole = r_factor(map(augmented, blocks(len(problem.y))))
    r = whole[:-1, :-1]
    z = whole[:-1, -1]
    root = np.linalg.inv(r + TINY * np.eye(len(r)))  # a zero on the diagonal is dealt with below
    lengths = lengths_of(r)
    condition = math.hypot(*(root.T * lengths).flat)
    errors = 10 * (EPSILON + problem.noise / lengths)
    if not condition * errors.max() < USABLE:  # rounding error alone may be what keeps the terms apart
        determined, dependent = resolve(whole, errors, 1 / CLEAR)  # a term serves if it stands clear of its error
        if determined.shape != r.shape:
            dependent |= resolve(whole, 10 * EPSILON)[1]  # a rough term can hide the share that an exact one has
            raise DependentTerms(np.flatnonzero(dependent).tolist() or list(range(len(r))))
    return Solution(root @ z, root, abs(whole[-1, -1]), 0 * z, condition)


def r_factor(pieces: Iterable[Array]) -> Array:
    """R of a tall matrix that arrives in transposed pieces. Their own R factors, stacked, have the same R."""
    factors: list = []
    for piece in pieces:
        size, points = piece.shape
        strip = STRIP // 2 if size > WIDE else STRIP
        strips = piece.T.reshape(-1, strip if points == BLOCK else points, size)
        factors.extend(householder(strips))
    if len(factors) == 1 and points >= size:
        return factors[0]
    padding = np.zeros((size, size))  # in case there are fewer points than columns
    return householder(np.vstack([*factors, padding]))


def householder(matrices: Array) -> Array:
    """R of a matrix, or of each of a stack."""
    packed, _ = np.linalg.qr(matrices, "raw")  # transposed, with the reflections beside R
    square = packed[..., : matrices.shape[-1]]
    lower = _lower_triangle(*square.shape[-2:])
    return np.where(lower, square, 0).mT


def blocks(n: int, size: int = BLOCK) -> list[slice]:
    return [slice(start, start + size) for start in range(0, n, size)]


def in_blocks(function: Map, x: Array) -> Array:
    """Evaluate at a few thousand x at a time, to save memory."""
    return np.concatenate([function(x[block]) for block in blocks(len(x) or 1)])
