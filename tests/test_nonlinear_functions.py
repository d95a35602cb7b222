"""The user's own functions: however they are written, and whatever the start."""

import copy
import functools
import gc
import math
import pickle
import re
import runpy
import sys
from pathlib import Path

import numpy as np
import pytest
from numpy import exp, pi, sin
from numpy.testing import assert_allclose
from scipy.integrate import odeint, solve_ivp
from scipy.optimize import curve_fit
from scipy.special import expit

import lsqkit as lk
from lsqkit import models

LAB = runpy.run_path(str(Path(__file__).parents[1] / "benchmarks" / "lab_curves.py"))
X = np.arange(25.0)
NOISE = 0.03 * np.random.RandomState(0).randn(25)
DECAY = 3 * exp(-0.2 * X) + NOISE


def values(mapping):
    return np.array(list(mapping.values()))


def test_laboratory_curves_reach_the_optimum():
    cases = [case for seed in (0, 1) for case in LAB["cases"](seed)]
    assert [case[0].__name__ for case in cases if not LAB["reaches_optimum"](*case)] == []


def in_place(x, a, b):
    x *= b
    return a * exp(x)


def fussy(x, a, b):
    if b > 0:
        raise ValueError("b must be negative")
    return a * exp(b * x)


class Decay:
    def __call__(self, x, a, b):
        return a * exp(b * x)


@pytest.mark.parametrize(
    "f",
    [
        lambda x, a, b: a * math.exp(b * x),
        lambda x, a, b: a * exp(b * x) if x > 0 else a,
        lambda x, a, b: a * exp(max(b * x, -700)),
        lambda x, a, b: np.piecewise(x, [x > 0], [lambda x: a * exp(b * x), a]),
        lambda x, a, b: a * expit(b * x) / expit(-b * x),
        lambda x, a, b: np.max(a) * exp(np.sum(b) * x),  # runs on many trials at once, but wrongly
        lambda x, a, b: np.full(len(x), a) * exp(b * x),
        lambda x, a, b=1.0, shape=exp, *, c=0: a * shape(b * x) + c,
        functools.partial(lambda x, a, c, b: a * exp(b * x) + c, c=0),
        lambda x, a, b: a * exp(b * (x - x[0])),
        in_place,
        fussy,
        Decay(),
    ],
)
def test_ways_of_writing_one_curve(f):
    fit, known = lk.fit(X, DECAY, f), lk.fit(X, DECAY, models.exponential)
    assert list(fit.params) == ["a", "b"] and fit.equation is None
    assert_allclose(values(fit.params), values(known.params), 1e-7)
    assert_allclose(values(fit.stderr), values(known.stderr), 1e-5)
    assert_allclose(fit.predict(2.5).high, known.predict(2.5).high, 1e-6)


@pytest.mark.parametrize(
    ("f", "message"),
    [
        (lambda x, *p: p[0] * x, r"\*args"),
        (lambda x: x, "no parameters"),
        (lambda x, a: a * x[1:], r"one real number for each x.*shape \(24,\)"),
        (lambda x, a: None, "returned None"),
        (lambda x, a, b: a * exp(1j * b * x), r"real values.*j\)"),
        (lambda x, a: {}["missing"], "KeyError.*missing"),
        (lambda x, a, b: a * np.log(x) + b, r"At x = 0\.0 it returned -inf\."),
        (lambda x, a, b: a * exp(b * (x - x.mean())), "depends on the other x"),
        (lambda x, a, b: a * exp(b * x / x.max()), "depends on the other x"),
        (lambda x, a: a * np.cumsum(x), "depends on the other x"),
        (lambda x, a: a * x / len(x), "depends on the other x"),
    ],
)
def test_unusable_function_says_what_to_change(f, message):
    with pytest.raises(lk.FitError, match=message):
        lk.fit(X, DECAY, f)


def test_names():
    names = [lk.fit(X, DECAY, f).model.name for f in (fussy, Decay(), lambda x, a, b: a * x + b)]
    assert names == ["fussy", "Decay", "f(x, a, b)"]


