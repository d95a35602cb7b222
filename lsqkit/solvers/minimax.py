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
SWAPS_PER_TERM = 200  # far more than any fit needs, unless rounding error misleads it


def minimax(terms: Array, y: Array) -> Array:
    """Minimise max|y − c @ terms|. Rounding error is in proportion to y; `solve_linear` refines it away."""
    p = len(terms)
    equations = np.eye(p + 1)
    targets = np.zeros(p + 1)

    # Begin with p points that fix the curve firmly: each is where those before it leave the curve most free.
    for j in range(p):
        turn = np.linalg.inv(equations.T)[j, :p]
        freest = abs(turn @ terms).argmax()
        equations[j, :p] = terms[:, freest]
        targets[j] = y[freest]

    # Put the first of them on the other side too, so that the level, which is the last unknown, starts at 0.
    equations[p] = -equations[0]
    targets[p] = -targets[0]
    equations[:, p] = 1

    tips = TIP / np.sqrt(np.arange(p + 1) + np.pi)
    balance = tips @ equations
    balance[p] += 1
    largest_terms = abs(terms).max(axis=1)
    for _ in range(SWAPS_PER_TERM * p):
        solution = np.linalg.solve(equations, targets)
        c = solution[:p]
        level = solution[p]
        r = y - c @ terms
        worst = abs(r).argmax()
        size = level + abs(c) @ largest_terms
        rounding = 8 * (p + 1) * EPSILON * size
        if abs(r[worst]) - level <= LEVELLED * level + rounding:
            return c

        # As the worst point gains weight the others lose it, and the first to run out leaves.
        side = np.sign(r[worst])
        equation = np.append(side * terms[:, worst], 1)
        inverse = np.linalg.inv(equations)
        weights = np.maximum(balance @ inverse, LEAST_WEIGHT)
        k = np.argmax(equation @ inverse / weights)
        equations[k] = equation
        targets[k] = side * y[worst]
    raise FitError("Rounding error hides the minimax fit. Choose a model with fewer terms.")
