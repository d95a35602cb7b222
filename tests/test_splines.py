"""The interpolant and the splines, against SciPy and against exact fractions."""

import math
import re
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.interpolate import CubicSpline, make_smoothing_spline

import lsqkit as lk
from lsqkit import models
from lsqkit.models.base import Task

pytestmark = pytest.mark.filterwarnings("error")
THROUGH = [models.interpolant, models.spline]
ALL = [*THROUGH, models.smoothing_spline(), models.smoothing_spline(0.5)]
seeds = st.integers(0, 2**32 - 1)


def wave(n, seed=0):
    random = np.random.default_rng(seed)
    x = (np.arange(n) + random.uniform(0, 0.8, n)) * 10 / n
    return x, np.sin(x) + 0.2 * random.normal(size=n), random.uniform(0.5, 2, n)


def lagrange(x, y, at):
    x, at = [Fraction(v) for v in x], Fraction(at)
    return float(sum(Fraction(v) * math.prod((at - k) / (j - k) for k in x if k != j) for j, v in zip(x, y)))


def reinsch(x, y, penalty):
    """The smoothing spline at its knots, from the textbook's equations (R + penalty·QᵀQ)γ = Qᵀy, in fractions."""
    x, y = (np.array([Fraction(v) for v in values]) for values in (x, y))
    h, m = np.diff(x), len(x) - 2
    q = np.diff(np.diff(np.eye(m + 2, dtype=object), axis=0) / h[:, None], axis=0)
    r = np.diag((h[1:] + h[:-1]) / 3) + np.diag(h[1:-1] / 6, 1) + np.diag(h[1:-1] / 6, -1)
    system = np.column_stack([r + Fraction(penalty) * q @ q.T, q @ y])
    for k in range(m):
        pivot = system[k] / system[k, k]
        system -= np.outer(system[:, k], pivot)
        system[k] = pivot
    return (y - Fraction(penalty) * system[:, -1] @ q).astype(float)


def chosen_penalty(fit):
    return float(re.search(r"penalty = (\S+)\. ", fit.curve.notes[0])[1].replace(",", ""))


@pytest.mark.parametrize(("start", "step"), [(1790, 10), (1.7e12, 6e4), (0, 1e-100), (0, 1e100)])
def test_interpolant_is_accurate_inside_and_outside_the_data(start, step):
    x, y = start + step * np.arange(21.0), wave(21)[1]
    at = start + step * np.array([-50, -1, 0, 0.5, 7, 10.3, 19.5, 21, 1000])
    assert lk.fit(x, y, models.interpolant)(at) == pytest.approx([lagrange(x, y, v) for v in at], rel=1e-11)


def test_interpolant_takes_many_points_if_they_are_well_placed():
    x, at = np.cos(np.linspace(0, np.pi, 500)), np.linspace(-1, 1, 37)
    assert lk.fit(x, np.exp(x), models.interpolant)(at) == pytest.approx(np.exp(at), rel=1e-12)


@pytest.mark.parametrize(("n", "reason"), [(501, "at most 500"), (100, "rounding error")])
def test_interpolant_refuses_too_many_points(n, reason):
    with pytest.raises(lk.FitError, match=f"{reason}.*models.spline"):
        lk.fit(range(n), range(n), models.interpolant)


def test_interpolant_of_a_constant_is_constant():
    assert lk.fit([3], [0.1], models.interpolant)(7) == 0.1
    assert lk.fit(range(100), [0.1] * 100, models.interpolant)(1e9) == 0.1


@given(seeds, st.integers(2, 40), st.sampled_from([1e-100, 1, 1e100]))
def test_spline_is_natural_and_straight_beyond_its_ends(seed, n, unit):
    x, y, _ = wave(n, seed)
    fit, known = lk.fit(x[::-1] * unit, y[::-1], models.spline), CubicSpline(x, y, bc_type="natural")
    at = np.linspace(-5, 15, 81)
    inside = at.clip(x[0], x[-1])
    assert fit(at * unit) == pytest.approx(known(inside) + known(inside, 1) * (at - inside), abs=1e-10)
    assert not fit.residuals.any()


@pytest.mark.parametrize("model", THROUGH)
def test_duplicate_points_are_merged(model):
    fit = lk.fit([2, 0, 1, 2], [5, 1, 0, 5], model)
    assert fit.curve.size == 3 and not fit.residuals.any()
    assert fit(0.5) == lk.fit([0, 1, 2], [1, 0, 5], model)(0.5)


@pytest.mark.parametrize("model", THROUGH)
def test_a_repeated_x_with_two_values_of_y_is_named(model):
    with pytest.raises(lk.FitError, match=r"x = 2.5 is repeated, with y = 4 \(point 4\) and y = 7 \(point 1\).*smooth"):
        lk.fit([2.5, 0, 1, 2.5], [7, 1, 0, 4], model)
    with pytest.raises(lk.FitError, match="2025-03-04 is repeated"):
        lk.fit(np.array(["2025-03-04", "2025-03-01", "2025-03-04"], "M8[D]"), [1, 2, 3], model)


