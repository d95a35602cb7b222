"""Are the residuals noise? Two tests that tell a search whether it has finished, and where to look next.

    lag-1 autocorrelation   Σ r[i]·r[i+1] / Σ r², which for noise is 0 ± 1/√n
    periodogram             |Σ r·exp(−2πi·f·x)|² / Σ r², which for noise exceeds t at one frequency f in eᵗ

The periodogram takes every point at its true x, so uneven points reveal periods shorter than their spacing. Each point
is moved to the nearest node of a fine grid, which lets one FFT do the sums.

Reference: Press and Rybicki (1989), Astrophysical Journal 338, 277–280. Lesson 03 teaches how to read residuals.
"""

import numpy as np

from lsqkit.common import Array

from ..problem import Problem

EVEN = 0.1  # x is even if most gaps are within this share of the usual one. Faster waves are then only aliases
NODES_PER_GAP = 16  # uneven points are searched for up to half this many cycles between neighbours
MOST_NODES = 2**15  # or two for each point, if that is more: it keeps the FFT within a millisecond or so
OVERSAMPLING = 4  # frequencies for each independent one, so that no peak falls between two
POWER_PER_SIGMA = 1.7  # a peak this much higher is about as rare as one more standard deviation
EXACT = 1e-9  # residuals below this share of y are rounding error, whatever their pattern
GOLDEN = 0.6180339887  # multiples of it shuffle tied x, which arrive sorted by y and would look correlated


def predictors(x: Array) -> Array:
    """One row for each predictor."""
    return np.atleast_2d(x.T)


def periodogram(
    x: Array,
    y: Array,
) -> tuple[Array, Array]:
    """Frequencies in cycles per unit of x, and the power of y at each."""
    gaps = np.diff(np.unique(x))
    if not len(gaps):
        gaps = np.ones(1)
    gap = np.median(gaps)
    if np.median(abs(gaps - gap)) > EVEN * gap:
        gap /= NODES_PER_GAP
    most = max(MOST_NODES, 2 * len(x))
    gap = max(gap, np.ptp(x) / most)
    nodes = np.rint((x - x.min()) / gap)
    sums = np.bincount(nodes.astype(int), y)
    size = OVERSAMPLING << len(sums).bit_length()  # the FFT is quickest on a power of two
    power = abs(np.fft.rfft(sums, size)) ** 2
    return np.fft.rfftfreq(size, gap), power / (y @ y)


def strongest_frequencies(problem: Problem) -> Array:
    """The highest peaks of the periodogram, once a straight line is taken out. The first come more than once."""
    y = problem.y - problem.y.mean()
    found = []
    for x in predictors(problem.x):
        x = x - x.mean()
        slope = x @ y / (x @ x)
        frequencies, power = periodogram(x, y - slope * x)
        rising = np.diff(power, append=0) > 0
        peaks = rising[:-1] & ~rising[1:]
        ranked = np.argsort(-power[1:] * peaks)
        first, second, third = frequencies[1 + ranked[:3]]
        found += [first, first, first, second, second, third]
        found.append((first + second) / 2)  # a product of two waves shows only their sum and their difference
        found.append(abs(first - second) / 2)
    return np.array(found)


def negligible(problem: Problem) -> float:
    """A norm of the residuals that is as good as 0."""
    return EXACT * norm(problem.weigh(problem.y))


def norm(values: Array) -> float:
    return float(np.linalg.norm(values))


def pattern(
    problem: Problem,
    p: Array,
) -> float:
    """How far the residuals are from noise, in standard deviations, along the predictor that shows it most."""
    r = problem.residuals(p)[0]
    if norm(r) <= negligible(problem):
        return 0
    shuffle = np.arange(len(r)) ** 2 * GOLDEN % 1
    scores = []
    for x in predictors(problem.x):
        ordered = r[np.lexsort((shuffle, x))]
        autocorrelation = ordered[1:] @ ordered[:-1] / (r @ r)
        scores.append(autocorrelation * np.sqrt(len(r)))
        _, power = periodogram(x, r)
        excess = power.max() - np.log(len(power))
        scores.append(excess / POWER_PER_SIGMA)
    return np.max(scores)


def unexplained(problem: Problem, p: Array) -> float:
    """The share of y's variation that the curve leaves, 1 − R²."""
    deviations = problem.weigh(problem.y - problem.y.mean())
    return np.sum(problem.residuals(p) ** 2) / (deviations @ deviations)
