"""Summaries, tables and plots."""

import io
import subprocess
import sys
import warnings
from itertools import combinations
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from matplotlib import font_manager, ft2font

import lsqkit as lk
from lsqkit import models, text
from lsqkit.showing.typesetting import latex

SPRING = lk.dataset("spring")


@pytest.mark.parametrize(
    ("value", "uncertainty", "shown"),
    [
        (0.183086, 0.002743, "0.1831"),
        (1234.5, 99.7, "1230"),
        (-0.001, 0.5, "0.00"),
        (6.674e-11, 1.5e-13, "6.674e-11"),
        (2.5, np.nan, "2.5"),
        (6.7e-5, 6.7e-5, "0.000067"),
    ],
)
def test_a_value_is_rounded_to_its_uncertainty(value, uncertainty, shown):
    assert text.rounded(value, uncertainty) == shown


def test_the_summary_has_what_regress_gives():
    fit = lk.fit("load", "length", data=SPRING)
    for part in ("0.1831 ± 0.0027", "6.134 to 6.431", "R² = 0.9991", "F = 4455", "p = 3.0e-07", "variance = 0.00329"):
        assert part in repr(fit) and part in fit._repr_html_()
    assert r"0.18309\,x + 6.2827" in fit._repr_html_()


@pytest.mark.parametrize(
    ("code", "typeset"),
    [
        ("-2.0*(x - 3.5)**2", r"-2\,(x - 3.5)^{2}"),
        ("1e-09*np.exp(2.0/x)", r"1 \times 10^{-9}\,e^{2/x}"),
        ("13.5*-x**(-1) + 4.0", r"13.5 \cdot -x^{-1} + 4"),
        ("x/(1.5*x + 2.0)", r"\dfrac{x}{1.5\,x + 2}"),
        ("9.0/(1 + np.exp(-0.03*(x - 10.05)))", r"\dfrac{9}{1 + e^{-0.03\,(x - 10.05)}}"),
        ("3.0*x**(-1.5e-05)", r"3\,x^{-1.5 \times 10^{-5}}"),
        ("np.exp(2.0*(np.log(x) - 0.5))", r"e^{2\,(\ln(x) - 0.5)}"),
        ("np.maximum(2.0*np.sqrt(x), 0)**(1/2)", r"\max(2\,\sqrt{x}, 0)^{1/2}"),
        ("1.5*np.log10(x) + 2.0*3.0", r"1.5\,\operatorname{log10}(x) + 2 \cdot 3"),
    ],
)
def test_latex(code, typeset):
    assert latex(code) == typeset


def test_users_names_stay_text():
    name = r"<b>cost</b> in $ or $\frac{_"
    table = lk.Table({name: [1.0, 2, 3], "b": [1.0, 3, 2], "c": [name] * 3}, notes=name)
    fit = lk.fit(name, "b", models.basis(**{name: np.positive}), data=table)
    for page in (table._repr_html_(), fit._repr_html_()):
        assert "<b>cost" not in page and "&lt;b&gt;cost" in page and "$" not in page.replace("<span>$</span>", "")
    for figure in (fit.plot(), lk.compare(table[name], table["b"], [fit.model]).plot()):
        figure.savefig(io.BytesIO())
        assert figure.axes[-1].get_xlabel().replace("\n", " ") == name


def test_course_data_label_their_own_plots():
    for fit in (lk.fit("load", "length", data=SPRING), lk.fit(SPRING["load"], SPRING["length"])):
        top, below = fit.plot().axes
        assert (top.get_ylabel(), below.get_xlabel()) == ("length (cm)", "load")
        assert below.lines[1].get_ydata() == pytest.approx(fit.residuals)
    assert lk.fit(SPRING["load"], np.log(SPRING["length"])).plot().axes[0].get_ylabel() == "y"


def test_plotting_in_given_axes():
    figure, ax = plt.subplots()
    assert lk.fit(*SPRING.values(), sigma=0.1).plot(ax) is figure and figure.axes == [ax]


def test_a_crowded_plot_keeps_its_outlier():
    x = np.linspace(0, 1, 100_000)
    y = x + np.sin(1e4 * x) / 10 + 5 * (np.arange(len(x)) == 777)
    drawn = lk.fit(x, y).plot().axes[0].lines[0].get_ydata()
    assert len(drawn) < 20_000 and drawn.max() == y[777]


@pytest.mark.parametrize("model", [models.line, models.spline])
def test_plotting_dates(model):
    figure = lk.fit(np.datetime64("2025-01-30") + np.arange(5).astype("m8[D]"), [1, 3, 2, 5, 4], model).plot()
    figure.savefig(io.BytesIO())
    assert any("Feb" in label.get_text() for label in figure.axes[1].get_xticklabels())


