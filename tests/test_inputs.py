"""Whatever form the data take, they give the right fit or an error that names the cause."""

import datetime
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest

import lsqkit as lk
from lsqkit import models

X, Y = [1, 2, 3, 4, 5], [2.0, 4.5, 5.5, 8.5, 9.5]
PLAIN = lk.fit(X, Y).params


@pytest.mark.parametrize(
    "x",
    [
        *(range(1, 6), iter(X), tuple(X), dict.fromkeys(X).keys(), [Decimal(v) for v in X], [str(v) for v in X]),
        *(np.array(X, kind) for kind in ("uint8", "float32", object)),
        *(np.reshape(X, shape) for shape in [(5, 1), (1, 5)]),
        *(pd.Series(X), pd.Series(X, dtype="Int64"), pd.DataFrame({"a": X})),
    ],
)
def test_any_container(x):
    assert lk.fit(x, Y).params == PLAIN


@pytest.mark.parametrize("kind", [dict, lk.Table, pd.DataFrame])
def test_columns_by_name_whatever_their_case(kind):
    data = kind({" Time ": X, "height": Y, "err": [0.5] * 5})
    fit = lk.fit("time", "HEIGHT", sigma="err", data=data)
    assert fit.params == PLAIN and "height against" in repr(fit)
    with pytest.raises(lk.FitError, match="' Time ', 'height' and 'err'"):
        lk.fit("tim", "height", data=data)


@pytest.mark.parametrize(
    "y",
    [
        [*Y, np.nan],
        [*Y, None],
        np.ma.array([*Y, np.inf], mask=[0] * 5 + [1]),
        np.ma.array([*Y, 7], mask=[0] * 5 + [1]).reshape(6, 1),
        pd.Series([*Y, pd.NA], dtype="Float64"),
    ],
)
def test_a_missing_value_is_left_out_and_named(y):
    with pytest.warns(lk.FitWarning, match="point 6") as caught:
        fit = lk.fit([*X, 6], y)
    assert fit.params == PLAIN and "point 6" in repr(fit)
    assert caught[0].filename == __file__


def test_points_keep_their_numbers_after_a_gap():
    with pytest.warns(lk.FitWarning), pytest.raises(lk.FitError, match=r"log of y = 0 \(point 4\)"):
        lk.fit(X, [None, 3, 2, 0, 1], models.linearized(models.exponential))


@pytest.mark.parametrize(
    ("arguments", "options", "message"),
    [
        ((X, Y[:4]), {}, "5 values but y has 4"),
        ((X, [1, 2, "6.4o", 4, 5]), {}, r"'6.4o' \(point 3\)"),
        ((X, [1, 2, np.inf, 4, 5]), {}, r"inf \(point 3\) is infinite"),
        ((X, [1, 2, 1e200, 4, 5]), {}, "too large"),
        ((X, np.array(Y) * 1e-200), {}, "too small"),
        ((X, np.array(Y) * 1j), {}, "real numbers"),
        ((np.ones((5, 2)), Y), {}, "lsqkit.solve"),
        (([[1, 2], [3]], Y), {}, "different lengths"),
        (([], []), {}, "no points"),
        (([1, 2], [None, None]), {}, "no points"),
        (([3] * 5, Y), {}, "2 distinct values of x, and the data have 1"),
        (([1, 2] * 50, [1] * 100, models.polynomial(2)), {}, "3 distinct values of x, and the data have 2"),
        (("x", "y"), {}, "data="),
        (("x", "y"), {"data": "lab.csv"}, "lsqkit.read"),
        ((pd.Series(X), pd.Series(Y)[::-1]), {}, "indexes"),
        ((X, Y), {"sigma": [1, 1, 0, 1, 1]}, r"sigma = 0 \(point 3\)"),
        ((X, Y), {"sigma": -1}, "positive"),
        ((X, Y), {"sigma": [1, 1]}, "sigma has 2"),
        ((X, Y), {"criterion": "l2"}, "'absolute', 'minimax' and 'poisson'"),
        ((X, Y), {"start": {"slop": 1}}, "slope and intercept"),
        ((X, Y, models.polynomial), {}, "must be called"),
        ((X, Y, "line"), {}, "not a model"),
        (([0, *X[1:]], Y, models.basis(k=np.log)), {}, r"term k at x = 0 \(point 1\)"),
        ((X, Y, models.basis(k=lambda x: 1 if x > 2 else 0)), {}, "np.where"),
    ],
)
def test_bad_input_is_named(arguments, options, message):
    with pytest.raises(lk.FitError, match=message):
        lk.fit(*arguments, **options)