@pytest.mark.parametrize(
    ("f", "names"),
    [
        (lambda x, a, b, c: a * c * exp(b * x), "a and c"),
        (lambda x, a, b, c: (a + c) * exp(b * x), "a and c"),
        (lambda x, a, b, c: a * exp(b * x + c), "a and c"),
        (lambda x, a, b, c: a * exp(b * x), "c"),
    ],
)
def test_parameters_that_cannot_be_told_apart_are_named(f, names):
    with pytest.warns(lk.FitWarning, match=f"cannot determine {names}:"):
        fit = lk.fit(X, DECAY, f)
    known = lk.fit(X, DECAY, models.exponential)
    assert " and ".join(name for name, error in fit.stderr.items() if math.isnan(error)) == names
    assert fit.dof == known.dof
    assert_allclose([fit.stderr["b"], fit.band(3).high], [known.stderr["b"], known.band(3).high], 1e-5)


def test_a_term_that_vanishes_leaves_its_shape_open():
    with pytest.warns(lk.FitWarning, match="cannot determine b:"):
        assert_allclose(lk.fit(X, 0 * X + 2, lambda x, a, b, c: a * exp(b * x) + c)(X), 2)


def test_best_value_of_zero_has_the_right_stderr():
    x, y = X - 12, exp(-((X - 12) ** 2) / 18) + NOISE + NOISE[::-1]
    at_zero, moved = (lk.fit(x + c, y, lambda x, a, m, s: a * exp(-(((x - m) / s) ** 2))) for c in (0, 5))
    assert abs(at_zero.params["m"]) < 1e-8 and at_zero.params["s"] > 0
    assert_allclose(values(at_zero.stderr), values(moved.stderr), 1e-6)


@pytest.mark.parametrize("origin", [0, 0.3, 1990])
@pytest.mark.parametrize(
    ("start", "w"), [(None, 0.9), ({"a": 9, "w": 2, "p": -2}, 0.9), ({"w": -1}, -0.9), ({"w": 7}, 0.9 + 2 * pi)]
)
def test_of_equal_waves_the_nearest_to_start_or_else_the_slowest(origin, start, w):
    fit = lk.fit(X + origin, 2 * sin(0.9 * X - 1), lambda x, a, w, p: a * sin(w * x + p), start=start)
    assert_allclose(fit.params["w"], w)
    assert fit.rmse < 1e-9


@pytest.mark.parametrize(("start", "expected"), [({"b": 1}, [1, 0.8, 3, 0.1]), ({"d": 1}, [3, 0.1, 1, 0.8])])
def test_start_chooses_the_order_of_like_terms(start, expected):
    y = exp(-0.8 * X) + 3 * exp(-0.1 * X)
    fit = lk.fit(X, y, lambda x, a, b, c, d: a * exp(-b * x) + c * exp(-d * x), start=start)
    assert_allclose(values(fit.params), expected)


def test_an_intercept_that_must_cancel_raw_years():
    y = 5 * expit(0.5 * (X - 10)) + NOISE
    fit = lk.fit(X + 2000, y, lambda x, a, b, c: a / (1 + exp(b - c * x)))
    assert_allclose(fit.sse, lk.fit(X, y, models.logistic).sse, 1e-9)


@pytest.mark.parametrize("x", [X + 1.7e9, 4000 * X + 1.7e12])
def test_a_formula_that_overflows_on_timestamps_asks_for_a_nearer_origin(x):
    with pytest.raises(lk.FitError, match="nearer origin"):
        lk.fit(x, DECAY, lambda x, a, b: a * exp(b * x))


def test_the_same_answer_every_time_and_in_any_order():
    assert lk.fit(X, DECAY, Decay()).params == lk.fit(X[::-1], DECAY[::-1], Decay()).params


def wave(x, a, b, f):
    return a * sin(2 * pi * f * x) + b * np.cos(2 * pi * f * x)


@pytest.mark.parametrize(("start", "f"), [(None, 1.0011), ({"f": 1}, 1.0011), ({"f": 11}, 10.9989)])
def test_rounded_months_do_not_favour_an_alias(start, f):
    year, co2 = list(lk.dataset("mauna_loa").values())[:2]
    chosen = (year >= 1965) & (year < 1970)
    x = year[chosen] - 1965
    assert_allclose(lk.fit(x, lk.fit(x, co2[chosen]).residuals, wave, start=start).params["f"], f, 0, 1e-4)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(("jitter", "f", "start"), [(1e-4, 0.2, None), (2e-3, 0.2, None), (0.05, 1.2, {"f": 1.2})])
def test_on_jittered_x_the_true_frequency_wins(seed, jitter, f, start):
    x = X + jitter * np.random.RandomState(seed + 1).randn(25)
    assert_allclose(lk.fit(x, wave(x, -1, 2, f) + NOISE, wave, start=start).params["f"], f, 0, 2e-3)


