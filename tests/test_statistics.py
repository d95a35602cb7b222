"""Statistics and intervals, against SciPy, against their definitions, and by simulation."""

import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import stats

import lsqkit as lk
from lsqkit import models

SPRING = lk.dataset("spring")
LOAD, LENGTH = SPRING.values()
STRAIGHTENED = {
    "saturation": lambda x: x / (2.5 * x + 0.7),
    "power": lambda x: 2.5 * x**0.7,
    "exponential": lambda x: 2.5 * np.exp(0.7 * x),
    "arrhenius": lambda x: 2.5 * np.exp(0.7 / x),
    "fixed_rate_logistic": lambda x: 1 / (2.5 + 0.7 * np.exp(-x)),
}
seeds = st.integers(0, 2**32 - 1).map(np.random.default_rng)


@given(seeds)
def test_a_line_agrees_with_linregress(rng):
    x, y = rng.normal(size=(2, 9))
    fit, peer = lk.fit(x, y), stats.linregress(x, y)
    assert_allclose([*fit.params.values(), fit.r2, fit.p_value], [*peer[:2], peer.rvalue**2, peer.pvalue], rtol=1e-7)
    assert_allclose(list(fit.stderr.values()), [peer.stderr, peer.intercept_stderr])
    assert_allclose(fit.covariance, np.polyfit(x, y, 1, cov=True)[1], atol=1e-12)


def test_the_spring():
    fit = lk.fit("load", "length", data=SPRING)
    assert fit.params == pytest.approx({"slope": 801 / 4375, "intercept": 2356 / 375}, rel=1e-14)
    assert fit.confint()["slope"] == pytest.approx((0.17546977, 0.19070166))
    assert repr(fit.predict(35)).startswith("12.69, from 12.47 to 12.91")
    assert "extrapolates" in repr(fit.predict(35)) and "extrapolates" not in repr(fit.predict(30))


def test_error_bars_are_not_rescaled():
    fit = lk.fit(LOAD, LENGTH, sigma=0.01)
    assert fit.stderr["slope"] == pytest.approx(0.01 / np.sqrt(437.5))
    assert fit.p_value == pytest.approx(stats.chi2.sf(fit.sse / 0.01**2, 4))
    assert fit.aicc == pytest.approx(fit.objective + 4) and np.isnan(fit.f_statistic)
    assert "scatter exceeds the error bars" in repr(fit)
    assert lk.fit([0, 1], [0, 1], sigma=1).predict(0).high == pytest.approx(1.959964 * 2**0.5)


def test_a_new_reading_needs_its_own_error_bar():
    fit = lk.fit(LOAD, LENGTH, sigma=LOAD / 100)
    with pytest.raises(lk.FitError, match="sigma="):
        fit.predict(12)
    assert fit.predict(12, sigma=0.1).high > fit.band(12).high


@pytest.mark.parametrize(
    "fit", [lk.fit([0, 1], [1, 3]), lk.fit(LOAD, LENGTH, criterion="absolute"), lk.fit(LOAD, LENGTH, models.spline)]
)
def test_what_is_not_defined_is_nan_and_explained(fit):
    prediction = fit.predict(1)
    assert np.isnan([*fit.stderr.values(), fit.f_statistic, fit.p_value, fit.aicc, prediction.low]).all()
    assert prediction.value == fit(1) and "No interval" in repr(prediction)
    assert "No standard errors" in repr(fit)


def test_f_needs_terms_that_span_a_constant():
    assert np.isnan(lk.fit(LOAD, LENGTH, models.proportional).f_statistic)
    hidden = models.basis(a=lambda x: x + 1, b=lambda x: x - 1)
    assert lk.fit(LOAD, LENGTH, hidden).f_statistic == pytest.approx(lk.fit(LOAD, LENGTH).f_statistic)


@pytest.mark.parametrize("name", STRAIGHTENED)
def test_linearized_recovers_its_curve(name):
    x = np.linspace(0.5, 3, 8)
    fit = lk.fit(x, STRAIGHTENED[name](x), models.linearized(getattr(models, name)))
    assert fit.params == pytest.approx({"a": 2.5, "b": 0.7})


def test_a_log_fit_is_the_line_on_logs():
    sigma, exponential = 0.02 * LENGTH, models.linearized(models.exponential)
    fit, line = lk.fit(LOAD, LENGTH, exponential, sigma=sigma), lk.fit(LOAD, np.log(LENGTH), sigma=sigma / LENGTH)
    assert fit.objective == pytest.approx(line.objective)
    assert fit.stderr["a"] == pytest.approx(fit.params["a"] * line.stderr["intercept"])
    assert fit.confint()["a"] == pytest.approx(np.exp(line.confint()["intercept"]))
    assert lk.fit(LOAD, LENGTH, exponential).aicc == pytest.approx(
        lk.fit(LOAD, np.log(LENGTH)).aicc + 2 * np.log(LENGTH).sum()
    )