@pytest.mark.parametrize("degree", [-1, 2.5, 31, "2"])
def test_bad_degree(degree):
    with pytest.raises(lk.FitError, match="from 0 to 30"):
        models.polynomial(degree)


def test_distinct_x_are_found_wherever_they_are():
    assert lk.fit([0] * 99 + [1], [0] * 99 + [2]).params["slope"] == 2


DAYS = np.datetime64("2024-02-27") + np.arange(5).astype("m8[D]")


@pytest.mark.parametrize(
    "x", [DAYS, DAYS.tolist(), DAYS.astype("M8[ns]"), pd.Series(DAYS), pd.to_datetime(DAYS).tz_localize("UTC")]
)
def test_dates_count_days_from_the_earliest(x):
    fit = lk.fit(x, [1, 3, 5, 7, 9.001])
    assert "days since 2024-02-27" in repr(fit)
    assert fit("2024-03-01") == fit(datetime.date(2024, 3, 1)) == pytest.approx(7, abs=0.01)
    assert fit.inverse(6).value.astype("M8[D]") == np.datetime64("2024-02-29")
    with pytest.raises(lk.FitError, match="dates"):
        fit(3)


def test_durations_count_seconds():
    fit = lk.fit(np.array(X, "m8[m]"), Y)
    assert fit.params["slope"] == pytest.approx(PLAIN["slope"] / 60) and "x (s)" in repr(fit)
    assert fit(datetime.timedelta(minutes=3)) == pytest.approx(6)


def test_nothing_can_change_a_fit():
    x, y = np.array(X, float), np.array(Y)
    fit = lk.fit(x, y)
    y[:] = 0
    assert fit.residuals == pytest.approx(lk.fit(X, Y).residuals)
    for change in ("fit.params['slope'] = 0", "fit.criterion = ''", "fit.residuals[0] = 0"):
        with pytest.raises((TypeError, AttributeError, ValueError)):
            exec(change)


@pytest.mark.parametrize(
    ("x_unit", "y_unit", "model", "sigma", "message"),
    [
        (1, 1, models.basis(a=lambda x: x - x.mean(), b=1), None, "depends on the other values"),
        (1, 1, models.basis(a=lambda x: x / x.max(), b=1), None, "depends on the other values"),
        (1, 1, models.rung(x=-1), None, "pole"),
        (1, 1, models.linearized(models.arrhenius), None, "pole"),
        (1, 1, models.line, np.nan, "sigma = nan"),
        (1, 1e100, models.line, 1e-130, "error bars are too small"),
        (1, 1e-130, models.rung(y=3), None, "y³ is too large or too small"),
        (1e100, 1, models.polynomial(4), None, "too small for a float"),
        (1e-130, 1e-130, models.polynomial(3), None, "too small for a float"),
    ],
)
def test_what_would_give_a_wrong_curve_is_refused(x_unit, y_unit, model, sigma, message):
    x, y = np.array([-2, -1, 1, 2, 3, 5]), np.array([1, 3, 2, 5, 4, 7])
    with pytest.raises(lk.FitError, match=message):
        lk.fit(x * x_unit, y * y_unit, model, sigma=sigma)


@pytest.mark.parametrize("kind", [pd.Series, pd.DatetimeIndex, list])
def test_times_are_read_and_given_in_the_zone_of_the_data(kind):
    hours = pd.date_range("2025-03-08 12:00", periods=48, freq="h", tz="America/New_York")  # the clocks go forward
    fit = lk.fit(kind(hours), np.arange(48.0))
    noons = ["2025-03-09 12:00", "2025-03-09T16:00Z", np.datetime64("2025-03-09T12:00"), hours[23]]
    assert [fit(noon) for noon in noons] == pytest.approx([23] * 4)
    assert fit(hours) == pytest.approx(np.arange(48), abs=1e-9)
    assert fit.inverse(23).value == np.datetime64("2025-03-09T12:00") and "America/New_York" in repr(fit.inverse(23))


