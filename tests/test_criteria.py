"""The absolute and minimax criteria reach the optimum itself: against HiGHS, and against brute force in fractions."""

from fractions import Fraction
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import linprog

import lsqkit as lk
from lsqkit import models

pytestmark = pytest.mark.filterwarnings("error")
SCORES = {"absolute": np.sum, "minimax": np.max}
both = pytest.mark.parametrize("criterion", SCORES)

DESIGNS = {
    "powers": lambda random, n, p: np.vander(np.linspace(-1, 1, n), p),
    "repeated x": lambda random, n, p: np.vander(random.permutation(n) % (p + 2) / (p + 1) * 2 - 1, p),
    "dummies": lambda random, n, p: np.vstack([np.eye(p), np.eye(p)[random.integers(p, size=n - p)]]),
    "rare dummies": lambda random, n, p: np.column_stack([np.ones(n), np.eye(n, p - 1)]),
    "grid with zeros": lambda random, n, p: np.vstack([np.eye(p), random.integers(-1, 2, (n - p, p))]),
}
READINGS = {
    "noise": lambda random, trend: trend + random.normal(size=len(trend)),
    "ties": lambda random, trend: random.integers(3, size=len(trend)) * 1.0,
    "mostly zero": lambda random, trend: (random.random(len(trend)) < 0.2) * 1.0,
    "exact": lambda random, trend: trend,
    "all equal": lambda random, trend: np.full(len(trend), 0.1),
    "outliers": lambda random, trend: trend + 1e12 * (random.random(len(trend)) < 0.1),
    "tiny": lambda random, trend: 1e-12 * random.integers(-2, 3, len(trend)),
    "steep": lambda random, trend: 1e9 * trend + random.normal(size=len(trend)),
}


def highs(A, y, criterion):
    """The score of the fit that HiGHS finds, on data scaled to suit it."""
    q, size = np.linalg.qr(A)[0], np.abs(y).max() or 1
    (n, p), tight = q.shape, {"primal_feasibility_tolerance": 1e-10, "dual_feasibility_tolerance": 1e-10}
    if criterion == "absolute":
        c = -linprog(-y / size, A_eq=q.T, b_eq=np.zeros(p), bounds=(-1, 1), options=tight).eqlin.marginals
    else:
        rows = np.column_stack([np.vstack([q, -q]), -np.ones(2 * n)])
        c = linprog(np.eye(p + 1)[p], rows, np.append(y, -y) / size, bounds=(None, None), options=tight).x[:p]
    return SCORES[criterion](np.abs(y - q @ c * size))


def assert_optimal(A, y, residuals, criterion, sizes):
    """Nothing fitted to the residuals improves on them, beyond the rounding of numbers of the given sizes."""
    score = SCORES[criterion]
    assert np.abs(y - residuals - A @ np.linalg.lstsq(A, y - residuals)[0]).max() <= 1e-8 * np.abs(y).max()
    assert score(np.abs(residuals)) <= highs(A, residuals, criterion) * (1 + 1e-9) + 2e-15 * score(sizes)


def check_solve(random, design, reading, n, p, criterion, spread=0):
    A = DESIGNS[design](random, n, p)
    y = READINGS[reading](random, A @ random.integers(-3, 4, p))
    weights = 10.0 ** random.integers(-spread, spread + 1, n)
    A, y = A * weights[:, None], y * weights
    c = lk.solve(A, y, criterion)
    assert_optimal(A, y, y - A @ c, criterion, np.abs(A) @ np.abs(c))


@both
@pytest.mark.parametrize("design", DESIGNS)
@given(
    seed=st.integers(0, 2**32 - 1),
    reading=st.sampled_from(list(READINGS)),
    p=st.integers(1, 11),
    spare=st.sampled_from([0, 1, 3, 10, 60]),
    spread=st.sampled_from([0, 2]),
)
def test_solve_agrees_with_highs(criterion, design, seed, reading, p, spare, spread):
    check_solve(np.random.default_rng(seed), design, reading, p + spare, p, criterion, spread)


@both
@pytest.mark.parametrize("design", ["repeated x", "rare dummies", "grid with zeros"])
@pytest.mark.parametrize("reading", ["noise", "ties", "exact", "steep"])
def test_many_points_agree_with_highs(criterion, design, reading):
    check_solve(np.random.default_rng(0), design, reading, 4500, 3, criterion)


@both
def test_error_bars_of_very_different_sizes(criterion):
    for seed in range(40):
        check_solve(np.random.default_rng(seed), "powers", "noise", 11, 9, criterion, spread=3)


