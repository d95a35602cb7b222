"""`fixed` and `bounds`, profile intervals, derived quantities, and every combination of options."""

import io
import itertools
import re
import warnings

import numpy as np
import pandas as pd
import pytest
from interval_coverage import cases, coverage
from numpy.testing import assert_allclose
from scipy import optimize, stats

import lsqkit as lk
from lsqkit import models

DIET, CENSUS = lk.dataset("weight_loss"), lk.dataset("us_population")
X = np.linspace(1, 6, 24)
Y = 3 * np.exp(0.4 * X) + np.random.default_rng(0).normal(0, 0.4, 24)


def halving(day, floor, excess, half):
    return floor + excess * 2 ** (-day / half)


def test_a_fixed_coefficient_uses_no_degree_of_freedom():
    fit, peer = lk.fit(X, Y, fixed={"intercept": 2}), lk.fit(X, Y - 2, models.proportional)
    assert fit.params == {"slope": pytest.approx(X @ (Y - 2) / (X @ X)), "intercept": 2} and fit.dof == 23
    assert fit.confint() == {"slope": pytest.approx(peer.confint()["k"]), "intercept": (2, 2)}
    assert "2 (fixed)" in repr(fit) and set(fit.bootstrap(5)["intercept"]) == {2}


@pytest.mark.parametrize("seed", range(20))
def test_bounded_coefficients_agree_with_scipy(seed):
    random = np.random.default_rng(seed)
    A = random.normal(size=(15, 4)) + random.normal(size=(15, 1))
    y, data = A @ random.normal(size=4) + random.normal(size=15), dict(zip("abcd", A.T))
    fit = lk.fit(data, y, bounds={"a": (0, None), "b": (None, 0), "c": (-0.3, 0.3)})
    limits = [-np.inf, 0, -np.inf, -0.3, -np.inf], [np.inf, np.inf, 0, 0.3, np.inf]
    peer = optimize.lsq_linear(np.c_[np.ones(15), A], y, limits, "bvls")
    assert_allclose(list(fit.params.values()), peer.x, atol=1e-10)
    assert list(np.isnan(list(fit.stderr.values()))) == list(peer.active_mask != 0)


@pytest.mark.parametrize("option", [{"fixed": {"b": 0.3}}, {"bounds": {"b": (None, 0.3)}}])
def test_built_in_curves_take_constraints(option):
    shape = np.exp(0.3 * X)
    direct = lk.fit(X, Y, models.exponential, **option)
    assert direct.params == {"a": pytest.approx(shape @ Y / (shape @ shape)), "b": 0.3}
    assert_allclose(eval(direct.equation, {"x": X, "np": np}), direct(X))
    logs = lk.fit(X, Y, models.linearized(models.exponential), **option)
    assert logs.params == {"a": pytest.approx(np.exp(np.log(Y / shape).mean())), "b": 0.3}
    assert all(re.search(r"0.3 \((fixed|on its bound)\)", repr(fit)) for fit in (direct, logs))


def test_a_function_is_never_called_outside_its_bounds():
    seen = set()

    def watched(day, floor, excess, half):
        seen.update(np.ravel(floor).tolist())
        return halving(day, floor, excess, half)

    fit = lk.fit("day", "weight", watched, data=DIET, bounds={"floor": (80, 84)})
    assert fit.confint()["floor"] == (80, 84) and fit.bootstrap(10)["floor"].min() >= 80
    assert min(seen) >= 80 and max(seen) <= 84


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"fixed": {"slop": 1}}, "slope and intercept"),
        ({"fixed": {"slope": np.nan}}, "finite number"),
        ({"bounds": {"slope": 3}}, r"pair \(low, high\)"),
        ({"bounds": {"slope": (2, 1)}}, "low < high"),
        ({"bounds": {"slope": (0, 1)}, "fixed": {"slope": 2}}, "slope is fixed at 2, which its bounds"),
        ({"fixed": {"a": 1}, "model": models.spline}, "parameters are: none"),
        ({"fixed": {"a": -1}, "model": models.linearized(models.power)}, "positive a"),
    ],
)
def test_bad_constraints_are_named(options, message):
    with pytest.raises(lk.FitError, match=message):
        lk.fit(X, Y, **options)


