"""Weights, counts, errors in x, and what the summary reads in the residuals."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import optimize, special, stats

import lsqkit as lk
from lsqkit import models


def least(objective, start):
    options = {"xatol": 1e-10, "fatol": 1e-12, "maxiter": 20000, "maxfev": 20000}
    return optimize.minimize(objective, start, method="Nelder-Mead", options=options)


def deviance(counts, means):
    return 2 * special.kl_div(counts, means).sum()


def test_weights_take_their_scale_from_the_scatter():
    x, y = lk.dataset("cars").values()
    c, covariance = np.polyfit(x, y, 1, w=1 / x, cov=True)
    fit, scaled = (lk.fit(x, y, weights=factor / x**2) for factor in (1, 1e6))
    assert_allclose([list(fit.params.values()), list(scaled.params.values())], [c, c])
    assert_allclose([fit.covariance, scaled.covariance], [covariance, covariance])
    assert fit.confint()["slope"][1] == pytest.approx(c[0] + stats.t.ppf(0.975, 48) * covariance[0, 0] ** 0.5)
    assert fit.f_statistic == pytest.approx(c[0] ** 2 / covariance[0, 0]) and fit.aicc == pytest.approx(scaled.aicc)
    with pytest.raises(lk.FitError, match="sigma="):
        fit.predict(10)


@pytest.mark.parametrize(
    ("model", "curve", "truth"),
    [
        (models.exponential, lambda x, a, b: a * np.exp(b * x), [20, -0.4]),
        (models.line, lambda x, a, b: a * x + b, [1.5, 3]),
        (
            None,
            lambda x, top, centre, width, floor: top * np.exp(-(((x - centre) / width) ** 2)) + floor,
            [9, 6, 2, 0.7],
        ),
    ],
    ids=["decay", "line", "peak"],
)
@pytest.mark.parametrize("seed", range(3))
def test_counts_reach_the_greatest_likelihood(model, curve, truth, seed):
    x = np.linspace(0, 15, 60)
    counts = np.random.default_rng(seed).poisson(curve(x, *truth))
    fit, best = (
        lk.fit(x, counts, model or curve, criterion="poisson"),
        least(lambda p: deviance(counts, curve(x, *p)), truth),
    )
    assert_allclose(list(fit.params.values()), best.x, rtol=1e-4)
    assert fit.objective == pytest.approx(best.fun)
    for end in next(iter(fit.confint().values())):
        held = least(lambda p, end=end: deviance(counts, curve(x, end, *p)), best.x[1:])
        assert held.fun - best.fun == pytest.approx(stats.chi2.ppf(0.95, 1), rel=2e-3)


def test_a_stray_count_far_out_in_a_tail_is_fitted():
    x = np.arange(-12.0, 13)
    counts = np.round(200 * np.exp(-(x**2) / 2)) + (x == 11)
    fit = lk.fit(x, counts, lambda x, a, m, s: a * np.exp(-(((x - m) / s) ** 2) / 2), criterion="poisson")
    assert fit.params["m"] == pytest.approx(np.average(x, weights=counts), abs=1e-5)
    assert fit.params["s"] ** 2 == pytest.approx(np.cov(x, fweights=counts.astype(int), ddof=0), rel=1e-4)


def test_a_predicted_count_has_whole_limits():
    fit = lk.fit(np.arange(4000), np.tile([3, 5], 2000), models.polynomial(0), criterion="poisson")
    assert (fit.predict(1).low, fit.predict(1).high) == stats.poisson.interval(0.95, 4)


def test_a_line_with_errors_in_both_is_yorks():
    """Pearson's points with York's weights; the answer is that of York and others (2004)."""
    x = [0, 0.9, 1.8, 2.6, 3.3, 4.4, 5.2, 6.1, 6.5, 7.4]
    y = [5.9, 5.4, 4.4, 4.6, 3.5, 3.7, 2.8, 2.8, 2.4, 1.5]
    sigma_x = np.array([1000, 1000, 500, 800, 200, 80, 60, 20, 1.8, 1]) ** -0.5
    fit = lk.fit(x, y, sigma=np.array([1, 1.8, 4, 8, 20, 20, 70, 70, 100, 500]) ** -0.5, sigma_x=sigma_x)
    assert_allclose([*fit.params.values(), fit.objective], [-0.480533, 5.47991, 11.86635], rtol=2e-6)


@pytest.mark.parametrize("model", [models.exponential, lambda x, a, b: a * np.exp(b * x)], ids=["built in", "own"])
def test_the_slope_is_inside_the_minimisation(model):
    random, x = np.random.default_rng(1), np.linspace(0, 4, 20)
    x, y = x + random.normal(0, 0.2, 20), 2 * np.exp(0.7 * x) + random.normal(0, 0.3, 20)

    def objective(p):
        curve = p[0] * np.exp(p[1] * x)
        return np.sum((y - curve) ** 2 / (0.3**2 + (0.2 * p[1] * curve) ** 2))

    fit, best = lk.fit(x, y, model, sigma=0.3, sigma_x=0.2), least(objective, [2, 0.7])
    assert_allclose([*fit.params.values(), fit.objective], [*best.x, best.fun], rtol=3e-5)
    held = optimize.minimize_scalar(lambda a: objective([a, fit.confint()["b"][1]]), (1, 3))
    assert held.fun - best.fun == pytest.approx(stats.chi2.ppf(0.95, 1), rel=2e-3)


@pytest.mark.parametrize("sigma", [1e-3, 1, 300])
def test_equal_error_bars_give_demings_line(sigma):
    x = np.linspace(0, 10, 40)
    x, y = x + np.random.default_rng(0).normal(size=40), 100 * x
    (sxx, sxy), (_, syy) = np.cov(x, y)
    gap = syy - sigma**2 * sxx
    fit = lk.fit(x, y, sigma=sigma, sigma_x=1)
    assert fit.params["slope"] == pytest.approx((gap + np.hypot(gap, 2 * sigma * sxy)) / (2 * sxy))
    assert np.ptp(fit.confint()["slope"]) == pytest.approx(2 * 1.96 * fit.stderr["slope"], rel=0.1)


def test_error_bars_still_serve_where_a_rung_reaches_its_foot():
    x = np.linspace(0, 10, 40)
    fits = [np.abs(np.sqrt(x) + np.random.default_rng(seed).normal(0, 0.2, 40)) for seed in range(20)]
    fits = [lk.fit(x, y, models.rung(y=2), sigma=0.2) for y in fits]
    assert np.mean([fit.params["slope"] for fit in fits]) == pytest.approx(1, abs=0.02)
    assert min(fit.stderr["intercept"] for fit in fits) > 0.02


def test_counts_on_raw_years_have_a_profile_for_a_tiny_factor():
    years = np.linspace(2000, 2010, 40)
    counts = np.random.default_rng(0).poisson(3 * np.exp(0.2 * (years - 2000)))
    ends = lk.fit(years, counts, models.exponential, criterion="poisson").confint()
    assert np.ptp(np.log(ends["a"])) == pytest.approx(2006.6 * np.ptp(ends["b"]), rel=0.01)


@pytest.mark.parametrize("name", ["exponential", "saturation"])
def test_error_bars_do_not_bias_a_transformed_fit(name):
    x = np.linspace(1, 8, 3000)
    curve = {"exponential": lambda x, a, b: a * np.exp(b * x), "saturation": lambda x, a, b: x / (a * x + b)}[name]
    truth = {"exponential": [10, -0.2], "saturation": [0.1, 0.4]}[name]
    y = curve(x, *truth) + np.random.default_rng(0).normal(0, 0.3, 3000)
    fit = lk.fit(x, y, models.linearized(getattr(models, name)), sigma=0.3)
    assert_allclose(list(fit.params.values()), optimize.curve_fit(curve, x, y, truth)[0], rtol=1e-6)


@pytest.mark.parametrize(
    ("y", "options", "message"),
    [
        ([1, 2, -1, 4], {"criterion": "poisson"}, r"y = -1 \(point 3\).*negative or fractional"),
        ([1, 2.5, 3, 4], {"criterion": "poisson"}, r"y = 2.5 \(point 2\)"),
        ([0, 0, 0, 0], {"criterion": "poisson"}, "Every count is 0"),
        ([1, 2, 3, 4], {"criterion": "poisson", "sigma": 1}, "poisson.* with sigma"),
        ([1, 2, 3, 4], {"criterion": "poisson", "model": models.rung(y=0)}, r"poisson.* with rung"),
        ([1, 2, 3, 4], {"sigma": [1, 0, 1, 1]}, 'criterion="poisson"'),
        ([1, 2, 3, 4], {"sigma": 1, "weights": 1}, "weights cannot be combined with sigma"),
        ([1, 2, 3, 4], {"weights": [1, -1, 1, 1]}, r"weights = -1 \(point 2\)"),
        ([1, 2, 3, 4], {"sigma_x": 1}, "needs sigma too"),
        ([1, 2, 3, 4], {"sigma": 1, "sigma_x": -1}, "sigma_x must be positive"),
        ([1, 2, 3, 4], {"sigma": 1, "sigma_x": 1, "criterion": "minimax"}, "sigma_x.*minimax"),
    ],
)
def test_bad_noise_is_named(y, options, message):
    with pytest.raises(lk.FitError, match=message):
        lk.fit([1, 2, 3, 4], y, **options)


X = np.linspace(1, 10, 100)
COMPLAINTS = "autocorrelated", "fan out", "far too small", "scatter exceeds"


@pytest.mark.parametrize(
    ("make", "options", "complaint"),
    [
        (lambda e: np.cumsum(e), {}, "are autocorrelated"),
        (lambda e: X + e[:100] - np.roll(e, 1), {}, "negatively autocorrelated"),
        (lambda e: 5 * X + X * e, {}, "fan out"),
        (lambda e: X + e, {"sigma": 3}, "far too small"),
        (lambda e: X + e, {"sigma": 0.5}, "exceeds the error bars"),
        (lambda e: np.round(100 + 25 * e), {"criterion": "poisson"}, "exceeds Poisson's"),
    ],
)
def test_the_summary_reads_the_residuals_in_any_row_order(make, options, complaint):
    random = np.random.default_rng(0)
    y, order = make(random.normal(size=100)), random.permutation(100)
    assert complaint in repr(lk.fit(X[order], y[order], **options))


@pytest.mark.parametrize("x", [np.arange(12.0), np.repeat(np.geomspace(1, 50, 10), 6)], ids=["few", "repeats"])
def test_healthy_fits_are_seldom_doubted(x):
    random = np.random.default_rng(1)
    samples = [x + random.normal(size=len(x)) for _ in range(600)]
    summaries = [repr(lk.fit(x[order := np.lexsort((y, x))], y[order], sigma=1)) for y in samples]
    assert max(sum(word in summary for summary in summaries) for word in COMPLAINTS) <= 6


def test_steps_that_swing_across_the_minimum_settle():
    x = np.arange(0.0, 150, 5)
    y = np.array([25, 25, 12, 12, 14, 11, 8, 6, 5, 0, 2, 0, 2, 0, 0, 0, 0, 1, 0, 0, 0, 0, 0, 0, 2, 0, 3, 1, 0, 0])
    b = optimize.brentq(lambda b: np.average(x, weights=np.exp(b * x)) - np.average(x, weights=y), -1, 0)
    assert lk.fit(x, y, models.exponential, criterion="poisson").params["b"] == pytest.approx(b, rel=1e-5)


def test_a_line_that_would_fall_below_zero_rests_on_it():
    x = np.arange(30.0)
    counts = np.random.default_rng(1).poisson(np.maximum(8 - 0.4 * x, 0))
    slope = -counts.sum() / (29 - x).sum()  # the best multiple of 29 − x
    assert lk.fit(x, counts, criterion="poisson").params == pytest.approx(
        {"slope": slope, "intercept": -29 * slope}, 1e-4
    )


def test_a_decay_with_next_to_no_background_is_fitted_and_profiled():
    def decay(x, a, k, background):
        return a * np.exp(-k * x) + background

    x = np.arange(30.0)
    counts = np.random.default_rng(3).poisson(decay(x, 50, 0.25, 0.02))
    fit = lk.fit(x, counts, decay, criterion="poisson")
    best = least(lambda p: deviance(counts, decay(x, *p, 0) - decay(29, *p, 0) + 1e-12), [50, 0.25])
    assert fit.objective == pytest.approx(best.fun, rel=1e-5)
    top = fit.confint()["background"][1]
    held = least(lambda p: deviance(counts, decay(x, *p, top)), [50, 0.25])
    assert held.fun - best.fun == pytest.approx(stats.chi2.ppf(0.95, 1), rel=0.01)


def test_a_group_with_no_counts_has_a_finite_upper_limit():
    fit = lk.fit(["g"], [0, 3, 0, 4, 0, 2, 0, 5], data={"g": ["a", "b"] * 4}, criterion="poisson")
    assert fit.confint()["intercept"][1] == pytest.approx(stats.chi2.ppf(0.95, 1) / 8, rel=1e-3)  # deviance = 2nμ
    assert "rests on a count of 0" in str(fit) and "to 0.48" in str(fit)
    assert "rests on" not in str(lk.fit([0, 1, 2, 3], [0, 2, 5, 5], models.proportional, criterion="poisson"))


def test_a_curve_that_rests_on_zero_claims_no_linear_errors():
    x = np.arange(30.0)
    fit = lk.fit(x, np.random.default_rng(1).poisson(np.maximum(8 - 0.4 * x, 0)), criterion="poisson")
    assert np.isnan(list(fit.stderr.values())).all() and np.isfinite(list(fit.confint().values())).all()
    for found in (fit.band(28), fit.predict(28), fit.inverse(1), fit.derive(lambda slope: 2 * slope)):
        assert np.isfinite(found.value) and np.isnan([found.low, found.high]).all()
        assert "rests on a count of 0" in repr(found)


def test_a_tail_that_only_nears_zero_keeps_its_errors():
    x = np.arange(100.0)
    counts = np.random.default_rng(0).poisson(200 * np.exp(-0.5 * x))
    fit = lk.fit(x, counts, models.exponential, criterion="poisson")
    terms = np.c_[np.ones(100), x]
    assert fit.stderr["b"] == pytest.approx(np.linalg.inv(terms.T * fit(x) @ terms)[1, 1] ** 0.5, rel=1e-3)