def test_an_alias_that_is_really_better_beats_the_start():
    x = X + 0.05 * np.random.RandomState(1).randn(25)
    assert_allclose(lk.fit(x, wave(x, 1, 2, 0.2) + NOISE, wave, start={"f": 1.2}).params["f"], 0.2, 0, 2e-3)


@pytest.mark.parametrize("seed", range(6))
def test_a_diffraction_pattern_is_not_traded_for_a_lucky_alias(seed):
    x = np.linspace(0, 1, 60)
    y = np.sinc(6 * (x - 0.43)) ** 2 + 0.02 * np.random.RandomState(seed).randn(60)
    assert_allclose(values(lk.fit(x, y, lambda x, a, k, m: a * np.sinc(k * (x - m)) ** 2).params), [1, 6, 0.43], 0.05)


@pytest.mark.parametrize("unit", [1, 300])
@pytest.mark.parametrize(
    ("f", "y"),
    [
        (lambda x, a, b, p, c: a * sin(b * x + p) + c, 2 * sin(0.5 * X + 1) + 3 + NOISE),
        (lambda x, a, b, c: wave(x, a, c, b), 2 * sin(0.5 * X + 1) + NOISE),
        (lambda x, a, b: exp(a - b * x), DECAY),
        (lambda x, a, b, c: a / (1 + exp(c - b * x)), 5 * expit(0.5 * (X - 10)) + NOISE),
    ],
)
def test_formulas_that_must_cancel_raw_timestamps(f, y, unit):
    x = 1.7e9 + unit * X
    near, far = lk.fit(unit * X, y, f), lk.fit(x, y, f)
    assert_allclose([far.params["b"], far.stderr["b"]], [near.params["b"], near.stderr["b"]], 1e-3)
    assert_allclose(far.band(x).high, near.band(unit * X).high, 0, 1e-4)


@pytest.mark.parametrize("seed", range(8))
def test_a_logistic_on_timestamps_is_found_whatever_the_noise(seed):
    random = np.random.RandomState(seed)
    x = 1.7e9 + random.randint(10**7) + X
    y = 5 * expit(0.5 * (X - 10)) + 0.02 * random.randn(len(X))
    assert lk.fit(x, y, lambda x, a, b, c: a / (1 + exp(c - b * x))).params["b"] == pytest.approx(0.5, 0.05)


def test_a_fit_is_the_same_whenever_garbage_is_collected():
    """Finalisers run lines of Python, which must not count as the function's work."""
    x, thresholds = 1.7e9 + X, gc.get_threshold()
    quiet = lk.fit(x, DECAY, lambda x, a, b: exp(a - b * x))
    gc.callbacks.append(lambda *_: None)
    gc.set_threshold(3, 10**6)
    try:
        assert lk.fit(x, DECAY, lambda x, a, b: exp(a - b * x)).params == quiet.params
    finally:
        gc.callbacks.pop()
        gc.set_threshold(*thresholds)


@pytest.mark.parametrize(
    ("f", "x", "true"),
    [
        (lambda x, a, energy: a * exp(-energy / (1.38e-23 * x)), 280 + 3 * X, [1e9, 8e-20]),
        (lambda x, a, mass: a * x**2 * exp(-mass * x**2 / (2 * 1.38e-23 * 300)), 60 * X, [1e-5, 4.7e-26]),
    ],
)
def test_parameters_as_small_as_the_constants_of_physics(f, x, true):
    assert_allclose(values(lk.fit(x, f(x, *true), f).params), true, 1e-6)


@pytest.mark.parametrize(
    ("f", "edge"),
    [
        (lambda x, a, b: np.sqrt(a) * x + b, 0),
        (lambda x, a, b: math.sqrt(a - 2) * x + b, 2),
        (lambda x, a, b: a**2 * x + b, 0),
    ],
)
def test_a_best_fit_on_the_edge_names_the_parameter(f, edge):
    with pytest.raises(lk.FitError, match=f"a nears {edge}, the edge"):
        lk.fit(X, DECAY, f)


@pytest.mark.parametrize("start", [{"w": 0.9}, {"w": 0.9, "p": 0}])
def test_a_phase_is_given_in_its_first_turn(start):
    fit = lk.fit(X, 2 * sin(0.9 * X + 1) + NOISE, lambda x, a, w, p: a * sin(w * x + p), start=start)
    assert_allclose(values(fit.params), [2, 0.9, 1], 0.05)