@pytest.mark.parametrize("path", sorted((Path(__file__).parent.parent / "data").glob("*.csv")), ids=lambda p: p.stem)
def test_every_data_set_has_a_source(path):
    table = lk.dataset(path.stem)
    assert "Source:" in table.notes and not any("(" in name for name in table)
    assert pd.DataFrame(dict(table)).shape == pd.read_csv(path).shape


def test_a_table_is_read_only_and_helpful():
    with pytest.raises(ValueError, match="read-only"):
        SPRING["load"][0] = 1
    with pytest.raises(KeyError, match="'load' and 'length'"):
        SPRING["lenght"]
    with pytest.raises(ValueError, match="spring"):
        lk.dataset("sprung")
    with pytest.raises(ValueError, match="equally long"):
        lk.Table({"a": [1], "b": [1, 2]})


def test_importing_and_fitting_load_nothing_heavy():
    code = "import sys, lsqkit; lsqkit.fit([1, 2, 3], [1, 3, 2]).stderr; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"scipy", "matplotlib", "ipywidgets", "IPython", "pandas", "chardet", "csv", "tempfile"} & {*loaded}


@pytest.mark.parametrize(
    ("column", "shown"),
    [
        ([1e-12, 281.421906, 1 / 3, np.nan], ["1e-12", "281.421906", "0.3333", "–"]),
        (2000 + np.arange(3) / 12, ["2000.000", "2000.083", "2000.167"]),
        (np.float32([0.1, np.nan]), ["0.1", "–"]),
        (np.array(["2025-03-01"], "M8[us]"), ["2025-03-01"]),
    ],
)
def test_a_table_rounds_but_keeps_its_rows_apart(column, shown):
    assert repr(lk.Table({"a": column})).split()[1:] == shown


def test_a_wild_curve_does_not_squash_the_data():
    year, people = lk.dataset("us_population").values()
    low, high = lk.compare(year, people, [models.line, models.interpolant]).plot().axes[0].get_ylim()
    assert -1000 < low < people.min() and people.max() < high < 1000


def test_a_band_that_reaches_a_pole_runs_off_the_picture():
    x = np.arange(1.0, 11)
    top = lk.fit(x, 2 * x + 1, models.rung(y=-1)).plot().axes[0]
    assert 21 < top.get_ylim()[1] < 100
    assert top.collections[0].get_paths()[0].contains_point((9.5, top.get_ylim()[1]))


def test_a_column_is_found_without_its_unit_if_that_is_unambiguous():
    table = lk.Table({"Mass (kg)": [1.0], "时间（秒）": [2.0], "T (K)": [3.0], "T (°C)": [4.0]})
    assert table["mass"] == 1 and table["时间"] == 2 and table["t (k)"] == 3
    with pytest.raises(KeyError, match=r"T \(K\)"):
        table["T"]


def test_a_column_keeps_its_trailing_zeros():
    assert repr(lk.Table({"miss": [-26.0, 15.7, np.nan]})).split() == ["miss", "-26.0", "15.7", "–"]


def test_tables_are_equal_when_their_columns_and_units_are():
    table = lk.Table({"a": [1, np.nan], "b": ["u", "v"]})
    assert table == lk.Table(table) and lk.dataset("spring") == SPRING
    assert table != lk.Table(table, {"a": "m"}) and table != lk.Table({"a": ["1", "2"], "b": ["u", "v"]})


@pytest.mark.parametrize(
    ("value", "error", "shown"),
    [
        (9.83e-7, 2.2e-8, "(9.83 ± 0.22) × 10⁻⁷"),
        (9.4e-11, 1.4e-10, "(0.9 ± 1.4) × 10⁻¹⁰"),
        (-6.02e23, 9.96e20, "(-6.020 ± 0.010) × 10²³"),
        (-1.00000036, 4.8e-7, "-1.00000036 ± 0.00000048"),
        (12.3456, 0.0123, "12.346 ± 0.012"),
    ],
)
def test_a_value_and_its_error_share_a_power_of_ten(value, error, shown):
    assert text.plus_minus(value, error) == shown


@pytest.mark.parametrize("encoding", ["cp1252", "gbk", "ascii"])
def test_printing_survives_a_narrow_encoding(encoding, monkeypatch):
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(io.BytesIO(), encoding))
    fit = lk.fit("t", "µ时", sigma=1e-9, data={"t": [1, 2, 3, 4], "µ时": [1e-7, 2.01e-7, 3e-7, 4e-7]})
    print(fit, fit.predict(2), fit.table(), lk.ladder(*SPRING.values()), flush=True)
    assert "chi^2 = 0.7" in sys.stdout.buffer.getvalue().decode(encoding)


