"""The minimax (Chebyshev) fit by Stiefel's exchange algorithm: the c that minimises max|y − Ac|.

With p terms, level the error on a reference of p + 1 points. Each is on a given side of the curve, and gives one
equation: side·(y − Ac) = level. Then swap the worst of the other points for one of them, which raises the level. The
reference carries weights, none negative, that balance. So no curve can do better than the level on all of it.

Reference: Bartels and Golub, Communications of the ACM, June 1968. Lesson 06 teaches the criterion.
"""

import numpy as np

from lsqkit.common import EPSILON, Array, FitError

TIP = 1e-12  # where x repeats some weights are 0, and the swaps could circle; tipping the balance so far prevents that
LEAST_WEIGHT = 1e-14  # well below what the tipping gives, so it only stops a division by 0
LEVELLED = 1e-12  # an error that exceeds the level by less than this share is not worth a swap
PROVEN = 1e-10  # the worst error must come within this share of the lower bound that the weights give
SWAPS_PER_TERM = 200  # far more than any fit needs, unless rounding error misleads it
FRESH_STARTS = 8  # swaps update the residuals, and rounding builds up; if that spoils the proof, work them out afresh


def minimax(terms: Array, y: Array) -> Array:
    """Minimise max|y − c @ terms|. Rounding error is in proportion to y; `solve_linear` refines it away."""
    p = len(terms)
    reference = _far_apart(terms)
    reference.append(reference[0])  # one point on both sides: the level is 0
    sides = np.ones(p + 1)
    sides[-1] = -1
    equations = np.ones((p + 1, p + 1))
    equations[:, :-1] = (terms[:, reference] * sides).T
    tips = TIP / np.sqrt(np.arange(p + 1) + np.pi)
    balance = tips @ equations
    balance[-1] += 1
    largest_terms = [abs(term).max() for term in terms]
    for _ in range(FRESH_STARTS):
        solution = np.linalg.solve(equations, sides * y[reference])
        inverse = np.linalg.inv(equations)
        c = solution[:-1]
        level = solution[-1]
        r = y - c @ terms
        size = abs(y).max() + abs(c) @ largest_terms
        rounding = 4 * (p + 1) * EPSILON * size
        for _ in range(SWAPS_PER_TERM * p):
            worst = int(abs(r).argmax())
            excess = abs(r[worst]) - level
            if excess <= LEVELLED * level + rounding:
                break

            # As the worst point gains weight the others lose it, and the first to run out leaves.
            side = np.sign(r[worst])
            equation = np.append(side * terms[:, worst], 1)
            weights = np.maximum(balance @ inverse, LEAST_WEIGHT)
            k = np.argmax(equation @ inverse / weights)
            reference[k] = worst
            sides[k] = side
            equations[k] = equation

            inverse = np.linalg.inv(equations)
            change = excess * inverse[:, k]
            c += change[:-1]
            level += change[-1]
            r -= change[:-1] @ terms

        r = y - c @ terms
        weights = balance @ inverse * sides
        bound = weights @ r[reference] / abs(weights).sum()
        gap = abs(r).max() - bound
        if gap <= PROVEN * bound + 10 * rounding:
            return c
    raise FitError("Rounding error hides the minimax fit. Choose a model with fewer terms.")


def _far_apart(terms: Array) -> list[int]:
    """Choose p points that fix the curve firmly: each is where those before it leave the curve most free."""
    basis = np.eye(len(terms))
    chosen = []
    for k in range(len(terms)):
        turn = np.linalg.inv(basis)[k]
        freedom = abs(turn @ terms)
        freest = int(freedom.argmax())
        if not freedom[freest] > 0:
            raise FitError("At these points a term is zero or a combination of the others. Remove it.")
        chosen.append(freest)
        basis[:, k] = terms[:, freest]
    return chosen