@pytest.mark.parametrize("seed", range(4))
def test_beats_are_found_though_neither_frequency_is_in_the_spectrum(seed):
    random, x = np.random.RandomState(seed), np.linspace(0.01, 1, 120)
    fast, slow = 2 * pi * random.uniform(6, 9), 2 * pi * random.uniform(0.7, 2)
    y = sin(fast * x) * np.cos(slow * x) + random.normal(0, 0.03, len(x))
    fit = lk.fit(x, y, lambda x, a, w, v: a * sin(w * x) * np.cos(v * x))
    assert_allclose(list(fit.params.values()), [1, fast, slow], 0.02)


# Waves that a sample, or an even grid, would hide


@pytest.mark.parametrize(("n", "f", "noise"), [(60_000, 0.05, 0.05), (120_000, 0.41, 0.05), (20_000, 0.13, 6)])
def test_a_long_record_gives_its_frequency(n, f, noise):
    x = np.arange(float(n))
    y = wave(x, 0.6, 0.8, f) + noise * np.random.RandomState(0).randn(n)
    assert_allclose(lk.fit(x, y, wave).params["f"], f, 1e-4)


@pytest.mark.parametrize("seed", range(3))
def test_uneven_points_give_a_period_shorter_than_their_spacing(seed):
    random = np.random.RandomState(seed)
    x = random.uniform(0, 1000, 100)
    assert_allclose(lk.fit(x, wave(x, 3, 4, 0.27) + random.randn(100), wave).params["f"], 0.27, 1e-3)


def test_a_start_in_the_wrong_valley_does_not_end_the_search():
    x = np.linspace(0, 20, 200)
    y = wave(x, 1, 2, 0.7) + 0.1 * np.random.RandomState(0).randn(200)
    assert_allclose(lk.fit(x, y, wave, start={"a": 0.3, "b": 0.3, "f": 0.62}).params["f"], 0.7, 1e-3)


def test_a_good_start_needs_no_search():
    calls = []

    def decay(x, a, b):
        calls.append(np.size(a))
        return a * exp(b * x)

    x = np.linspace(0, 10, 200)
    y = decay(x, 3, -0.2) + 0.03 * np.random.RandomState(0).randn(200)
    fit = lk.fit(x, y, decay, start={"a": 3.3, "b": -0.22})
    assert sum(calls) < 150
    assert_allclose(values(fit.params), curve_fit(decay, x, y, [3, -0.2])[0], 1e-6)


# Equally good fits


def dose_response(x, bottom, top, middle, hill):
    return bottom + (top - bottom) / (1 + 10 ** ((middle - x) * hill))


def oral_dose(x, volume, ka, ke):
    return 100 / volume * ka / (ka - ke) * (exp(-ke * x) - exp(-ka * x))


def tight_binding(x, rise, Kd, protein):
    total = protein + x + Kd
    return 1 + rise * (total - np.sqrt(total**2 - 4 * protein * x)) / (2 * protein)


def binding_with_offset(x, empty, rise, Kd, protein):
    return empty + tight_binding(x, rise, Kd, protein)


@pytest.mark.parametrize(
    ("f", "true", "other"),
    [
        (dose_response, [1, 8, 12, -0.3], r"bottom = 8\.?\d*, top = [01]\.\d+ and hill = 0\.[23]"),
        (oral_dose, [12, 2.5, 0.08], r"ka = 0\.0[78]\d* and ke = 2\.[45]"),
        (binding_with_offset, [2, 9, 1.5, 10], r"Kd = -(9|10)\.\d+ and protein = -1\.[45]"),
    ],
)
@pytest.mark.parametrize("noise", [0, 0.1])
def test_the_plausible_one_of_two_equal_fits_is_returned_and_the_other_named(f, true, other, noise):
    fit = lk.fit(X, f(X, *true) + noise * NOISE, f)
    assert_allclose(values(fit.params), true, 0.02)
    assert "An equally good fit has" in repr(fit)
    assert not noise or re.search(other, repr(fit))


def test_a_sign_or_a_phase_is_not_another_answer():
    y = 2 * sin(0.9 * X + 1) + NOISE
    for f in (lambda x, a, w, p: a * sin(w * x + p), lambda x, a, w, t: a * sin(w * (x - t))):
        assert "equally" not in repr(lk.fit(X, y, f))