def test_a_figure_keeps_its_scale_and_its_long_labels_in_view():
    name = "Photocurrent through the reverse-biased silicon diode at room temperature (A)"
    figure = lk.fit("v", name, data={"v": [1, 2, 3, 4], name: [1e-6, 2.1e-6, 2.9e-6, 4e-6]}).plot()
    figure.canvas.draw()
    top, below = figure.axes
    scale, label = top.yaxis.offsetText, top.yaxis.label.get_window_extent()
    assert "10^{" in scale.get_text() and not scale.get_window_extent().overlaps(figure.legends[0].get_window_extent())
    assert figure.bbox.contains(*label.p0) and figure.bbox.contains(*label.p1)
    assert not label.overlaps(below.yaxis.label.get_window_extent()) and below.get_ylabel() == "residual\n(A)"


def test_any_script_is_drawn_if_a_font_has_it():
    if not any(ft2font.FT2Font(path).get_char_index(ord("时")) for path in font_manager.findSystemFonts()):
        pytest.skip("No Chinese font is installed.")
    with warnings.catch_warnings(action="error"):
        lk.fit("时间", "长度（米）", data={"时间": [1, 2, 3], "长度（米）": [1, 3, 2]}).plot().savefig(io.BytesIO())


def test_two_fits_in_one_axes_differ():
    _, ax = plt.subplots()
    for shift in (0, 1):
        lk.fit(SPRING["load"], SPRING["length"] + shift).plot(ax)
    colours = [line.get_color() for line in ax.lines]
    assert not set(colours[:2]) & set(colours[2:])


def test_a_notebook_shows_a_refusal_without_the_kits_source():
    code = "import lsqkit\ntry: lsqkit.fit([1], [2])\nexcept ValueError as error: print(*error._render_traceback_())"
    shown = subprocess.check_output([sys.executable, "-c", code], text=True)
    assert shown.startswith("FitError: The model line needs") and shown.count("  line ") == 1


def test_dates_stay_apart_in_a_narrow_panel():
    when = pd.Series(pd.date_range("2025-01-01", periods=10, freq="5h", tz="America/New_York"), name="when")
    figure = lk.compare(when, np.arange(10) ** 1.5, [models.line, models.polynomial(2), models.spline]).plot()
    figure.canvas.draw()
    axis = figure.axes[-1].xaxis
    boxes = [words.get_window_extent() for words in (*axis.get_ticklabels(), axis.offsetText, axis.label)]
    assert len(boxes) > 5 and not any(a.overlaps(b) for a, b in combinations(boxes, 2))


def test_a_comparison_has_common_scales_over_several_rows():
    year, people = lk.dataset("us_population").values()
    figure = lk.compare(year, people, [models.polynomial(degree) for degree in (1, 2, 3, 4, 0)]).plot()
    tops = [ax for ax in figure.axes if ax.get_title()]
    belows = [ax for ax in figure.axes if not ax.get_title()]
    assert len(tops) == len(belows) == 5
    assert len({ax.get_ylim() for ax in tops}) == len({ax.get_ylim() for ax in belows}) == 1
    assert belows[0].get_ylim()[1] > people.max() - people.mean()


@pytest.mark.filterwarnings("error")
def test_the_summary_of_counts_that_start_from_zero_gives_no_warning():
    fit = lk.fit([0, 1, 2, 3], [0, 3, 5, 10], models.power, criterion="poisson")
    means = fit([1, 2, 3])
    information = means.sum() * np.cov(np.log([1, 2, 3]), aweights=means, ddof=0)
    assert fit.stderr["b"] == pytest.approx(information**-0.5, rel=1e-4) and "Poisson" in repr(fit)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("x", [[1, 2, 3, 4, 5, 6], {"a": [1, 2, 3, 4, 5, 6], "b": [1, 0, 0, 1, 1, 0]}])
def test_a_fit_to_counts_that_are_all_small_has_a_summary(x):
    assert "Poisson" in repr(lk.fit(x, [1, 2, 1, 2, 1, 2], criterion="poisson"))


def test_rounding_error_is_not_shown_in_an_exact_interval():
    x = np.array([1.1, 2.3, 3.7, 5.9])
    assert "3 to 3\n" in repr(lk.fit(x, 3 * x**1.4, models.linearized(models.power)))
    assert repr(lk.fit([1, 2, 3], [1e30, 2e30, 3e30]).band(2)).startswith("2e+30, from 2e+30 to 2e+30")


@pytest.mark.parametrize(
    ("limit", "shown"), [(5.43219, "5.43"), (43219876.5, "4.32e+07"), (0.00123456, "0.0012"), (np.inf, "inf")]
)
def test_a_limit_is_rounded_by_its_own_size(limit, shown):
    assert text.rounded_limit(limit, 5, 0.2) == shown


def test_error_bars_far_larger_than_the_scatter_stay_in_view():
    fit = lk.fit([1, 2, 3, 4], [5.0, 5.1, 5.3, 5.35], sigma=2)
    low, high = fit.plot().axes[0].get_ylim()
    assert low <= 3 and high >= 7.35
