"""Least absolute deviations by the simplex method: the c that minimises Σ|y − Ac|.

With p terms, some best curve passes through p of the points. So walk downhill from one such curve to the next.

References: Barrodale and Roberts (1973), SIAM Journal on Numerical Analysis 10, 839–848; for many points, Portnoy and
Koenker (1997), Statistical Science 12, 279–300. Lesson 06 teaches the criterion.
"""

import numpy as np

from lsqkit.common import EPSILON, Array, FitError, largest

PREPROCESS_ABOVE = 3000  # with more points than this, only those near the curve are walked among
NUDGE = 1e-200  # far below rounding error, for y of size 1
ONLY_NUDGES = 1e-170  # a coefficient so small came from the nudges alone
ROUNDING = 32 * EPSILON  # a generous bound on the relative error of a sum over the points
STEPS_PER_TERM = 1000  # far more than any walk needs, unless rounding error misleads it


def least_absolute(terms: Array, y: Array) -> Array:
    """Minimise Σ|y − c @ terms|. Rounding error is in proportion to y; `solve_linear` refines it away."""
    size = largest(y) or 1.0
    solver = _simplex if len(y) <= PREPROCESS_ABOVE else _preprocessed
    c = solver(terms, y / size)
    c[abs(c) < ONLY_NUDGES] = 0
    return c * size


def _simplex(terms: Array, r: Array) -> Array:
    """Let go of one pinned point, turn the curve about the others while that pays, and pin the point that stops it.

    The residuals r are updated in place, never recomputed, so every step truly lowers their sum and none repeats.
    """
    p = len(terms)
    totals = abs(terms).sum(axis=1)
    shares = 1 / (p * totals) @ abs(terms)  # of each point in those totals
    c = np.zeros(p)
    basis = np.eye(p)  # the terms at the pinned points
    pinned = np.zeros(p, int)
    for count in range(STEPS_PER_TERM * p):
        ties = np.flatnonzero(r == 0)  # a point on the curve is nudged just off it, so that it has a side
        r[ties] = NUDGE * np.sin((ties + 1.0) ** 2 + count)  # with no pattern
        r[pinned[:count]] = 0

        # Choose the point to let go of.
        turns = np.linalg.inv(basis)  # row k lifts the curve by 1 at pinned point k, and holds it at the others
        pulls = turns @ (terms @ np.sign(r))
        rounding = ROUNDING * (abs(turns) @ totals)
        gains = abs(pulls) - rounding
        if count < p:  # the first p steps pin one point each
            k = count
        else:
            gains -= 1  # the cost of leaving a pinned point
            k = gains.argmax()
            if gains[k] <= 0:  # no turn pays, which in a convex problem proves the optimum
                return c

        # Turn the curve, and pin it again.
        turn = turns[k] if pulls[k] > 0 else -turns[k]
        lift = turn @ terms
        gain = max(gains[k], rounding[k])
        stop = _weighted_median(r, lift, gain)
        pinned[k] = stop
        basis[:, k] = terms[:, stop]
        distance = r[stop] / lift[stop]
        c += distance * turn
        r -= distance * lift
        error = abs(distance) * rounding[k]
        r[abs(r) <= error * shares] = 0  # these are ties too, but for rounding error
    raise FitError("Rounding error hides the least absolute fit. Choose a model with fewer terms.")


def _weighted_median(r: Array, lift: Array, gain: float) -> int:
    """The point at which moving on stops paying. Each one that the curve crosses takes 2|lift| from the gain."""
    ahead = np.flatnonzero(np.sign(r) * lift > 0)
    distances = r[ahead] / lift[ahead]
    ahead = ahead[distances.argsort()]
    costs = abs(lift[ahead]).cumsum()
    crossed = costs.searchsorted(gain / 2)
    if crossed == len(ahead):
        raise FitError("At these points a term is zero or a combination of the others. Remove it.")
    return ahead[crossed]


def _preprocessed(terms: Array, r: Array) -> Array:
    """Fit a sample, then lump together the points far above it, and those far below.

    Lumping can only lower the sum, and leaves it alone if no point changes sides: then the answer is the optimum.
    """
    p, n = terms.shape
    reach = np.linalg.norm(terms, axis=0)  # how far a change in c can move the curve at each point
    few = min(int(p**0.5 * n ** (2 / 3)), n)
    spacing = reach.sum() / few
    marks = spacing * np.arange(0.5, few)
    sample = reach.cumsum().searchsorted(marks)
    sizes = reach[sample]
    c = _simplex(terms[:, sample] / sizes, r[sample] / sizes)
    r -= c @ terms
    distance = abs(r) / reach
    near = np.zeros(n, bool)
    near[sample] = True
    while 4 * few < n:
        few *= 2
        near[distance.argpartition(few)[:few]] = True  # the nearest few
        above = r > 0
        lumps = 1.0 * (~near & [above, ~above])
        lumped_terms = np.hstack([terms.compress(near, axis=1), terms @ lumps.T])
        lumped_r = np.append(r[near], lumps @ r)
        step = _simplex(lumped_terms, lumped_r)
        now_above = r > step @ terms
        crossed = ~near & (now_above != above)
        if not crossed.any():
            return c + step
        if crossed.sum() < few / 2:
            near |= crossed
    return c + _simplex(terms, r)
