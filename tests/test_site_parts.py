"""The parts of the site's build that can be tried with no browser, on demos and lessons that the course lacks."""

import base64
import gzip
import json
import subprocess
import sys

import ipywidgets
import nbformat
import numpy as np
import pytest
import scipy.special
from hypothesis import given
from hypothesis import strategies as st
from website import HERE, recording
from website.controls import control_of, numbers_in, settings_count, thinned
from website.inpage import special
from website.pages import Page, with_page_links
from website.tracing import Unrecordable

import lsqkit as lk

degrees = st.one_of(st.integers(1, 30), st.floats(0.5, 1e4))


@given(degrees, degrees, st.floats(1e-6, 1e3))
def test_tail_areas_agree_with_scipy(top, bottom, statistic):
    assert special.fdtrc(top, bottom, statistic) == pytest.approx(
        scipy.special.fdtrc(top, bottom, statistic), rel=1e-9, abs=1e-250
    )
    for chi_squared in (statistic, top + statistic):
        wanted = scipy.special.chdtrc(top, chi_squared)
        assert special.chdtrc(top, chi_squared) == pytest.approx(wanted, rel=1e-9, abs=1e-250)


@given(degrees, st.integers(1, 9999))
def test_quantiles_agree_with_scipy(dof, parts):
    p = parts / 10_000
    assert special.stdtrit(dof, p) == pytest.approx(scipy.special.stdtrit(dof, p), rel=1e-8, abs=1e-12)
    assert special.stdtrit(np.inf, p) == pytest.approx(scipy.special.ndtri(p), rel=1e-12)


def test_the_edges_agree_with_scipy():
    for statistic in (0, np.inf, np.nan):
        np.testing.assert_equal(special.fdtrc(2, 5, statistic), scipy.special.fdtrc(2, 5, statistic))
        np.testing.assert_equal(special.chdtrc(2, statistic), scipy.special.chdtrc(2, statistic))
    assert np.isnan(special.stdtrit(0, 0.975))


@given(st.integers(-100, 100), st.integers(-100, 100), st.integers(200, 3000))
def test_thinning_keeps_the_start_the_ends_and_what_the_prose_asks_for(start, wish, most):
    asked = numbers_in(f"Try $a = {wish / 10}$, and then −0.3.")
    sliders = {name: ipywidgets.FloatSlider(start / 10, min=-10, max=10, step=0.1) for name in "ab"}
    sliders["steps"] = ipywidgets.IntSlider(1, 0, 5)
    controls = thinned([control_of(name, slider, asked) for name, slider in sliders.items()], most)
    assert most / 2 < settings_count(controls) <= most
    for control in controls[:2]:
        offered = {round(10 * control.values[place]) for place in control.offered}
        assert offered >= {-100, -3, start, wish, 100}
    assert len(controls[2].offered) == 6


def recorded(demo, folder):
    script = (folder / f"{recording.record(demo, '', folder)['recording']}.js").read_text()
    head, *layers = gzip.decompress(base64.b64decode(script.split('"')[3])).decode().split("\n")
    return json.loads(head), [json.loads(layer) for layer in layers]


def test_a_demo_whose_axes_change_gets_a_background_for_each(tmp_path):
    def draw(ax, power, log):
        ax.plot([1, 2], [1, 2**power])
        ax.set(yscale="log" if log else "linear", ylim=(1, 8))
        return 2**power

    head, layers = recorded(lk.explore(draw, power=(1, 3), log=False), tmp_path)
    assert len(head["backgrounds"]) == 2
    assert [frame[1] for frame in head["frames"]] == ["2", "2", "4", "4", "8", "8"]
    lines = [layers[frame[2][0]][0] for frame in head["frames"]]
    rises = [line["shapes"][0]["steps"][3] / line["pen"]["clip"][3] for line in lines]  # as shares of the axes
    assert rises == pytest.approx([1 / 7, 1 / 3, 3 / 7, 2 / 3, 1, 1], abs=0.01)


def test_a_heavy_demo_takes_longer_steps(tmp_path, monkeypatch):
    def draw(ax, seed):
        ax.plot(*np.random.RandomState(seed).rand(2, 1000), ".")

    monkeypatch.setattr(recording, "MOST_BYTES", 120_000)
    head, _ = recorded(lk.explore(draw, lambda ax: ax.axis((0, 1, 0, 1)), seed=(0, 40)), tmp_path)
    assert 5 < len(head["frames"]) < 41
    assert next(tmp_path.iterdir()).stat().st_size < 120_100


def test_what_the_player_cannot_repeat_is_refused(tmp_path):
    typed = lk.explore(lambda ax, words: None, words=ipywidgets.Text())
    hatched = lk.explore(lambda ax, height: ax.bar([0], [height], hatch="/"), height=(1, 2))
    for demo in (lk.demos.sandbox(), typed, hatched):
        with pytest.raises(Unrecordable):
            recording.record(demo, "", tmp_path)


def notebook(folder, *sources):
    (folder / "files").mkdir()
    path = folder / "99_trial.ipynb"
    nbformat.write(nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, sources))), path)
    return path


def test_what_an_exercise_needs_is_found_by_running_it(tmp_path):
    path = notebook(
        tmp_path,
        "import matplotlib.pyplot as plt\nimport lsqkit as lk\nfrom scipy.stats import norm\nz = 1",
        "figure, ax = plt.subplots()\nz = norm.ppf(0.9)\nplain = 2",
        'answer = z\nlk.exercise("0.1").check(answer)',
        'answer = plain\nlk.exercise("9.7").check(answer)',
    )
    subprocess.run([sys.executable, "-m", "website.trying", path, tmp_path / "needs"], cwd=HERE.parent, check=True)
    assert json.loads((tmp_path / "needs").read_text()) == {"0.1": "SciPy"}


def test_code_cannot_break_out_of_its_box(tmp_path):
    path = notebook(tmp_path, 'words = "</textarea></script>"\nlk.exercise("0.1").check(words)')
    markdown = Page(path, {"demos": {}, "needs": {}}, tmp_path).markdown()
    assert markdown.count("</textarea>") == markdown.count("</script>") == 1


def test_links_to_notebooks_lead_to_their_pages():
    links = "[a](02_line_fit.ipynb#Going-further) [b](../notebooks/lecture_demos.ipynb) [c](https://x.org/a.ipynb#B)"
    wanted = "[a](02_line_fit.md#going-further) [b](../notebooks/lecture_demos.md) [c](https://x.org/a.ipynb#B)"
    assert with_page_links(links) == wanted