def test_the_ends_of_a_rung():
    assert lk.fit(LOAD, LENGTH, models.rung(y=2))(-100) == 0
    near_pole = lk.fit(LOAD, LENGTH, models.rung(y=-1)).predict(66)
    assert near_pole.low < near_pole.value < near_pole.high == np.inf


@pytest.mark.parametrize(
    "model",
    [
        *(models.line, models.proportional, models.polynomial(6), models.basis(a=np.sqrt, b=np.square, c=2)),
        *(models.rung(x, y) for x, y in [(0, 0), (-0.5, 2), (3, 0.5)]),
        *(models.linearized(models.power), models.linearized(models.exponential), models.exponential, models.logistic),
    ],
    ids=repr,
)
def test_the_equation_reproduces_the_curve(model):
    x, y = lk.dataset("us_population").values()
    fit = lk.fit(x, y, model)
    assert_allclose(eval(fit.equation, {"x": x, "np": np}), fit(x), atol=1e-6)


@pytest.mark.parametrize(
    ("model", "sigma", "truth"),
    [
        (models.polynomial(2), None, lambda x, e: 1 + x - x**2 + e),
        (models.line, 1, lambda x, e: 1 + x + e),
        (models.linearized(models.power), None, lambda x, e: 2 * x**1.5 * np.exp(0.4 * e)),
        (models.linearized(models.saturation), None, lambda x, e: 1 / (1 + 2 / x + 0.1 * e)),
        (models.exponential, None, lambda x, e: 5 * np.exp(0.6 * x) + e),
    ],
    ids=["polynomial", "error bars", "log", "reciprocal", "direct"],
)
def test_intervals_hold_what_they_claim(model, sigma, truth):
    rng, x, new = np.random.default_rng(1), np.linspace(1, 4, 9), np.array([1.2, 2.5, 4.3])
    held = []
    for _ in range(800):
        fit = lk.fit(x, truth(x, rng.normal(size=9)), model, sigma=sigma)
        pairs = [(fit.predict(new), truth(new, rng.normal(size=3))), (fit.band(new), truth(new, 0))]
        held.append([(ends.low <= y) & (y <= ends.high) for ends, y in pairs])
    assert_allclose(np.mean(held, axis=(0, 2)), 0.95, atol=0.02)


@pytest.mark.parametrize("model", [models.line, models.polynomial(2), models.rung(y=0), models.exponential], ids=repr)
@pytest.mark.parametrize("sigma", [None, 0.1])
@pytest.mark.parametrize("y", [LENGTH, LENGTH[::-1]])
def test_inverse_limits_are_where_the_prediction_edges_cross(model, sigma, y):
    fit = lk.fit(LOAD, y, model, sigma=sigma)
    found = fit.inverse([7.5, 11.5])
    assert_allclose(fit(found.value), [7.5, 11.5], rtol=1e-12)
    for x in (found.low, found.high):
        edges = fit.predict(x)
        assert np.abs([edges.low, edges.high] - np.array([7.5, 11.5])).min(axis=0).max() < 1e-9
    assert (found.low < found.value).all() and (found.value < found.high).all()


def test_inverse_needs_exactly_one_root():
    x = np.arange(-3.0, 4)
    fit = lk.fit(x, x**2, models.polynomial(2))
    with pytest.raises(lk.FitError, match="at -2 and 2"):
        fit.inverse(4)
    with pytest.raises(lk.FitError, match="never reaches"):
        fit.inverse(16)
    assert fit.inverse(16, within=(0, 9)).value == pytest.approx(4)
    assert fit.inverse(9, within=(0, 3)).value == 3


def test_inverse_of_a_doubtful_slope_is_unbounded():
    found = lk.fit([1, 2, 3, 4], [1, 3, 1, 3]).inverse(2)
    assert (found.low, found.value, found.high) == (-np.inf, pytest.approx(2.5), np.inf)


def test_shapes_are_kept():
    fit = lk.fit(LOAD, LENGTH)
    assert type(fit(3)) is type(fit.predict(3).low) is type(fit.inverse(9).high) is float
    assert fit(np.ones((2, 3))).shape == fit.band(np.ones((2, 3))).low.shape == (2, 3)