@pytest.mark.parametrize("kind", [np.array, pd.Series, lambda times: list(pd.DatetimeIndex(times))])
def test_nanoseconds_are_kept(kind):
    times = np.datetime64("2025-01-01", "ns") + np.arange(50) * np.timedelta64(130, "ns")
    fit = lk.fit(kind(times), np.arange(50.0))
    assert fit.params["slope"] == pytest.approx(86400e9 / 130) and fit.inverse(7).value == times[7]


def test_months_are_refused_as_durations():
    with pytest.raises(lk.FitError, match="vary in length"):
        lk.fit(np.array(X, "m8[M]"), Y)


def test_quantities_are_converted():
    units = pytest.importorskip("pint").UnitRegistry()
    fit = lk.fit(X * units.s, Y * units.m, sigma=500 * units.mm)
    assert fit.stderr == pytest.approx(lk.fit(X, Y, sigma=0.5).stderr) and "y (m) against x (s)" in repr(fit)
    assert fit(3000 * units.ms) == fit(3) and fit.inverse(600 * units.cm).value == pytest.approx(3)
    warm = lk.fit(X, units.Quantity(Y, "degC"), sigma=0.5 * units.K)
    assert warm.stderr == pytest.approx(fit.stderr)
    with pytest.raises(lk.FitError, match="sigma is in s"):
        lk.fit(X, Y * units.m, sigma=1 * units.s)


@pytest.mark.parametrize("unit", ["mm", "%"])
def test_error_bars_in_another_unit_are_refused(unit):
    with pytest.raises(lk.FitError, match=f"sigma is in {unit}"):
        lk.fit("x", "length", sigma="error", data={"x": X, "length (m)": Y, f"error ({unit})": X})


def test_a_polars_categorical():
    pl = pytest.importorskip("polars")
    frame = pl.DataFrame({"g": pl.Series(["b", "a"] * 2, dtype=pl.Categorical), "y": [3, 1, 5, 1]})
    assert lk.fit(["g"], "y", data=frame).params == pytest.approx({"intercept": 1, "g[b]": 3})


def test_a_polars_table():
    frame = pytest.importorskip("polars").DataFrame({"x": X, "y": Y, "g": list("uvuvu")})
    assert lk.fit("x", "y", data=frame).params == PLAIN
    assert lk.fit(frame.drop("y"), frame["y"]).params == lk.fit(["x", "g"], "y", data=frame.to_dict()).params


def test_solve_refuses_rows_that_may_not_match():
    with pytest.raises(lk.FitError, match="indexes"):
        lk.solve(pd.DataFrame({"a": X, "b": 1.0}), pd.Series(Y)[::-1])


def test_a_basis_keeps_the_loop_variable_that_it_was_made_with():
    fits = [lk.fit(X, Y, models.basis(a=lambda x: x**k, b=1)) for k in (1, 2, 3)]  # noqa: B023
    assert fits[0](3) == pytest.approx(6)


@pytest.mark.parametrize("origin", [0, 24000])
def test_terms_that_differ_only_by_rounding_are_refused(origin):
    month, y = origin + np.arange(48.0), np.random.default_rng(0).normal(size=48)
    with pytest.raises(lk.FitError, match="determine sixth:"):
        lk.fit(month, y, models.basis(level=1, sixth=lambda x: np.sin(np.pi * x)))
    aliases = models.basis(c=1, fifth=lambda x: np.sin(5 * np.pi * x / 6), seventh=lambda x: np.sin(7 * np.pi * x / 6))
    with pytest.raises(lk.FitError, match="determine fifth and seventh:"):
        lk.fit(month, y, aliases)
    steps = lk.fit(month, y, models.basis(level=1, january=lambda x: x % 12 == 0))
    assert steps(origin) == pytest.approx(y[::12].mean())