def test_a_refusal_names_the_parameter_that_runs_off():
    with pytest.raises(lk.FitError, match="improving as hill grows without limit"):
        lk.fit(range(7), [9, 9, 9, 6, 0, 0, 0], dose_response, bounds={"hill": (0, None)})


# Differential equations, and other functions that loop


def grown(t, rate, ceiling):
    return ceiling / (1 + (ceiling / 0.1 - 1) * exp(-rate * t))


def by_odeint(t, rate, ceiling):
    return odeint(lambda n, _: rate * n * (1 - n / ceiling), 0.1, t)[:, 0]


def by_odeint_from_zero(t, rate, ceiling):
    return by_odeint(np.append(0, t), rate, ceiling)[1:]


def by_solve_ivp(t, rate, ceiling):
    return solve_ivp(lambda _, n: rate * n * (1 - n / ceiling), (0, t[-1]), [0.1], t_eval=t).y[0]


@pytest.mark.parametrize(("f", "rtol"), [(by_odeint, 1e-5), (by_odeint_from_zero, 1e-5), (by_solve_ivp, 5e-3)])
def test_a_differential_equation_gives_the_fit_of_its_solution(f, rtol):
    t = np.tile(X[:12], 2)[::-1]  # neither sorted nor distinct
    y = grown(t, 0.7, 3) + NOISE[:24]
    fit = lk.fit(t, y, f)
    p, covariance = curve_fit(grown, t, y, [0.7, 3])
    assert_allclose(values(fit.params), p, rtol)
    assert_allclose(values(fit.stderr), np.sqrt(np.diag(covariance)), 10 * rtol)
    assert_allclose(fit([20, 0, 2.5, 2.5]), grown(np.array([20, 0, 2.5, 2.5]), *p), rtol)


def test_a_function_that_counts_from_its_first_x_has_no_value_before_it():
    fit = lk.fit(X + 5, DECAY, lambda x, a, b: a * exp(b * (x - x[0])))
    assert_allclose(fit([4, 15]), [np.nan, lk.fit(X, DECAY, models.exponential)(10)], 1e-6)


def test_a_loop_that_never_ends_for_some_parameters_does_not_hang_the_fit():
    def halvings(x, a, ratio):
        rest, total = 1.0, 0.0
        while rest > 1e-12:  # for ever, if the ratio is 1 or more
            total += rest
            rest *= ratio
        return a + total * x

    tracer = sys.gettrace()
    assert_allclose(values(lk.fit(X, 3 + 2 * X, halvings).params), [3, 0.5])
    assert sys.gettrace() is tracer


def test_a_bare_except_cannot_swallow_the_limit_on_work():
    def halvings(x, a, ratio):
        rest, total = 1.0, 0.0
        for _ in range(3):
            try:
                while rest > 1e-12:
                    try:
                        total += rest
                        rest *= ratio
                    except:  # noqa: E722
                        pass
            except:  # noqa: E722
                pass
        return a + total * x

    tracer = sys.gettrace()
    assert_allclose(values(lk.fit(X, 3 + 2 * X, halvings).params), [3, 0.5])
    assert sys.gettrace() is tracer


@pytest.mark.parametrize("start", [None, {"top": 11, "rate": 1, "middle": 4.4}])
def test_many_points_give_the_optimum_and_its_errors(start):
    def rise(x, top, rate, middle):
        return top * expit(rate * (x - middle))

    def jacobian(x, top, rate, middle):
        share = expit(rate * (x - middle))
        slope = top * share * (1 - share)
        return np.c_[share, slope * (x - middle), -slope * rate]

    random = np.random.RandomState(0)
    x = random.uniform(0, 10, 200_000)
    y = rise(x, 10, 1.2, 4) + 0.2 * random.randn(len(x))
    fit = lk.fit(x, y, rise, start=start)
    p, covariance = curve_fit(rise, x, y, [10, 1.2, 4], jac=jacobian, xtol=1e-15, ftol=1e-15)
    assert_allclose(values(fit.params), p, 1e-8)
    assert_allclose(values(fit.stderr), np.sqrt(np.diag(covariance)), 1e-5)