@pytest.mark.parametrize("model", [models.line, models.linearized(models.power), models.exponential], ids=repr)
def test_a_fit_survives_pickling(model):
    fit = lk.fit(LOAD, LENGTH, model)
    assert pickle.loads(pickle.dumps(fit)).params == pytest.approx(fit.params)


def test_inverse_finds_roots_in_a_turn_and_at_the_ends():
    x = np.arange(1.0, 11)
    fit = lk.fit(x, (x - 5.123) ** 2, models.polynomial(2))
    assert fit.inverse(0).value == pytest.approx(5.123)
    with pytest.raises(lk.FitError, match=r"at 5\.1229 and 5\.1231"):
        fit.inverse(1e-8)
    for step in (0.1, 0.7, 3):
        line = lk.fit(x * step, np.sqrt(x))
        assert_allclose(line.inverse(line(x * step)).value, x * step)


def test_inverse_of_a_curve_that_spans_many_powers_of_ten():
    x = np.linspace(0, 100, 30)
    assert lk.fit(x, np.exp(x), models.rung(y=0)).inverse(2).value == pytest.approx(np.log(2))


@pytest.mark.parametrize(
    ("reading", "within", "message"),
    [(np.inf, None, "finite"), (np.datetime64("2025-01-01"), None, "dates"), (8, (-5, -3), "not defined there")],
)
def test_inverse_names_what_is_wrong(reading, within, message):
    with pytest.raises(lk.FitError, match=message):
        lk.fit(LOAD, LENGTH, models.rung(x=0)).inverse(reading, within=within)


@pytest.mark.parametrize("model", [models.power, models.saturation], ids=repr)
def test_a_straightened_curve_passes_through_the_origin(model):
    assert lk.fit(LOAD, LENGTH, models.linearized(model))(0) == 0


def test_a_prediction_says_where_the_curve_has_no_meaning():
    assert "load = -1 lies outside" in repr(lk.fit(LOAD, LENGTH, models.rung(x=0)).predict([5, -1]))
    fit = lk.fit(LOAD, LENGTH, models.rung(y=-1))
    assert "load = 200 lies past a pole" in repr(fit.predict(200)) and "pole" not in repr(fit.predict(40))


def test_f_of_a_high_degree_agrees_with_an_orthogonal_basis():
    x = np.linspace(-1, 1, 200) ** 3
    y = np.sin(5 * x) + np.random.default_rng(0).normal(0, 0.1, 200)
    sse = np.polynomial.legendre.legfit(x, y, 30, full=True)[1][0][0]
    assert lk.fit(x, y, models.polynomial(30)).f_statistic == pytest.approx((200 * y.var() - sse) / 30 / (sse / 169))


def test_exact_fits_show_no_rounding_error():
    fit, weighted = (lk.fit(LOAD, 0.1 * LOAD + 0.3, sigma=sigma) for sigma in (None, 0.1))
    assert repr(fit.predict(4.1)).startswith("0.71, from 0.71 to 0.71\n")
    assert "χ² = 0, p = 1" in repr(weighted) and np.isnan([fit.aicc, weighted.aicc]).all()
    assert repr(lk.fit(LOAD, 0 * LOAD + 3)).endswith("No R² or F: y does not vary.")


def test_a_flat_curve_cannot_be_read_backwards():
    with pytest.raises(lk.FitError, match="flat"):
        lk.fit([1, 2, 3], [2, 2, 2]).inverse(2)


def test_inverse_passes_over_a_missing_reading():
    found = lk.fit(LOAD, LENGTH, sigma=LOAD / 100).inverse([[8, np.nan], [8, 11]], sigma=[[0.1, 1], [0.3, 0.1]])
    assert np.isnan([found.value[0, 1], found.low[0, 1], found.high[0, 1]]).all()
    for place, reading, sigma in [((0, 0), 8, 0.1), ((1, 0), 8, 0.3), ((1, 1), 11, 0.1)]:
        edge = lk.fit(LOAD, LENGTH, sigma=LOAD / 100).predict(found.low[place], sigma=sigma).high
        assert edge == pytest.approx(reading)


@pytest.mark.parametrize("name", ["params", "sse", "residuals", "anything"])
def test_a_fit_cannot_be_changed(name):
    with pytest.raises(AttributeError):
        setattr(lk.fit(LOAD, LENGTH), name, 1)


def test_the_bootstrap_ignores_the_order_of_rows_that_differ_only_in_sigma():
    x, y, sigma = np.repeat([1, 2, 3, 4], 3), np.repeat([1, 3, 2, 5], 3), np.linspace(1, 2, 12)
    assert lk.fit(x, y, sigma=sigma).bootstrap(5) == lk.fit(x[::-1], y[::-1], sigma=sigma[::-1]).bootstrap(5)
