"""Linear least squares by QR factorisation: the c that minimises ‖y − Ac‖.

Householder reflections make the matrix [A, y] upper triangular without changing the length of any column:

    [A, y] = Q · | R  z |      Then Rc = z gives the coefficients, |ρ| is the norm of the residuals,
                 | 0  ρ |      and R⁻¹R⁻ᵀ = (AᵀA)⁻¹ gives the covariance.

Reference: Golub and Van Loan, Matrix Computations, chapter 5. Lesson 11 teaches it.
"""

import math
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np

from lsqkit.common import EPSILON, Array, FitError, Map

BLOCK = 16384  # points at a time: few enough to stay in the processor's cache
STRIP = 1024  # points in one QR: so few that BLAS does not wake its threads, which costs more than it saves
SINGULAR = 0.01 / EPSILON  # beyond this condition number, rounding error alone may be what keeps the terms apart
TAKES_PART = 1e-6  # a term with less weight than this in a combination that cancels is not to blame for it
Terms = Callable[[slice], Array]  # gives the terms at a block of the points


class DependentTerms(FitError):
    """Some terms are combinations of the others. `terms` holds their indexes."""

    def __init__(self, terms: list[int]):
        super().__init__(f"The columns at indexes {terms} are zero or depend on one another. Remove one of them.")
        self.terms = terms


class Factorization(NamedTuple):
    coefficients: Array
    root: Array  # R⁻¹
    condition: float
    r: Array  # the R factor of [A, y], with z and ρ


def least_squares(terms: Terms, y: Array, sigma: Array | None) -> Factorization:
    """Minimise Σ((y − c @ terms) / sigma)²."""

    def augmented(block: slice) -> Array:
        piece = np.concatenate([terms(block), y[None, block]])
        if sigma is None:
            return piece
        return piece / sigma[block]

    r = r_factor(map(augmented, blocks(len(y))))
    root, condition = invert(r[:-1, :-1])
    z = r[:-1, -1]
    return Factorization(root @ z, root, condition, r)


def invert(r: Array) -> tuple[Array, float]:
    """Return R⁻¹ and the condition number that R has when its columns are scaled alike."""
    lengths = np.hypot.reduce(r, axis=0)
    if r.diagonal().all():
        inverse = np.linalg.inv(r)
        scaled = inverse.T * lengths
        condition = math.hypot(*scaled.flat)
        if condition < SINGULAR:
            return inverse, condition
    lengths[lengths == 0] = 1
    cancelling = np.linalg.svd(r / lengths).Vh[-1]
    guilty = np.abs(cancelling) > TAKES_PART
    raise DependentTerms(np.flatnonzero(guilty).tolist())


def r_factor(pieces: Iterable[Array]) -> Array:
    """R of a tall matrix that arrives in transposed pieces. Their own R factors, stacked, have the same R."""
    factors = []
    for piece in pieces:
        size, points = piece.shape
        strips = piece.T
        if points == BLOCK:
            strips = strips.reshape(-1, STRIP, size)
        factors.append(householder(strips).reshape(-1, size))
    r = np.concatenate(factors)
    if len(r) > size:
        return householder(r)
    missing = np.zeros((size - len(r), size))  # where there are fewer points than columns
    return np.concatenate([r, missing])


def householder(matrices: Array) -> Any:
    """R of a matrix, or of each of a stack."""
    return np.linalg.qr(matrices, mode="r")


def blocks(n: int, size: int = BLOCK) -> list[slice]:
    return [slice(start, start + size) for start in range(0, n, size)]


def in_blocks(function: Map, x: Array) -> Array:
    """Evaluate at a few thousand x at a time, to save memory."""
    parts = [function(x[block]) for block in blocks(len(x))]
    return np.concatenate(parts or [np.empty(0)])
