"""What lesson 15's demos say, against values found another way."""

import numpy as np
import pytest
from scipy import optimize, stats

import lsqkit as lk
from lsqkit import demos

READINGS = [2, 3, 4, 7, 14]
QUAKES = lk.dataset("fiji_quakes")


@pytest.mark.parametrize(
    "law, family, centre", [("normal", stats.norm, 6), ("Laplace", stats.laplace, 4), ("uniform", stats.uniform, 8)]
)
def test_each_law_is_likeliest_at_its_own_centre(law, family, centre):
    demo = demos.noise_laws(READINGS)
    demo.set({"law": law})
    assert "100.0%" not in demo.score
    demo.set({"centre": centre})
    assert "100.0%" in demo.score
    shown = float(demo.score.split()[3].replace("−", "-"))
    assert shown == pytest.approx(family.logpdf(READINGS, *family.fit(READINGS)).sum(), abs=0.05)


def test_the_centre_is_dragged_by_a_line_that_can_be_seen():
    demo = demos.noise_laws(READINGS)
    (legend,) = demo.stage.figure.legends
    assert "centre" in [label.get_text() for label in legend.get_texts()]


def test_the_true_mean_falls_to_the_left():
    slider = demos.root_count_bars().sliders["true_mean"]
    assert slider.value == 100 and list(slider.options) == sorted(slider.options)


@pytest.mark.parametrize("mean", [3, 5, 100])
def test_root_count_bars_give_the_harmonic_mean(mean):
    counts = np.random.RandomState(0).poisson(mean, 10**6)
    demo = demos.root_count_bars()
    demo.set({"true_mean": mean})
    assert f"√count: {stats.hmean(counts[counts > 0]):.1f}," in demo.score


@pytest.mark.parametrize("lowest", [4.0, 4.3, 4.7, 5.0, 5.2])
def test_the_factor_matches_the_mean_magnitude_kept(lowest):
    x, y = QUAKES[QUAKES["magnitude"] >= lowest].values()
    factor = optimize.brentq(lambda f: np.average(x, weights=f**-x) - np.average(x, weights=y), 1, 100)
    demo = demos.lowest_kept("magnitude", "count", 4.7, data=QUAKES)
    demo.set({"lowest": lowest})
    assert f"Factor: {factor:.1f} ±" in demo.score


def test_a_start_beyond_the_slider_is_refused():
    with pytest.raises(lk.FitError, match="lower half of magnitude"):
        demos.lowest_kept("magnitude", "count", 6.3, data=QUAKES)
