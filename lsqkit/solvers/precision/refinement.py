"""Iterative refinement: work out the residuals in double-double arithmetic, solve for a correction, and repeat.

For least squares the correction d comes from the seminormal equations, RᵀRd = Aᵀr, which reuse the first QR.

Reference: Björck (1987), Linear Algebra and its Applications 88/89, 31–48. Lesson 11 teaches why digits are lost.
"""

from math import fsum, hypot, sqrt

import numpy as np

from lsqkit.common import EPSILON, Array, FitError, Pair, largest, standardised

from ..absolute import least_absolute
from ..minimax import minimax
from ..qr import LinearProblem, Solution, blocks
from . import double

ALWAYS_REFINE = 4096  # with more points than this, refine only when the first answer would lose digits
WELL_CONDITIONED = 1e3  # below this condition number, plain QR keeps 13 digits...
NEARLY_EXACT = 1e-7  # ...and 9 of the residual norm, unless that is less than this share of y
LAST_DIGITS = 1e-14  # a correction below this share of y leaves an error that only a pair could hold
SETTLED = 1e-8  # a correction below this share of the residuals changes their norm by less than rounding
EXACT = 1e-26  # residuals below this share of y are the rounding error of the pairs themselves
NEAR = 100  # a robust solver that moves the curve by so many times the scatter loses two digits at most
MOST_PASSES = 12  # each gains at least two digits, even on the worst terms that QR accepts
SOLVERS = {"absolute": least_absolute, "minimax": minimax}
PAIR_BLOCK = 2048  # points at a time: fewer than for QR, as pairs need many arrays in the cache at once


def refine_squares(problem: LinearProblem, first: Solution) -> Solution:
    """The normal equations say Aᵀr = 0. Measure precisely how far they are from that, and correct c until it is so."""
    high, root, norm, low, condition = first
    size = np.linalg.norm(standardised(problem.y, problem.sigma))
    many = len(problem.y) > ALWAYS_REFINE
    if many and condition < WELL_CONDITIONED and norm > NEARLY_EXACT * size:
        return first
    for _ in range(MOST_PASSES):
        shares: list = []  # of AᵀWr: a high and a low part from each block
        sse = 0
        for block in blocks(len(problem.y), PAIR_BLOCK):
            terms, r = _residuals(problem, (high, low), block)
            products = double.multiply(terms, problem.weigh(r, block))
            shares += double.total(products, axis=1)
            sse += r[0] @ r[0]
        gradient = [fsum(column) for column in zip(*shares)]
        step = gradient @ root
        high, low = double.add(high, low + root @ step)
        norm = sqrt(sse)
        move = hypot(*step)
        allowed = LAST_DIGITS * size
        if many:  # what plain QR is allowed to lose
            allowed += WELL_CONDITIONED * norm
        if norm <= EXACT * size:
            norm = 0.0
        settled = not norm or move <= SETTLED * norm
        if settled and move * condition <= allowed:
            break
    return Solution(high, root, norm, low)


def _residuals(problem: LinearProblem, c: Pair, block: slice) -> tuple[Pair, Array]:
    """A block's terms and its weighted residuals, each in a high and a low part."""
    x = problem.x[block]
    terms = problem.exact(x) if problem.exact else (problem.terms(x), 0)
    fitted, rest = double.combine(c, terms)
    high, low = double.add(problem.y[block], -fitted)
    residuals = np.array(double.add(high, low - rest))
    return terms, problem.weigh(residuals, block)


def refine_robust(problem: LinearProblem, root: Array, criterion: str) -> Solution:
    """Fit by "absolute" or "minimax", in the orthonormal terms that R⁻¹ makes.

    A solver loses digits in proportion to how far it moves the curve. So solve again on precise residuals, until the
    move is small beside them or, if the fit is exact, beside the curve itself.
    """
    n = len(problem.y)
    rank = (n - 1) // 2 if criterion == "absolute" else -1  # of the residual that measures the scatter
    factor = np.linalg.inv(root)
    orthonormal = standardised(root.T @ problem.terms(problem.x), problem.sigma)

    high = low = np.zeros(len(root))
    r = standardised(problem.y, problem.sigma)
    least = abs(r).min(where=r != 0, initial=largest(r))
    for count in range(2 * MOST_PASSES):
        step = SOLVERS[criterion](orthonormal, r)
        high, low = double.add(high, low + root @ step)
        r = r - step @ orthonormal
        move = hypot(*step) / n**0.5
        size = hypot(*factor @ high) / n**0.5
        scatter = np.partition(abs(r), rank)[rank]
        allowed = NEAR * scatter + LAST_DIGITS * max(size, least)
        if move <= allowed and (count or n > ALWAYS_REFINE):
            effects = abs(high * factor).max(axis=0)
            felt = effects > 16 * EPSILON * (scatter + move)  # or mere rounding
            return Solution(high * felt + 0.0, root, sqrt(r @ r), low * felt)
        for block in blocks(n):
            r[block] = _residuals(problem, (high, low), block)[1][0]
    raise FitError(f"Rounding error hides the {criterion} fit. Choose a model with fewer terms.")