@both
def test_thousands_of_duplicates_on_the_curve_do_not_stall(criterion):
    for seed in range(10):
        random = np.random.default_rng(seed)
        A, c = np.column_stack([np.ones(3500), random.random((3500, 10)) < 0.2]), random.integers(-3, 4, 11)
        assert lk.solve(A, A @ c, criterion) == pytest.approx(c, abs=1e-14)


def best_line(points, criterion):
    """Try every slope through two points, each with its best intercept. The optimum is among them."""
    scores = []
    for slope in {Fraction(y2 - y1, x2 - x1) for (x1, y1), (x2, y2) in combinations(points, 2) if x1 != x2}:
        r = sorted(y - slope * x for x, y in points)
        scores.append(sum(abs(v - r[len(r) // 2]) for v in r) if criterion == "absolute" else (r[-1] - r[0]) / 2)
    return float(min(scores))


@both
@given(
    points=st.lists(st.tuples(st.integers(0, 4), st.integers(-3, 3)), min_size=2, max_size=9).filter(
        lambda points: len(dict(points)) > 1
    ),
    start=st.sampled_from([0, 2000, 1_767_225_600_000]),
)
def test_lines_on_a_grid_agree_with_brute_force(criterion, points, start):
    x, y = np.transpose(points)
    fit = lk.fit(x + start, y, criterion=criterion)
    assert fit.objective == pytest.approx(best_line(points, criterion), rel=1e-12, abs=1e-14)
    assert lk.fit(x[::-1] + start, y[::-1], criterion=criterion).params == fit.params


@both
@pytest.mark.parametrize("degree", [0, 1, 4, 10, 16])
@pytest.mark.parametrize(("start", "step"), [(1900, 1), (1.7e12, 6e4)])
def test_polynomials_on_raw_dates_with_error_bars(criterion, degree, start, step):
    random, t = np.random.default_rng(degree), np.arange(81)
    y, sigma = np.sin(t / 9) + random.normal(size=81), random.uniform(0.1, 3, 81)
    fit = lk.fit(start + step * t, y, models.polynomial(degree), criterion=criterion, sigma=sigma)
    A = np.polynomial.chebyshev.chebvander(t / 40 - 1, degree) / sigma[:, None]
    assert fit.objective == pytest.approx(highs(A, y / sigma, criterion), rel=1e-9)


@pytest.mark.parametrize("n", [30, 6000])
@pytest.mark.parametrize("outlier", [1e12, 1e130])
@pytest.mark.parametrize("where", [0, 7])
def test_the_size_of_an_outlier_does_not_move_an_absolute_fit(n, outlier, where):
    x, y = np.random.default_rng(0).normal(size=(2, n))
    near, far = (lk.fit(x, np.where(np.arange(n) == where, v, y), criterion="absolute") for v in (100, outlier))
    assert far.params == pytest.approx(near.params, rel=1e-12)


@both
@pytest.mark.parametrize("n", [30, 6000])
def test_a_steep_trend_changes_nothing_but_the_slope(criterion, n):
    x, y = np.arange(n), np.random.default_rng(0).integers(-(2**10), 2**10, n) / 2**10
    flat, steep = (lk.fit(x, y + slope * x, criterion=criterion).params for slope in (0, 2**29))
    assert steep["intercept"] == pytest.approx(flat["intercept"], rel=1e-11)


@both
def test_exact_fits_have_exact_parameters(criterion):
    x = np.arange(1, 12)
    assert lk.fit(x, 3 * x, criterion=criterion).params == {"slope": 3, "intercept": 0}
    assert lk.fit(x, 0 * x, criterion=criterion).params == {"slope": 0, "intercept": 0}


def test_a_constant_is_the_median_or_the_midrange():
    x, y, constant = range(5), [1, 9, 2, 100, 4], models.polynomial(0)
    assert lk.fit(x, y, constant, criterion="absolute").params == {"a0": 4}
    assert lk.fit(x, y, constant, criterion="minimax").params == {"a0": 50.5}


@pytest.mark.parametrize(("criterion", "objective"), [("absolute", 6), ("minimax", 5)])
def test_a_point_that_no_curve_can_reach_still_counts(criterion, objective):
    fit = lk.fit([0, 1, 2, 4], [5, 3, 4, 8], models.proportional, criterion=criterion)
    assert fit.objective == pytest.approx(objective)


@both
def test_dependent_columns_are_refused(criterion):
    with pytest.raises(lk.FitError, match="depend"):
        lk.solve([[1, 2], [2, 4], [3, 6]], [1, 2, 4], criterion)


@pytest.mark.parametrize("criterion", ["squares", "absolute", "minimax"])
def test_a_column_of_zeros_is_refused(criterion):
    with pytest.raises(lk.FitError, match=r"\[1\] are zero"):
        lk.solve([[1, 0], [2, 0], [3, 0]], [1, 5, 2], criterion)