def test_an_array_of_zoned_times_keeps_its_zone():
    times = pd.Series(pd.date_range("2025-03-01", periods=3, tz="America/New_York")).to_numpy()
    fit = lk.fit(times, [0, 24, 48])
    assert fit("2025-03-01 12:00") == pytest.approx(12)
    with pytest.raises(lk.FitError, match="not a date"):
        fit("3/1/2025")


def test_a_column_may_be_named_by_its_number():
    assert lk.fit("time", 1, data={"time": X, "1": Y, "2": X}).params == PLAIN


def test_a_slip_is_named_briefly():
    with pytest.raises(lk.FitError, match=r"^x holds a value of type Fit \(point 1\)"):
        lk.fit(lk.fit(X, Y), Y)
    with pytest.raises(lk.FitError, match='product as "a:b"'):
        lk.fit(["u*v"], "y", data={"u": X, "v": X, "y": Y})


@pytest.mark.parametrize(
    ("x", "term"),
    [(1.8e9 + np.arange(200) / 1024, lambda t: np.sin(100 * np.pi * t)), (np.arange(20.0), lambda day: day % 2 == 0)],
    ids=["mains hum in Unix time", "every other day"],
)
def test_a_term_that_stands_clear_of_its_rounding_is_fitted(x, term):
    assert lk.fit(x, 3 * term(x) + 1, models.basis(a=term, b=1)).params == pytest.approx({"a": 3, "b": 1})


def test_a_predictor_may_span_milliseconds_of_unix_time():
    steps = np.arange(8.0)
    data = {"t": 1.8e9 + steps / 1024, "u": steps**2, "y": 2 * steps + steps**2}
    assert lk.fit(["t", "u"], "y", data=data).params["t"] == pytest.approx(2048)


@pytest.mark.parametrize("option", ["sigma", "weights"])
@pytest.mark.parametrize("kind", [iter, lambda values: dict(enumerate(values)).values()])
def test_error_bars_in_any_container(option, kind):
    sigma = np.array(X) ** (1 if option == "sigma" else -0.5)
    assert list(lk.fit(X, Y, **{option: kind(X)}).params.values()) == pytest.approx(np.polyfit(X, Y, 1, w=1 / sigma))


def test_dates_are_no_error_bars():
    with pytest.raises(lk.FitError, match="sigma holds dates"):
        lk.fit(X, Y, sigma=pd.date_range("2025-03-01", periods=5))


@pytest.mark.parametrize("kind", [iter, lambda times: times[:, None]])
def test_zoned_times_keep_their_zone_in_any_container(kind):
    times = pd.date_range("2025-03-01", periods=3, tz="America/New_York").to_pydatetime()
    assert lk.fit(kind(times), [0, 24, 48])("2025-03-01 12:00") == pytest.approx(12)


@pytest.mark.filterwarnings("error")
def test_quantities_serve_among_several_predictors_and_in_solve():
    units = pytest.importorskip("pint").UnitRegistry()
    design = np.vander(X, 3)
    expected = np.polyfit(X, Y, 2)
    assert lk.solve(design * units.s, Y * units.m) == pytest.approx(expected)
    fit = lk.fit({"area": design[:, 0] * units.m**2, "side": X * units.m}, Y)
    assert fit({"area": 1e4 * units.cm**2, "side": 100 * units.cm}) == pytest.approx(expected.sum())


@pytest.mark.parametrize(
    ("groups", "second"),
    [(["a", "a ", "b", "b", None], "b"), ([1, 1, 2, 2, None], np.float32(2)), ([1, 1, 10**15, 10**15, None], 10**15)],
)
def test_a_category_is_one_level_however_it_is_written(groups, second):
    with pytest.warns(lk.FitWarning, match="point 5"):
        fit = lk.fit(["g"], "y", data={"g": pd.Categorical(groups), "y": Y})
    assert fit({"g": second}) == pytest.approx(7)


def test_none_is_no_column():
    table = lk.Table({"x": X})
    assert None not in table and table.get(None, 7) == 7


def test_the_constant_is_named_among_indicators_that_add_up_to_it():
    with pytest.raises(lk.FitError, match="determine even, odd and level:"):
        lk.fit(X, Y, models.basis(even=lambda x: x % 2 == 0, odd=lambda x: x % 2 == 1, level=1))