@pytest.mark.parametrize("model", [models.spline, models.smoothing_spline(0.5)])
def test_many_points_may_come_in_any_order(model):
    x, y, _ = wave(20_000)
    order = np.random.default_rng(1).permutation(len(x))
    assert np.array_equal(lk.fit(x[order], y[order], model)(x), lk.fit(x, y, model)(x))


@given(seeds, st.integers(5, 40), st.floats(-4, 3))
def test_smoothing_agrees_with_scipy(seed, n, exponent):
    x, y, sigma = wave(n, seed)
    fit = lk.fit(x, y, models.smoothing_spline(10**exponent), sigma=sigma)
    known, at = make_smoothing_spline(x, y, sigma**-2, 10**exponent), np.linspace(-5, 15, 81)
    inside = at.clip(x[0], x[-1])
    assert fit(at) == pytest.approx(known(inside) + known(inside, 1) * (at - inside), abs=1e-6)


@pytest.mark.parametrize("penalty", [1e-30, 1e-12, 1e-3, 1, 1e12])
def test_smoothing_keeps_its_digits_when_x_are_very_close(penalty):
    x, y = np.array([0, 1e-14, 1, 1 + 1e-12, 1 + 2e-12, 2, 3, 3 + 1e-7, 5, 5 + 1e-15]), wave(10)[1]
    assert lk.fit(x, y, models.smoothing_spline(penalty))(x) == pytest.approx(reinsch(x, y, penalty), abs=1e-11)


@pytest.mark.parametrize("n", [2, 3, 30, 20_000])
def test_extreme_penalties_give_the_spline_and_the_line(n):
    x, y, sigma = wave(n)
    at = np.linspace(x[0], x[-1], 50)
    for penalty, model, size in ((0, models.spline, n), (1e300, models.line, 2)):
        fit = lk.fit(x, y, models.smoothing_spline(penalty), sigma=sigma)
        assert fit(at) == pytest.approx(lk.fit(x, y, model, sigma=sigma)(at), abs=1e-10)
        assert fit.curve.size == pytest.approx(size)


def test_repeated_x_count_as_their_weighted_mean():
    model, at = models.smoothing_spline(0.3), np.linspace(-1, 5, 13)
    repeated = lk.fit([0, 1, 1, 2, 4], [1, 0, 5, 2, 3], model, sigma=[1, 1, 2, 1, 1])
    assert repeated(at) == pytest.approx(lk.fit([0, 1, 2, 4], [1, 1, 2, 3], model, sigma=[1, 0.8**0.5, 1, 1])(at))


@np.errstate(all="ignore")
def test_size_and_leverage_are_those_of_the_smoother():
    x, y, sigma = wave(12)
    x[4], model = x[3], models.smoothing_spline(0.7)
    diagonal = [lk.fit(x, unit, model, sigma=sigma)(at) for at, unit in zip(x, np.eye(12))]
    curve = lk.fit(x, y, model, sigma=sigma).curve
    left_out = (y - curve.value(x)) / (1 - np.array(diagonal))
    assert np.sort(curve.left_out) == pytest.approx(np.sort(left_out))
    assert curve.size == pytest.approx(sum(diagonal))
    misses = [y[i] - lk.fit(np.delete(x, i), np.delete(y, i), model)(x[i]) for i in range(12)]
    assert lk.compare(x, y, [model])["loo_rmse"][0] == pytest.approx(np.sqrt(np.mean(np.square(misses))))


@pytest.mark.parametrize("n", [25, 400])
def test_the_chosen_penalty_has_the_best_score_and_is_reported(n):
    x, y, _ = wave(n)
    fit = lk.fit(x, y, models.smoothing_spline())
    others = [lk.fit(x, y, models.smoothing_spline(penalty)) for penalty in np.geomspace(1e-3, 1e4, 60)]
    assert fit.sse / fit.dof**2 <= min(other.sse / other.dof**2 for other in others) * (1 + 1e-5)
    assert lk.fit(x, y, models.smoothing_spline(chosen_penalty(fit)))(x) == pytest.approx(fit(x), abs=1e-3)


@pytest.mark.parametrize(("start", "x_unit", "y_unit"), [(1.7e9, 3600, 1e-12), (0, 1e-9, 1e100), (2000, -1, 1)])
def test_the_chosen_curve_is_the_same_in_any_units(start, x_unit, y_unit):
    x, y, _ = wave(40)
    moved = lk.fit(start + x * x_unit, y * y_unit, models.smoothing_spline())
    assert moved.residuals / y_unit == pytest.approx(lk.fit(x, y, models.smoothing_spline()).residuals, abs=1e-7)


def test_a_tiny_error_bar_pins_the_curve_to_its_point():
    x, y, _ = wave(60)
    fits = [lk.fit(x, y, models.smoothing_spline(), sigma=[bar] + [1] * 59) for bar in (1e-6, 1e-30)]
    assert fits[1](x[0]) == pytest.approx(y[0], abs=1e-15)
    assert fits[1](x) == pytest.approx(fits[0](x), abs=1e-3)
    with pytest.raises(lk.FitError, match="error bars differ"):
        lk.fit(x, y, models.smoothing_spline(), sigma=[1e-60] + [1] * 59)


