"""Are the residuals noise? Two tests that tell a search whether it has finished, and where to look next.

    lag-1 autocorrelation   Σ r[i]·r[i+1] / Σ r², which for noise is 0 ± 1/√n
    periodogram             |Σ r·exp(−2πi·f·x)|² / Σ r², which for noise exceeds t at one frequency f in eᵗ

The periodogram takes every point at its true x, so uneven points reveal periods shorter than their spacing. Each point
is moved to the nearest node of a fine grid, which lets one FFT do the sums.

Reference: Press and Rybicki (1989), Astrophysical Journal 338, 277–280. Lesson 03 teaches how to read residuals.
"""

import numpy as np

from lsqkit.common import Array, Pair, predictors_in

from ..problem import Problem

NOISE = 2  # residuals within so many standard deviations of noise are plainly noise...
NOT_NOISE = 3  # ...and those beyond so many are plainly not
WELL_EXPLAINED = 0.02  # a curve that leaves less of y's variation has at least the main shape right
EVEN = 0.1  # x is even if most gaps are within this share of the usual one. Faster waves are then only aliases
NODES_PER_GAP = 16  # uneven points are searched for up to half this many cycles between neighbours
MOST_NODES = 32_000  # or two for each point, if that is more: it keeps the FFT within a millisecond or so
OVERSAMPLING = 4  # frequencies for each independent one, so that no peak falls between two
POWER_PER_SIGMA = 1.7  # a peak this much higher is about as rare as one more standard deviation
EXACT = 1e-9  # residuals below this share of y are rounding error, whatever their pattern
GOLDEN = 0.6180339887  # multiples of it shuffle tied x, which arrive sorted by y and would look correlated


def periodogram(x: Array, y: Array) -> Pair:
    """Frequencies in cycles per unit of x, and the power of y at each."""
    gaps = np.diff(np.unique(x), append=np.inf)  # so that even a single x has one
    gap = np.median(gaps)
    if np.median(abs(gaps - gap)) > EVEN * gap:
        gap /= NODES_PER_GAP
    most = max(MOST_NODES, 2 * len(x))
    gap = max(gap, np.ptp(x) / most)
    nodes = np.rint((x - x.min()) / gap)
    sums = np.bincount(nodes.astype(int), y)
    size = OVERSAMPLING << len(sums).bit_length()  # the FFT is quickest on a power of two
    power = abs(np.fft.rfft(sums, size)) ** 2
    return np.fft.rfftfreq(size, gap), power


def strongest_frequencies(x: Array, y: Array) -> list:
    """The highest peaks of the periodogram. The first come more than once."""
    frequencies, power = periodogram(x, y - y.mean())
    peaks = power > np.fmax(np.roll(power, 1), np.roll(power, -1))
    ranked = np.argsort(-power[peaks])
    first, second, third = np.resize(frequencies[peaks][ranked], 3)
    carrier = (first + second) / 2  # a product of two waves shows only their sum and their difference
    beat = abs(first - carrier)
    return [first, first, first, second, second, third, carrier, beat]


def negligible(problem: Problem) -> float:
    """A norm of the residuals that is as good as 0."""
    return EXACT * problem.y_norm()


def leaves_noise(problem: Problem, p: Array, limit: float = NOT_NOISE) -> bool:
    """Are the first trial's residuals within so many standard deviations of noise, along every predictor?"""
    (r,) = problem.residuals(p[:1])
    norm = np.linalg.norm(r)
    if norm <= negligible(problem):
        return True
    r /= norm  # so that Σ r² is 1
    shuffle = np.arange(problem.n) ** 2 * GOLDEN % 1
    for x in predictors_in(problem.x):
        ordered = r[np.lexsort((shuffle, x))]
        autocorrelation = ordered[1:] @ ordered[:-1]
        _, power = periodogram(x, r)
        excess = power.max() - np.log(len(power))
        if not (autocorrelation < limit / problem.n**0.5 and excess < limit * POWER_PER_SIGMA):
            return False
    return True


def explains(problem: Problem, p: Array) -> bool:
    """Does the first trial account for nearly all of y's variation?"""
    deviations = problem.weigh(problem.y - problem.y.mean())
    return problem.residual_norms(p[:1]) ** 2 < WELL_EXPLAINED * deviations @ deviations
