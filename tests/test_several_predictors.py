"""Multiple regression, groups and `f_test`, against NumPy and the textbook formulas."""

import io
import pickle
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import optimize, stats

import lsqkit as lk
from lsqkit import models

SCHOOLS, HOUSE, ENZYME = map(lk.dataset, ["school_spending", "insulation", "puromycin"])
RANDOM = np.random.default_rng(0)
MADE_UP = {"a": RANDOM.normal(size=30), "b": RANDOM.normal(size=30), "g": np.tile(["w", "u", "v"], 10)}
MADE_UP["y"] = MADE_UP["a"] + (MADE_UP["g"] == "w") + RANDOM.normal(size=30)


def test_groups_and_products_match_their_design_matrix():
    a, b, g, y = MADE_UP.values()
    A = np.column_stack([np.ones(30), a, g == "v", g == "w", a * b, a * (g == "v"), a * (g == "w")])
    c, (sse,) = np.linalg.lstsq(A, y)[:2]
    inverse = np.linalg.inv(A.T @ A)
    fit = lk.fit(["a", "g", "a:b", "a:g"], "y", data=MADE_UP)
    assert list(fit.params) == ["intercept", "a", "g[v]", "g[w]", "a:b", "a:g[v]", "a:g[w]"]
    assert_allclose(list(fit.params.values()), c)
    assert_allclose(fit.covariance, sse / 23 * inverse)
    assert_allclose(fit(MADE_UP), A @ c)
    row = np.array([1, 2, 0, 1, 6, 0, 2])
    reach = stats.t.ppf(0.975, 23) * np.sqrt(sse / 23 * (1 + row @ inverse @ row))
    assert fit.predict({"a": 2, "b": 3, "g": "w", "other": None}).high == pytest.approx(row @ c + reach)


@pytest.mark.parametrize("kind", [dict, lk.Table, pd.DataFrame])
def test_a_table_as_x_means_all_its_columns(kind):
    x = kind({name: SCHOOLS[name] for name in ("spending", "takers")})
    fit = lk.fit(x, SCHOOLS["score"])
    assert fit.params["spending"] == pytest.approx(12.286518491764)  # R's lm
    assert fit(x).shape == (50,) and pickle.loads(pickle.dumps(fit)).params == fit.params


def test_a_column_named_like_a_product_is_that_column():
    data = {**MADE_UP, "a:b": MADE_UP["a"] ** 3}
    assert lk.fit(["a:b"], "y", data=data).params["a:b"] == pytest.approx(np.polyfit(data["a:b"], data["y"], 1)[0])


def test_predictors_far_from_zero_keep_their_digits():
    x = np.column_stack([1950 + np.arange(12), 1e6 + np.arange(12) ** 2])
    y = [3, 1, 4, 1, 5, 9, 2, 6, 5, 3, 5, 8]
    u, v = ([Fraction(int(value)) - Fraction(int(sum(column)), 12) for value in column] for column in x.T)
    uu, uv, vv, uy, vy = (sum(i * j for i, j in zip(*pair)) for pair in [(u, u), (u, v), (v, v), (u, y), (v, y)])
    fit = lk.fit({"u": x[:, 0], "v": x[:, 1]}, y)
    assert fit.params["u"] == pytest.approx(float((vv * uy - uv * vy) / (uu * vv - uv**2)), rel=1e-14)
    assert fit.stderr["u"] / fit.residual_sd == pytest.approx(float(vv / (uu * vv - uv**2)) ** 0.5, rel=1e-13)


def test_a_gap_in_a_group_leaves_out_the_row_and_any_level_that_goes_with_it():
    frame = pd.DataFrame(MADE_UP).astype({"g": object})
    frame.loc[0, "g"], frame.loc[1, ["g", "a"]] = None, ["alone", np.nan]
    with pytest.warns(lk.FitWarning, match="points 1 and 2"):
        fit = lk.fit(["a", "g"], "y", data=frame)
    assert fit.params == pytest.approx(lk.fit(["a", "g"], "y", data=frame[2:]).params)


def test_categories_and_dates_as_predictors():
    frame = pd.DataFrame({"n": pd.Categorical([4, 6] * 5), "day": pd.date_range("2025-01-01", periods=10)})
    fit = lk.fit(frame, 2 * np.arange(10) + 5 * (frame["n"] == 6))
    assert fit.params == pytest.approx({"intercept": 0, "n[6]": 5, "day": 2}, abs=1e-12)
    assert fit({"n": 6, "day": "2025-01-21"}) == pytest.approx(45)