def test_many_points_do_not_hide_a_parameter_too_many():
    x = np.linspace(0, 24, 60_000)
    y = 3 * exp(-0.2 * x) + 0.03 * np.random.RandomState(0).randn(len(x))
    with pytest.warns(lk.FitWarning, match="cannot determine a and c:"):
        lk.fit(x, y, lambda x, a, b, c: a * exp(b * x + c))


# Variables that move on


def test_a_fit_made_in_a_loop_keeps_its_own_loop_variable():
    def power(x):
        return x**k

    fits = []
    for k in (1, 2, 3):
        fits.append(lk.fit(X, 3 * X**k, lambda x, a: a * power(x)))
    assert_allclose([fit(2) for fit in fits], [6, 12, 24])


def test_a_global_may_change_after_the_fit():
    names = {"k": 1}
    fit = lk.fit(X, 3 * X, eval("lambda x, a: a * x**k", names))
    names["k"] = 2
    assert_allclose([fit(5), copy.deepcopy(fit)(5)], 15)


@pytest.mark.parametrize("model", [fussy, models.exponential])
@pytest.mark.parametrize("bounds", [None, {"b": (-0.1, 0)}])
def test_a_fit_can_be_pickled(model, bounds):
    fit = lk.fit(X, DECAY, model, bounds=bounds)
    assert_allclose(pickle.loads(pickle.dumps(fit))(X), fit(X))


def test_a_changed_dict_is_noticed():
    settings = {"k": 1}
    fit = lk.fit(X, 3 * X, lambda x, a: a * x ** settings["k"])
    settings["k"] = 2
    with pytest.raises(lk.FitError, match="no longer gives the values"):
        fit(5)


# Fixed parameters, bounds and several predictors


@pytest.mark.parametrize("origin", [0, 1990])
@pytest.mark.parametrize("criterion", ["squares", "absolute"])
def test_a_function_is_never_called_outside_its_bounds(origin, criterion):
    seen = []

    def decay(x, a, b, c):
        seen.extend(np.real(b).ravel())
        return a * exp(-b * (x - origin)) + c

    fit = lk.fit(X + origin, DECAY, decay, criterion=criterion, bounds={"b": (0.25, 2)}, fixed={"c": 0.1})
    held = lk.fit(X, DECAY - 0.1, models.basis(a=lambda x: exp(-0.25 * x)), criterion=criterion)
    assert min(seen) >= 0.25 and max(seen) <= 2
    assert fit.params == {"a": pytest.approx(held.params["a"]), "b": 0.25, "c": 0.1}
    assert math.isnan(fit.stderr["b"]) and fit.dof == len(X) - 2


def test_bounds_that_do_not_bind_change_nothing():
    x = np.linspace(0, 10, 150)
    y = LAB["two_peaks"](x, 300, 3, 0.4, 120, 6.5, 0.7, 20) + 4 * np.random.RandomState(0).randn(150)
    positive = dict.fromkeys(["h1", "w1", "h2", "w2", "level"], (0, None))
    assert_allclose(lk.fit(x, y, LAB["two_peaks"], bounds=positive).sse, lk.fit(x, y, LAB["two_peaks"]).sse, 1e-9)


def test_two_predictors_on_different_scales():
    random = np.random.RandomState(0)
    data = {"weeks": random.choice([1, 8, 32, 64], 60), "heat": random.choice([180, 225, 250, 275], 60)}

    def ageing(x, a, b, c):
        return a - b * x["weeks"] * exp(-c * x["heat"])

    data["strength"] = ageing(data, 2.6, 5e-9, -0.058) + 0.1 * random.randn(60)
    fit = lk.fit(["weeks", "heat"], "strength", ageing, data=data)
    known = curve_fit(lambda _, *p: ageing(data, *p), None, data["strength"], [2.6, 5e-9, -0.058], xtol=1e-12)[0]
    assert_allclose(values(fit.params), known, 1e-3)


@pytest.mark.parametrize(("phase", "reported"), [(-0.01, -0.01), (-0.4, -0.4), (0.01, 0.01), (-1, 2 * np.pi - 1)])
def test_a_small_lag_is_not_reported_as_almost_a_turn(phase, reported):
    t = np.linspace(0, 5, 200)
    y = 2.4 * np.sin(6 * t + phase) + np.random.RandomState(0).normal(0, 0.005, len(t))
    fit = lk.fit(t, y, lambda t, size, rate, phase: size * np.sin(rate * t + phase))
    assert fit.params == pytest.approx({"size": 2.4, "rate": 6, "phase": reported}, abs=0.002)