@pytest.mark.parametrize("gap", [0, 1e-9])
def test_one_point_entered_twice_does_not_switch_the_smoothing_off(gap):
    x, y, _ = wave(60)
    assert lk.fit([*x, x[9] + gap], [*y, y[9]], models.smoothing_spline()).curve.size < 15


@pytest.mark.parametrize(("slope", "intercept"), [(0, 0), (0, 0.1), (0.3, 7)])
def test_points_on_a_line_are_smoothed_to_that_line(slope, intercept):
    x = wave(30)[0]
    fit = lk.fit(x, slope * x + intercept, models.smoothing_spline())
    assert fit(20) == pytest.approx(slope * 20 + intercept)
    assert fit.curve.size == pytest.approx(2, abs=0.01)


@pytest.mark.parametrize("penalty", [-1, math.nan, math.inf, "1", [1], True, 1j])
def test_bad_penalties_are_refused(penalty):
    with pytest.raises(lk.FitError, match="0 or more"):
        models.smoothing_spline(penalty)


@pytest.mark.parametrize("criterion", ["absolute", "minimax"])
def test_smoothing_takes_no_other_criterion(criterion):
    with pytest.raises(lk.FitError, match=f"squared errors.*{criterion}"):
        lk.fit(*wave(9)[:2], models.smoothing_spline(), criterion=criterion)


@pytest.mark.parametrize("model", ALL[1:])
def test_one_distinct_x_is_too_few(model):
    with pytest.raises(lk.FitError, match="distinct"):
        lk.fit([1, 1], [2, 2], model)


@pytest.mark.parametrize("model", ALL)
def test_a_curve_with_no_formula_still_prints_plots_predicts_and_inverts(model):
    x = np.arange(1.0, 9)
    fit = lk.fit(x, np.sqrt(x), model)
    assert not fit.params and fit.equation is None
    assert "no fixed set of parameters" in repr(fit) and fit.plot().axes
    assert fit.predict(4.5).value == fit(4.5) and math.isnan(fit.predict(4.5).low)
    assert fit.inverse(fit(4.5)).value == pytest.approx(4.5)
    assert np.isnan(fit([np.nan, 2])).tolist() == [True, False]
    assert fit([]).shape == (0,)


@pytest.mark.parametrize("frequency", [1, 2000])
def test_a_penalty_for_many_points_has_the_best_score_on_all_of_them(frequency):
    x = np.linspace(0, 10, 20_000)
    y = np.sin(frequency * x) + np.random.default_rng(0).normal(0, 0.2, len(x))
    fit = lk.fit(x, y, models.smoothing_spline())
    others = [lk.fit(x, y, models.smoothing_spline(chosen_penalty(fit) * factor)) for factor in (0.5, 2)]
    assert fit.sse / fit.dof**2 < min(other.sse / other.dof**2 for other in others) and fit.rmse < 0.21


def uneven_points(seed):
    """Points by rising x, with a repeated x, a very close pair and an outlier."""
    random = np.random.default_rng(seed)
    x = np.sort(random.uniform(0, 10, 15))
    x[9] = x[8] + 1e-5
    y = np.sin(x) + random.normal(0, 0.1, 15)
    y[12] += 5
    rows = np.sort([*range(15), 3])
    return x[rows], y[rows], random.uniform(0.5, 2, 16)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("model", [models.spline, *map(models.smoothing_spline, [0, 1e-9, 0.3, None])])
@np.errstate(all="ignore")
def test_leave_one_out_and_forecasts_are_those_of_refits(seed, model):
    x, y, sigma = uneven_points(seed)
    if model is not models.spline:
        y[3] += 0.2
    curve = lk.fit(x, y, model, sigma=sigma).curve
    same = model if model is models.spline else models.smoothing_spline(curve.penalty)

    def refitted(rows, at):
        return lk.fit(x[rows], y[rows], same, sigma=sigma[rows])(at)

    left_out = [y[i] - refitted(np.arange(16) != i, x[i]) for i in range(16)]
    np.testing.assert_allclose(np.sort(curve.left_out), np.sort(left_out), 1e-7, 1e-9)
    ends = np.arange(5, 14)
    ahead = [refitted(slice(end), x[end + 2]) for end in ends]
    np.testing.assert_allclose(model.forecasts(curve, Task(x, y, sigma), ends, x[ends + 2]), ahead, 1e-7)


@pytest.mark.parametrize("unit", [1e-120, 1e120])
def test_leave_one_out_does_not_depend_on_the_unit_of_x(unit):
    x = np.linspace(0, 6, 20)
    y = np.sin(x) + np.random.default_rng(0).normal(0, 0.2, 20)
    plain, scaled = (lk.compare(x * u, y, [models.smoothing_spline()])["loo_rmse"][0] for u in (1, unit))
    assert scaled == pytest.approx(plain, rel=1e-4)