def test_extrapolation_goes_by_leverage():
    a = np.linspace(0, 1, 30)
    fit = lk.fit({"a": a, "b": a + MADE_UP["b"] / 50}, MADE_UP["y"])
    assert "extrapolates" in repr(fit.predict({"a": 0.1, "b": 0.9}))
    assert "extrapolates" not in repr(fit.predict({"a": 0.5, "b": 0.5}))


@pytest.mark.parametrize(
    ("terms", "options", "message"),
    [
        (["a", "c"], {}, "no column 'c'"),
        (["a", "a:c"], {}, "no column 'c'"),
        (["a", "y"], {}, "its own predictors"),
        (["a", "a"], {}, "twice"),
        (["a", "name"], {}, "name is text with a different level in every row"),
        (["a", "same"], {}, "same level in every row"),
        (["a", "b", "sum", "g"], {}, "determine a, b and sum: .*collinear"),
        (["celsius", "b", "kelvin"], {}, "determine celsius and kelvin"),
        (["a", "level"], {}, "determine (intercept and )?level:"),
        (["a", "many", "a:many"], {}, "at least 40 points"),
        (["a", "b"], {"model": models.exponential}, "exponential cannot be combined with several predictors"),
        (["a", "b"], {"sigma": 1, "sigma_x": 1}, "sigma_x cannot be combined with several predictors"),
        (["a", "typo"], {}, r"'6.4o' \(point 30\)"),
    ],
)
def test_bad_terms_are_named(terms, options, message):
    a, b = MADE_UP["a"], MADE_UP["b"]
    more = {"name": [f"n{i}" for i in range(30)], "same": ["s"] * 30, "sum": a + b, "level": [0.1] * 30}
    more |= {"celsius": a, "kelvin": a + 273.15, "many": [f"m{i % 20}" for i in range(30)], "typo": [*a[1:], "6.4o"]}
    with pytest.raises(lk.FitError, match=message):
        lk.fit(terms, "y", data=MADE_UP | more, **options)


def test_bad_calls_are_named():
    fit = lk.fit(["a", "g"], "y", data=MADE_UP)
    for x, message in [({"a": 1, "g": "z"}, "no level 'z'"), ({"a": 1}, "no column 'g'"), (3, "dict or a table")]:
        with pytest.raises(lk.FitError, match=message):
            fit(x)
    with pytest.raises(lk.FitError, match="several predictors"):
        fit.inverse(1)


def test_compare_and_bootstrap_match_plain_loops():
    frame = pd.DataFrame(MADE_UP)
    choices = [["a"], ["a", "g", "a:g"]]
    table = lk.compare(["a", "g"], "y", choices, data=frame, at={"a": 0, "g": "u"})
    for terms, score in zip(choices, table["loo_rmse"]):
        misses = [frame.y[i] - lk.fit(terms, "y", data=frame.drop(i))(frame.loc[[i]])[0] for i in range(30)]
        assert score == pytest.approx(np.sqrt(np.mean(np.square(misses))))
    assert table["rmse"][2] == pytest.approx(frame.y.std(ddof=0)) and "backtest_rmse" not in table
    assert table["forecast"][2] == pytest.approx(frame.y.mean())
    table.plot().savefig(io.BytesIO())
    fit = table.fits[1]
    assert fit.bootstrap(400)["a"].std() == pytest.approx(fit.stderr["a"], rel=0.5)


def test_the_plot_has_residuals_against_each_predictor():
    fit = lk.fit(["walls", "temperature", "walls:temperature"], "gas", data=HOUSE)
    top, walls, temperature = fit.plot().axes
    assert_allclose(top.lines[0].get_xydata(), np.c_[fit(HOUSE), HOUSE["gas"]])
    assert [label.get_text() for label in walls.get_xticklabels()] == ["bare", "insulated"]
    assert_allclose(temperature.lines[1].get_xydata(), np.c_[HOUSE["temperature"], fit.residuals])


def test_groups_can_share_a_parameter():
    amount, rate, state = ENZYME.values()
    treated = state == "treated"

    def shared(x, first, second, half):
        return np.where(x["state"] == "treated", first, second) * x["amount"] / (half + x["amount"])

    fit = lk.fit({"amount": amount, "state": state}, rate, shared)
    peer = optimize.curve_fit(lambda x, u, v, k: np.where(treated, u, v) * x / (k + x), amount, rate, [200, 160, 0.05])
    assert_allclose(list(fit.params.values()), peer[0], rtol=1e-5)
    assert_allclose(fit.covariance, peer[1], rtol=1e-3)
    assert lk.f_test(lk.fit(amount, rate, models.saturation), fit).p_value < 1e-4


