"""`compare`, `ladder` and `bootstrap`, against plain loops of `fit`."""

import itertools
import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose

import lsqkit as lk
from lsqkit import models

YEAR, PEOPLE = lk.dataset("us_population").values()
SPEED, DISTANCE = lk.dataset("cars").values()


def on_rung(z, power):
    return np.sign(power) * z**power if power else np.log(z)


def rms(errors):
    return np.sqrt(np.mean(np.concatenate(errors) ** 2))


@pytest.mark.parametrize("model", [models.polynomial(2), models.linearized(models.power), models.power], ids=repr)
@pytest.mark.parametrize("weighted", [False, True])
def test_scores_match_their_definitions_with_tied_x(model, weighted):
    x, y, sigma = SPEED, DISTANCE, SPEED if weighted else np.ones(50)

    def misses(train, test):
        return ((y - lk.fit(x[train], y[train], model, sigma=sigma[train] if weighted else None)(x)) / sigma)[test]

    distinct, rows = np.unique(x), np.arange(50)
    table = lk.compare(x[::-1], y[::-1], [model], horizon=2, sigma=sigma[::-1] if weighted else None)
    assert_allclose(table["rmse"][0], rms([misses(rows, rows)]))
    assert_allclose(table["loo_rmse"][0], rms([misses(rows != i, [i]) for i in rows]), rtol=1e-6)
    ahead = [misses(x <= distinct[k - 1], x == distinct[k + 1]) for k in range(len(distinct) // 2, len(distinct) - 1)]
    assert_allclose(table["backtest_rmse"][0], rms(ahead), rtol=1e-6)
    assert_allclose(table.fits[0].residuals, (y - table.fits[0](x))[::-1])


def test_the_census():
    table = lk.compare(YEAR, PEOPLE, [models.polynomial(2), models.logistic, models.spline], horizon=2, at=2010)
    assert list(table["model"]) == ["polynomial(2)", "logistic", "spline", "baseline"]
    assert_allclose(table["backtest_rmse"], [6.55, 17.26, 12.43, 11.31], atol=0.006)
    assert_allclose(table["loo_rmse"], [2.99, 4.97, 1.79, np.nan], atol=0.006)
    assert_allclose(table["forecast"], [301.3, 283.9, 292.4, 293.1], atol=0.06)
    assert table["low"][0] == table.fits[0].predict(2010).low and "extrapolates" in table.notes


def test_a_failure_keeps_its_row_and_is_never_averaged_away():
    table = lk.compare(YEAR, PEOPLE - 10, [models.rung(y=0), models.polynomial(10)])
    assert table.fits[0] is None and "log of" in table["note"][0]
    assert np.isfinite(table["loo_rmse"][1]) and np.isnan(table["backtest_rmse"][1])
    assert "No backtest" in table["note"][1]


def test_a_point_that_holds_up_the_line_alone_has_no_leave_one_out():
    assert np.isnan(lk.compare("x4", "y4", [models.line], data=lk.dataset("anscombe"))["loo_rmse"][0])


@pytest.mark.parametrize(
    "model",
    [
        models.polynomial(2),
        models.exponential,
        models.linearized(models.power),
        models.spline,
        models.smoothing_spline(9),
    ],
    ids=repr,
)
@pytest.mark.parametrize("horizon", [1, 3])
def test_a_long_backtest_scores_every_window(model, horizon):
    rng = np.random.default_rng(0)
    x = np.arange(1.0, 461)
    y = 50 * np.exp(x / 300) - 20 * (x % 7 >= 5) + rng.normal(size=460) + 90 * (x == 333)
    table = lk.compare(x, y, [model], horizon=horizon)
    ends = range(230, 461 - horizon)
    misses = [y[[k + horizon - 1]] - lk.fit(x[:k], y[:k], model)(x[k + horizon - 1]) for k in ends]
    carried = [y[[k + horizon - 1]] - y[k - 1] - horizon * (y[k - 1] - y[k - 2]) for k in ends]
    assert_allclose(table["backtest_rmse"], [rms(misses), rms(carried)], rtol=1e-3)
    assert "update the last refit" in table.notes


def test_progress_appears_only_when_the_work_is_slow(monkeypatch, capsys):
    monkeypatch.setattr("lsqkit.common.process_time", lambda: 0)
    lk.compare(YEAR, PEOPLE, [models.line])
    assert not capsys.readouterr().out
    monkeypatch.setattr("lsqkit.common.process_time", itertools.count().__next__)
    lk.compare(YEAR, PEOPLE, [models.line])
    assert "Backtest, refits: " in capsys.readouterr().out


@pytest.mark.parametrize(
    ("chosen", "options", "message"),
    [
        (models.line, {}, "list of models"),
        ([models.line], {"horizon": 0}, "horizon"),
        ([models.line], {"at": [1, 2]}, "one"),
        ([models.line], {"at": np.nan}, "finite"),
    ],
)
def test_bad_requests(chosen, options, message):
    with pytest.raises(lk.FitError, match=message):
        lk.compare(YEAR, PEOPLE, chosen, **options)


def test_the_ladder_finds_boyles_law():
    volume, _, pressure = lk.dataset("boyle").values()
    table = lk.ladder(volume, pressure)
    assert (np.diff(table["rmse"]) >= 0).all()
    assert all(table["x_power"][:3] == -table["y_power"][:3])
    for across, up, rmse, r in zip(*table.values()):
        fit = lk.fit(volume, pressure, models.rung(across, up))
        assert rmse == pytest.approx(fit.rmse)
        assert r == pytest.approx(np.corrcoef(on_rung(volume, across), on_rung(pressure, up))[0, 1])


def test_the_ladder_says_what_it_left_out():
    table = lk.ladder("step", "bluefish", data=lk.dataset("chesapeake"))
    assert (table["x_power"][0], table["y_power"][0]) == (3, 0.5)
    assert "domain: ln x" in table.notes and "pole: −1/√y against x³" in table.notes


@pytest.mark.parametrize(
    ("model", "options"),
    [
        (models.polynomial(2), {}),
        (models.line, {"sigma": SPEED}),
        (models.linearized(models.power), {}),
        (models.linearized(models.fixed_rate_logistic), {}),
        (models.power, {}),
        (models.line, {"criterion": "absolute"}),
    ],
)
def test_the_bootstrap_refits_resampled_points(model, options):
    table = lk.fit(SPEED, DISTANCE, model, **options).bootstrap(10, seed=3)
    for i, rows in enumerate(np.random.RandomState(3).randint(50, size=(10, 50))):
        chosen = {key: value[rows] if key == "sigma" else value for key, value in options.items()}
        expected = lk.fit(SPEED[rows], DISTANCE[rows], model, **chosen).params
        assert {name: table[name][i] for name in table} == pytest.approx(expected, rel=1e-6)


def test_the_bootstrap_redraws_degenerate_resamples():
    table = lk.fit([1, 2, 3], [1, 3, 2]).bootstrap(800)
    assert len(table["slope"]) == 800 and set(table["slope"].round(9)) == {-1, 0.5, 2}
    assert 60 < int(table.notes.split("; ")[1].split()[0]) < 140  # one resample in nine has a single x


def test_the_bootstrap_refuses_minimax():
    with pytest.raises(lk.FitError, match="not valid"):
        lk.fit(SPEED, DISTANCE, criterion="minimax").bootstrap()


@pytest.mark.parametrize("model", [models.exponential, models.spline], ids=repr)
def test_a_long_leave_one_out_misses_neither_a_far_point_nor_an_outlier(model):
    rng = np.random.default_rng(0)
    x = np.append(np.linspace(0, 1, 250), [2, 3])
    y = np.exp(x) + rng.normal(0, 0.1, 252) + 2 * (x == 3) + 5 * (x == x[77])
    misses = [y[[i]] - lk.fit(np.delete(x, i), np.delete(y, i), model)(x[i]) for i in range(252)]
    assert lk.compare(x, y, [model])["loo_rmse"][0] == pytest.approx(rms(misses), rel=1e-3)


def test_every_gap_in_a_comparison_is_explained_below_a_narrow_table():
    x, y = np.arange(1.0, 11), [3.1, 4.9, 7.2, 9, 10.8, 13.1, 15.4, 17.3, 18.8, 20.6]
    chosen = [models.spline, models.polynomial(7), models.rung(y=-0.5), models.polynomial(12)]
    table = lk.compare(x, y, chosen, at=50)
    for note, reason in zip(
        table["note"], ["no fixed set of parameters", "three more points", "past a pole", "13 distinct"]
    ):
        assert reason in note and reason in repr(table) and reason in table._repr_html_()
    assert max(map(len, repr(table).splitlines()[:6])) < 120
    assert "predict(x, sigma=...)" in lk.compare(x, y, [models.line], at=11, sigma=x)["note"][0]
    assert "has no value" in lk.compare(x, y, [models.rung(y=-2)])["note"][0]
    assert "data have 0" in lk.compare([1], [2], [models.proportional])["note"][0]


def test_a_comparison_survives_pickling():
    table = lk.compare(YEAR, PEOPLE, [models.line])
    copy = pickle.loads(pickle.dumps(table))
    assert repr(copy) == repr(table) and copy.fits[0].params == table.fits[0].params


@pytest.mark.parametrize("unit", [1e-130, 1e100])
def test_the_ladder_leaves_out_rungs_that_a_float_cannot_hold(unit):
    x = np.arange(1.0, 9)
    table = lk.ladder(x * unit, (1 + np.sqrt(x)) * unit)
    assert (table["x_power"][0], table["y_power"][0]) == (0.5, 1) and "x³" in table.notes


def test_the_bootstrap_gives_nothing_for_an_undetermined_parameter():
    with pytest.warns(lk.FitWarning):
        draws = lk.fit(SPEED, DISTANCE, lambda x, a, b, c: a * c * x**b).bootstrap(5)
    assert np.isnan([draws["a"], draws["c"]]).all() and draws["b"].std() > 0


def test_a_long_backtest_sees_an_outlier_change_the_smoothing():
    x = np.arange(420.0)
    y = 100 / (1 + np.exp(-(x - 280) / 40)) + 8 * np.sin(2 * np.pi * x / 7) + np.random.RandomState(0).normal(size=420)
    y[[300, 418]] += 150
    model = models.smoothing_spline()
    misses = [y[[k + 6]] - lk.fit(x[:k], y[:k], model)(x[k + 6]) for k in range(210, 414)]
    assert lk.compare(x, y, [model], horizon=7)["backtest_rmse"][0] == pytest.approx(rms(misses), rel=0.05)


def test_the_baseline_says_when_it_has_too_few_x():
    table = lk.compare([1, 2, 2], [1, 2, 4], [models.line], at=4)
    assert np.isnan(table["backtest_rmse"][1]) and "too few distinct x" in table["note"][1]
    assert table["forecast"][1] == 7


def test_the_ladder_gives_r_for_two_points():
    assert set(lk.ladder([1, 2], [5, 3])["r"]) == {-1}


def test_a_slow_inverse_and_a_slow_absolute_fit_show_their_progress(monkeypatch, capsys):
    monkeypatch.setattr("lsqkit.common.process_time", itertools.count().__next__)
    lk.fit(YEAR, PEOPLE).inverse(100)
    assert "Solving for x" in capsys.readouterr().out
    lk.fit(YEAR, PEOPLE, models.exponential, criterion="absolute")
    assert "Descending" in capsys.readouterr().out
