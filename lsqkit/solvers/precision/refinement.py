"""Iterative refinement: work out the residuals in double-double arithmetic, solve for a correction, and repeat.

For least squares the correction d comes from the seminormal equations, RᵀRd = Aᵀr, which reuse the first QR.

Reference: Björck (1987), Linear Algebra and its Applications 88/89, 31–48. Lesson 11 teaches why digits are lost.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from lsqkit.common import EPSILON, Array, FitError

from ..absolute import least_absolute
from ..minimax import minimax
from ..qr import Factorization, Terms, blocks, invert, r_factor
from . import double
from .double import Pair

ALWAYS_REFINE = 4096  # with more points than this, refine only when the first answer would lose digits
WELL_CONDITIONED = 1e3  # below this condition number, plain QR keeps 13 digits...
NEARLY_EXACT = 1e-7  # ...and 9 of the residual norm, unless that is less than this share of y
LAST_DIGITS = 1e-14  # a correction below this share of y leaves an error that only a pair could hold
SETTLED = 1e-8  # a correction below this share of the residuals changes their norm by less than rounding
EXACT = 1e-26  # residuals below this share of y are the rounding error of the pairs themselves
NEAR = 100  # a robust solver that moves the curve by so many times the scatter loses two digits at most
MOST_PASSES = 12  # each gains at least two digits, even on the worst terms that QR accepts
PAIR_BLOCK = 2048  # points at a time: fewer than for QR, as pairs need many arrays in the cache at once
ExactTerms = Callable[[slice], Pair]


class Solution(NamedTuple):
    coefficients: Pair
    root: Array  # R⁻¹: for errors of variance 1, least-squares coefficients have covariance root @ root.T
    residual_norm: float  # the square root of the sum of squares


class LinearProblem(NamedTuple):
    terms: Terms
    exact: ExactTerms | None
    y: Array
    sigma: Array | None

    def exact_terms(self, block: slice) -> Pair:
        if self.exact is None:
            return self.terms(block), 0
        return self.exact(block)

    def weigh(self, values: Array, block: slice) -> Array:
        if self.sigma is None:
            return values
        return values / self.sigma[block]


def refine_squares(problem: LinearProblem, first: Factorization) -> Solution:
    """The normal equations say Aᵀr = 0. Measure precisely how far they are from that, and correct c until it is so."""
    n = len(problem.y)
    many = n > ALWAYS_REFINE
    c = first.coefficients, np.zeros(len(first.root))
    size = math.hypot(*first.r[:, -1])
    norm = abs(first.r[-1, -1])
    accurate = first.condition < WELL_CONDITIONED and norm > NEARLY_EXACT * size
    if many and accurate:
        return Solution(c, first.root, norm)
    parts = blocks(n, PAIR_BLOCK)
    for _ in range(MOST_PASSES):
        results = [_gradient(problem, c, block) for block in parts]
        shares, norms = zip(*results)
        columns = np.concatenate(shares).T.tolist()
        gradient = [math.fsum(column) for column in columns]
        step = gradient @ first.root
        c = double.add(c[0], c[1] + first.root @ step)
        norm = math.hypot(*norms)
        move = math.hypot(*step)
        allowed = LAST_DIGITS * size
        if many:  # what plain QR is allowed to lose
            allowed += WELL_CONDITIONED * norm
        if norm <= EXACT * size:
            norm = 0.0
        settled = not norm or move <= SETTLED * norm
        if settled and move * first.condition <= allowed:
            break
    return Solution(c, first.root, norm)


def _residuals(terms: Pair, c: Pair, y: Array) -> Pair:
    column = c[0][:, None], c[1][:, None]
    products = double.multiply(terms, column)
    fitted = double.total(products, axis=0)
    high, low = double.add(y, -fitted[0])
    return double.add(high, low - fitted[1])


def _gradient(problem: LinearProblem, c: Pair, block: slice) -> tuple[Pair, float]:
    """Return one block's share of AᵀWr, and the norm of its weighted residuals."""
    terms = problem.exact_terms(block)
    high, low = _residuals(terms, c, problem.y[block])
    high = problem.weigh(high, block)
    low = problem.weigh(low, block)
    norm = math.sqrt(high @ high)
    weighted = problem.weigh(high, block), problem.weigh(low, block)
    products = double.multiply(terms, weighted)
    return double.total(products, axis=1), norm


def refine_robust(problem: LinearProblem, criterion: str) -> Solution:
    """Fit by "absolute" or "minimax", in orthonormal terms.

    A solver loses digits in proportion to how far it moves the curve. So solve again on precise residuals, until the
    move is small beside them or, if the fit is exact, beside the curve itself.
    """
    terms, _, y, sigma = problem
    n = len(y)
    if criterion == "absolute":
        solver = least_absolute
        rank = (n - 1) // 2  # the scatter is the median residual
    else:
        solver = minimax
        rank = n - 1  # the scatter is the largest
    factor = r_factor(problem.weigh(terms(b), b) for b in blocks(n))
    root = invert(factor)[0]
    orthonormal = np.empty((len(root), n))
    for block in blocks(n):
        combined = root.T @ terms(block)
        orthonormal[:, block] = problem.weigh(combined, block)

    zero = np.zeros(len(root))
    c = zero, zero
    r = y / (1 if sigma is None else sigma)
    largest = np.abs(r).max()
    least = np.abs(r).min(where=r != 0, initial=largest)
    for count in range(2 * MOST_PASSES):
        step = solver(orthonormal, r)
        c = double.add(c[0], c[1] + root @ step)
        r -= step @ orthonormal
        move = math.hypot(*step) / math.sqrt(n)
        size = math.hypot(*factor @ c[0]) / math.sqrt(n)
        scatter = np.partition(np.abs(r), rank)[rank]
        allowed = NEAR * scatter + LAST_DIGITS * max(size, least)
        if move <= allowed and (count or n > ALWAYS_REFINE):
            effects = np.abs(c[0] * factor).max(axis=0)
            felt = effects > 16 * EPSILON * (scatter + move)  # or mere rounding
            high, low = np.where(felt, c, 0)
            return Solution((high, low), root, math.sqrt(r @ r))
        for block in blocks(n):
            exact = problem.exact_terms(block)
            residuals = _residuals(exact, c, y[block])[0]
            r[block] = problem.weigh(residuals, block)
    raise FitError(f"Rounding error hides the {criterion} fit. Choose a model with fewer terms.")