def test_f_test_is_the_square_of_t_for_one_more_term():
    smaller = lk.fit("spending", "score", data=SCHOOLS)
    larger = lk.fit(["spending", "takers"], "score", data=pd.DataFrame(SCHOOLS)[::-1])
    t = larger.params["takers"] / larger.stderr["takers"]
    test = lk.f_test(smaller, larger)
    assert (test.statistic, test.p_value) == pytest.approx((t**2, 2 * stats.t.sf(abs(t), 47)), rel=1e-9, abs=0)
    assert "1 and 47 degrees" in repr(test)


def test_f_test_refuses_what_it_cannot_judge():
    one, two = (lk.fit(terms, "score", data=SCHOOLS) for terms in (["spending"], ["spending", "takers"]))
    for smaller, larger, message in [
        (two, one, "smaller fit first"),
        (lk.fit(["salary"], "score", data=SCHOOLS), two, "not nested"),
        (lk.fit(["spending"], "score", data=SCHOOLS[SCHOOLS["takers"] > 5]), two, "different points"),
        (lk.fit(["spending"], "score", data=SCHOOLS, sigma=3), two, "same error bars"),
        (lk.fit(["spending"], "score", data=SCHOOLS, criterion="absolute"), two, "squares"),
    ]:
        with pytest.raises(lk.FitError, match=message):
            lk.f_test(smaller, larger)


def test_a_categorical_keeps_its_own_order_and_its_numbers():
    frame = pd.DataFrame({"dose": pd.Categorical([20, 5, 10] * 3 + [None]), "x": np.arange(10.0) ** 2})
    with pytest.warns(lk.FitWarning, match="point 10"):
        fit = lk.fit(frame, [7, 1, 3] * 3 + [0])
    assert list(fit.params) == ["intercept", "dose[10]", "dose[20]", "x"]
    assert_allclose(list(fit.params.values()), [1, 2, 6, 0], atol=1e-12)
    assert_allclose([fit(frame.iloc[0]), fit({"dose": 5, "x": 0}), fit({"dose": 10.0, "x": 0})], [7, 1, 3])


@pytest.mark.parametrize("model", [models.line, lambda x, a, b: np.where(x["g"] == "u", a, b)])
def test_a_missing_level_is_not_taken_for_another(model):
    with pytest.raises(lk.FitError, match="g has a missing value"):
        lk.fit(["g"], "y", model, data=MADE_UP).predict({"g": ["u", None]})


def test_f_test_looks_at_fixed_values():
    x, y = MADE_UP["a"], MADE_UP["y"]
    larger = lk.fit(x, y, models.proportional)
    with pytest.raises(lk.FitError, match="not nested"):
        lk.f_test(lk.fit(x, y, fixed={"slope": 1, "intercept": 9}), larger)
    for slope in (0, 2):
        t = (larger.params["k"] - slope) / larger.stderr["k"]
        assert lk.f_test(lk.fit(x, y, fixed={"slope": slope, "intercept": 0}), larger).statistic == pytest.approx(t**2)


@pytest.mark.parametrize("options", [{}, {"weights": np.arange(1, 31)}, {"sigma": 1, "sigma_x": 0.2}])
@pytest.mark.parametrize("noise", [1, 1e-6])
def test_f_test_tells_a_nested_model_from_one_that_only_fits_worse(options, noise):
    x = np.linspace(1, 5, 30)
    y = x**2 + noise * np.random.default_rng(0).normal(size=30)
    larger = lk.fit(x, y, models.polynomial(2), **options)
    line = lk.fit(x, y, **options)
    assert lk.f_test(line, larger).statistic == pytest.approx(27 * (line.objective / larger.objective - 1))
    with pytest.raises(lk.FitError, match="not nested"):
        lk.f_test(lk.fit(x, y, models.basis(a=np.sqrt, b=1), **options), larger)


def test_a_masked_group_is_left_out():
    groups = np.ma.array(list("ababab"), mask=[0, 0, 0, 0, 0, 1])
    with pytest.warns(lk.FitWarning, match="point 6"):
        fit = lk.fit(["g"], "y", data={"g": groups, "y": [1, 3, 2, 4, 3, 99]})
    assert fit.params == pytest.approx({"intercept": 2, "g[b]": 1.5})