def test_profile_intervals_agree_with_r():
    fit = lk.fit("day", "demand", lambda x, A, k: A * (1 - np.exp(-k * x)), data=lk.dataset("oxygen_demand"))
    assert_allclose(list(fit.confint().values()), [[14.05, 38.46], [0.1315, 1.808]], rtol=2e-3)
    early = lk.fit("year", "population", models.logistic, data=CENSUS[CENSUS["year"] <= 1880])
    assert_allclose(early.confint()["K"], [117, 429], atol=0.5)


def test_a_profile_may_pass_through_zero_or_never_end():
    assert_allclose(
        lk.fit("day", "weight", halving, data=DIET[DIET["day"] <= 60]).confint()["floor"], [-494, 129], atol=1
    )
    fit = lk.fit([1, 2, 3, 4, 5, 6], [1.1, 1.8, 3.1, 3.7, 4.9, 5.4], lambda x, top, half: top * x / (half + x))
    assert fit.confint()["top"][1] == np.inf and "to ∞" in repr(fit)


@pytest.mark.parametrize("model", [models.exponential, lambda x, a, b: a * np.exp(b * x)], ids=["built in", "own"])
def test_a_profile_may_span_many_powers_of_ten(model):
    years = np.linspace(1980, 2020, 8)
    y = np.exp(0.04 * (years - 2000)) + np.random.default_rng(0).normal(0, 0.15, 8)
    fit = lk.fit(years, y, model)
    for log_a in np.log(fit.confint()["a"]):
        held = optimize.minimize_scalar(
            lambda c, a=log_a: np.sum((y - np.exp(a + (c - a) * years / 2000)) ** 2), (-1, 1)
        )
        assert (held.fun / fit.sse - 1) * 6 == pytest.approx(stats.f.ppf(0.95, 1, 6), rel=2e-3)


@pytest.mark.parametrize("name", ["years, 8 points", "kind: weights", "kind: mean_of_readings"])
def test_intervals_cover(name):
    assert_allclose(list(coverage(dict(cases())[name], 200).values()), 0.95, atol=0.04)


def test_a_derived_quantity_carries_the_covariance():
    fit = lk.fit(X, Y)
    level, band = fit.derive(lambda slope, intercept: 4 * slope + intercept, 0.9), fit.band(4, 0.9)
    assert (level.value, level.low, level.high) == pytest.approx((band.value, band.low, band.high))
    ratio = fit.derive(lambda **p: np.log(p["slope"]))
    assert ratio.stderr == pytest.approx(fit.stderr["slope"] / fit.params["slope"]) and " ± " in repr(ratio)
    for function, message in [
        (lambda k: k, "argument: 'k'.*slope, intercept"),
        (lambda slope: "a", "one real"),
        (3, "a function"),
    ]:
        with pytest.raises(lk.FitError, match=message):
            fit.derive(function)


def test_a_table_of_parameters_goes_into_pandas_whole():
    fit = lk.fit(X, Y)
    rows = pd.DataFrame(fit.table()).set_index("parameter")
    assert list(rows.loc["slope"]) == [fit.params["slope"], fit.stderr["slope"], *fit.confint()["slope"]]


def test_a_mean_of_readings_narrows_the_inverse():
    fit = lk.fit(X, Y, sigma=2)
    mean, precise = fit.inverse(15, readings=4), fit.inverse(15, sigma=1)
    assert (mean.low, mean.high) == pytest.approx((precise.low, precise.high))


MODELS = {
    "line": ("x", models.line, "slope"),
    "basis": ("x", models.basis(a=np.square, b=1), "a"),
    "built in": ("x", models.exponential, "b"),
    "linearized": ("x", models.linearized(models.exponential), "b"),
    "rung": ("x", models.rung(y=0.5), "slope"),
    "spline": ("x", models.smoothing_spline(), "a"),
    "function": ("x", lambda x, a, b: a * np.exp(b * x), "b"),
    "regression": (["x", "g"], models.line, "x"),
    "columns": (["x", "g"], lambda x, a, b, c: a * np.exp(b * x["x"]) + c * (x["g"] == "v"), "b"),
}
NOISES = [{}, {"sigma": "s"}, {"weights": "s"}, {"sigma": "s", "sigma_x": 0.05}, {"sigma": 1, "weights": 1}]


