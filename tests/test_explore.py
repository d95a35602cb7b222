import io

import ipywidgets as widgets
import matplotlib.pyplot as plt
import numpy as np
import pytest
from IPython.core.formatters import DisplayFormatter
from PIL import Image

import lsqkit as lk


def wave(ax, height):
    x = np.linspace(0, 6, 50)
    ax.plot(x, height * np.sin(x), label="wave")
    ax.bar([1], [height])
    return f"<height> {height}"


def test_a_slider_redraws_before_it_returns_and_reset_undoes_it():
    demo = lk.explore(wave, height=(1, 9))
    first = demo.image.value
    demo.sliders["height"].value = 9
    assert demo.image.value != first and demo.score == "<height> 9"
    assert "&lt;height&gt;" in demo.widget.children[-1].value
    demo.widget.children[0].children[-1].click()
    assert demo.sliders["height"].value == 5 and demo.score == "<height> 5"
    before, after = (np.asarray(Image.open(io.BytesIO(frame)), float) for frame in (first, demo.image.value))
    assert np.abs(before - after).mean() < 0.5
    assert not plt.get_fignums()


def test_the_picture_is_sharp_and_there_is_a_still_for_readers():
    demo = lk.explore(lambda left, right, a: None, a=(0.0, 1))
    assert Image.open(io.BytesIO(demo.image.value)).size == (1800, 720) and demo.image.layout.width == "900px"
    faces, _ = DisplayFormatter().format(demo)
    assert set(faces) == {"application/vnd.jupyter.widget-view+json", "image/png", "text/plain"}


def test_showing_the_still_does_not_disturb_the_live_picture():
    demo = lk.explore(wave, lambda ax: ax.set(xlim=(0, 6), ylim=(-9, 9)), height=(1, 9))
    first = demo.image.value
    demo._repr_mimebundle_()
    demo.reset()
    assert demo.image.value == first


def test_an_error_is_shown_and_raised_and_the_demo_recovers():
    demo = lk.explore(lambda ax, n: 6 / n, n=(0, 4))
    with pytest.raises(ZeroDivisionError):
        demo.sliders["n"].value = 0
    assert "ZeroDivisionError" in demo.score
    demo.sliders["n"].value = 3
    assert demo.score == "2"


def test_kinds_of_control():
    controls = {"a": (0, 1, 0.25, 0.75), "b": [3, 1], "c": ["u", "v"], "d": True, "e": widgets.FloatLogSlider(10)}
    assert lk.explore(lambda ax, **values: str(list(values.values())), **controls).score == "[0.75, 3, 'u', True, 10.0]"


@pytest.mark.parametrize(
    ("draw", "control", "message"),
    [(wave, 3, "low, high"), (wave, (2, 1), "low < high"), (lambda height: None, (0, 1), "needs axes")],
)
def test_bad_requests(draw, control, message):
    with pytest.raises((TypeError, ValueError), match=message):
        lk.explore(draw, height=control)


def test_a_slider_over_tiny_values():
    demo = lk.explore(lambda ax, charge: charge, charge=(0, 4e-19, 1e-21, 1.6e-19))
    assert demo.score == "1.6e-19"


def test_a_moving_image_leaves_no_ghost():
    def draw(ax, left):
        ax.imshow([[0]], cmap="gray", extent=(left, left + 1, 0, 1), aspect="auto")

    moved = lk.explore(draw, lambda ax: ax.set(xlim=(0, 5), ylim=(0, 1)), left=(0, 4, 1, 0))
    moved.sliders["left"].value = 3
    darkness = 255 - np.asarray(Image.open(io.BytesIO(moved.image.value)).convert("L"))[300]
    assert darkness[250] < 20 and darkness[1100] > 235


def test_the_browsers_rounding_error_never_reaches_the_drawing():
    demo = lk.explore(lambda ax, lift: repr(lift), lift=(-4.6, 4.6, 0.2))
    for sent, seen in [(5.8e-16, "0.0"), (-5.8e-16, "0.0"), (0.6000000000000005, "0.6")]:
        demo.sliders["lift"].value = sent
        assert demo.score == seen


def test_the_picture_is_described():
    demo = lk.explore(wave, lambda ax: ax.set(xlabel="time (s)", ylabel="swing\n(cm)"), height=(1, 9))
    assert demo.alt == "A plot of swing (cm) against time (s), showing wave."
    assert demo._repr_mimebundle_()[1]["image/png"]["alt"] == demo.alt


@pytest.mark.parametrize(("control", "middle"), [((0.0, 2), 1), ((0, 1, 0.1), 0.5), ((0, 7), 3), ((0, 1, 5.0), 0)])
def test_a_slider_starts_in_the_middle(control, middle):
    assert lk.explore(lambda ax, a: None, a=control).sliders["a"].value == pytest.approx(middle)


def test_a_drawing_may_clear_its_axes():
    def draw(ax, height):
        ax.clear()
        ax.set(title="Waves", ylim=(-9, 9))
        wave(ax, height)

    demo = lk.explore(draw, height=range(1, 9))
    first = demo.image.value
    demo.sliders["height"].value = 8
    assert demo.image.value != first
    demo.reset()
    assert demo.image.value == first


def test_what_is_drawn_later_lies_on_top():
    def draw(ax, width):
        ax.vlines(0, -1, 1, color="white", linewidth=200)
        ax.axvline(0, color="black", linewidth=width)

    demo = lk.explore(draw, lambda ax: ax.set(xlim=(-1, 1), ylim=(-1, 1)), width=[100])
    assert Image.open(io.BytesIO(demo.image.value)).convert("L").getpixel((780, 300)) < 20