@pytest.mark.parametrize("kind", MODELS)
def test_every_combination_works_or_is_refused_by_name(kind):
    x, model, name = MODELS[kind]
    random = np.random.default_rng(0)
    data = {"x": X, "g": np.tile(["u", "v"], 12), "y": random.poisson(8 * np.exp(0.4 * X)), "s": 1 + X}
    constraints = [{}, {"fixed": {name: 0.35}}, {"bounds": {name: (0, 0.35)}}, {"bounds": {name: (-99, 99)}}]
    for criterion, noise, constraint in itertools.product(
        ["squares", "absolute", "minimax", "poisson"], NOISES, constraints
    ):
        try:
            with warnings.catch_warnings(action="ignore", category=lk.FitWarning):
                fit = lk.fit(x, "y", model, data=data, criterion=criterion, **noise, **constraint)
        except lk.FitError as error:
            assert re.search("cannot be combined|parameters are: none|Leave out criterion", str(error))
            assert any(option in str(error) for option in [*noise, *constraint, criterion])
            continue
        where = data if kind in ("regression", "columns") else X
        assert_allclose(fit(where) + fit.residuals, data["y"])
        assert np.isfinite(fit.objective) and "nan" not in repr(fit)
        if "fixed" in constraint or constraint.get("bounds") == {name: (0, 0.35)}:
            assert fit.params[name] == 0.35 or "bounds" in constraint and 0 < fit.params[name] < 0.35
        if criterion in ("squares", "poisson") and fit.params:
            assert all(
                not low > fit.params[key] and not high < fit.params[key] for key, (low, high) in fit.confint().items()
            )
            new, band = fit.predict(where, sigma=1 if noise else None), fit.band(where)
            assert (new.low <= band.low).all() and (band.high <= new.high).all()
            assert np.isfinite(list(fit.bootstrap(2).values())).all()
    fit.plot().savefig(io.BytesIO())


@pytest.mark.parametrize("low", [0, 1])
def test_a_quantity_derived_from_a_parameter_on_its_bound_has_no_error(low):
    fit = lk.fit([1, 2, 3, 4], [-1, 1.2, 2.9, 5], bounds={"intercept": (low, None)})
    assert np.isnan(fit.derive(lambda slope, intercept: slope + intercept).stderr)
    assert fit.derive(lambda slope: 2 * slope).stderr == pytest.approx(2 * fit.stderr["slope"])


@pytest.mark.parametrize("origin, degree", [(2000, 2), (2000, 3), (1.7e9, 1)])
def test_a_derived_quantity_does_not_depend_on_the_origin_of_x(origin, degree):
    x = np.arange(12.0)
    y = 2 * x + 1 + np.random.RandomState(1).normal(0, 0.5, 12)
    c, covariance = np.polyfit(x - 5, y, degree, cov=True)
    fit = lk.fit(x + origin, y, models.polynomial(degree))
    derived = fit.derive(lambda **a: 1 / np.polyval(list(a.values())[::-1], origin + 5))
    assert derived.stderr == pytest.approx(covariance[-1, -1] ** 0.5 / c[-1] ** 2, rel=1e-3)


def test_a_table_of_parameters_shows_each_interval():
    fit = lk.fit([-2, -1, 0, 1, 2], 3369.95 + 0.0010949 * np.arange(-2, 3), sigma=[1e-5, 1e-5, 1, 1e-5, 1e-5])
    slope, intercept = (line.split() for line in repr(fit.table()).splitlines()[1:])
    assert slope == ["slope", "0.0010949", "0.0000032", "0.0010887", "0.0011011"]
    assert intercept == ["intercept", "3369.9500000", "0.0000050", "3369.9499902", "3369.9500098"]


def test_bounds_that_do_not_bind_cost_a_polynomial_nothing():
    seconds = 1.7e9 + X
    free = lk.fit(seconds, Y, models.polynomial(2))
    assert lk.fit(seconds, Y, models.polynomial(2), bounds={"a2": (-100, 100)}).params == free.params


def test_a_held_polynomial_whose_powers_overflow_is_refused():
    with pytest.raises(lk.FitError, match="too large or too small"):
        lk.fit(np.arange(1, 7) * 1e100, [1, 3, 2, 5, 4, 6], models.polynomial(4), fixed={"a0": 0})
