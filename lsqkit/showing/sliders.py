"""`explore`: sliders over a drawing function."""

from inspect import signature
from math import floor, inf, log10
from numbers import Integral, Real
from typing import Any

import ipywidgets as widgets

from lsqkit import text

from .dragging import Handle, Overlay, shares
from .stage import Drawing, Stage

DIGITS = 9  # kept of a slider's value, below its step. The rest is the browser's rounding error, such as 6e-16 for 0
FEWEST_STEPS = 100  # of a slider that is given no step
SMALLEST_PLAIN_STEP = 1e-6  # below it, plain decimals overflow the readout


def explore(draw: Drawing, backdrop: Drawing | None = None, /, **controls: Any) -> "Demo":
    """Put sliders over a drawing function.

    :param draw: takes one Matplotlib axes for each panel, then the controls by name. It draws with ordinary calls,
        and what it returns is shown as the live score. Whatever has a `label` goes in the legend.
    :param backdrop: takes the same axes, and is called once to draw what never moves. Fixing the limits of the axes
        here keeps the frames quick.
    :param controls: `(low, high)`, `(low, high, step)` or `(low, high, step, start)` for a slider; a list for a
        choice, which starts at its first item; `True` or `False` for a tick box; or any ipywidgets control.
    :return: a demo, whose `draggable` method lets the picture move the sliders.
    """
    return Demo(draw, backdrop, controls)


class Demo:
    """Live in JupyterLab, and a picture wherever there is no kernel. `sliders` maps each name to its widget."""

    _paused = False

    def __init__(self, draw: Drawing, backdrop: Drawing | None, controls: dict):
        arguments = signature(draw).parameters.values()
        panels = sum(a.name not in controls and a.default is a.empty and a.kind < a.VAR_POSITIONAL for a in arguments)
        if not panels:
            raise TypeError(f"draw needs axes to draw on, before its controls: draw(ax, {', '.join(controls)}).")
        self.draw = draw
        self.sliders = {name: _control(name, spec) for name, spec in controls.items()}
        self.stage = Stage(panels, backdrop, self._drawing)
        self.alt = self.stage.alt
        self.handles: list[Handle] = []
        self.on_reset: list = []  # functions that make the demo forget its history
        self._starts = {}
        for name, slider in self.sliders.items():
            self._starts[name] = slider.value
            slider.description = slider.description or name.replace("_", " ")
            slider.observe(self.redraw, "value")

        self.image = widgets.Image(format="jpeg", layout={"width": f"{self.stage.width}px"})
        self.overlay = Overlay(alt=self.alt)
        self.overlay.on_msg(self._receive)
        self._score_line = widgets.HTML()
        button = widgets.Button(description="Reset")
        button.on_click(lambda _: self.reset())
        row = widgets.HBox([*self.sliders.values(), button]).add_class("lsqkit-controls")
        picture = widgets.Box([self.image, self.overlay]).add_class("lsqkit-picture")
        self.widget = widgets.VBox([row, picture, self._score_line]).add_class("lsqkit-demo")
        self.redraw()

    def draggable(self, where: Drawing, panel: int = 0) -> "Demo":
        """Add a handle that moves sliders when it is dragged, and return the demo.

        :param where: takes the sliders that it moves, by name, and returns the handle's x and y at that setting.
            Two arrays make a line, which can be held at any of those spots. It is called for every setting at the
            first drag, so it should be quick.
        :param panel: which axes it is in, counting from 0.
        """
        self.handles.append(Handle(where, self.stage.axes[panel], self.sliders))
        self._show_handles()
        return self

    def reset(self) -> None:
        """Put every control back where it started."""
        for forget in self.on_reset:
            forget()
        self.set(self._starts)

    def set(self, values: dict) -> None:
        """Move several controls, and draw one frame."""
        self._paused = True
        try:
            for name, value in values.items():
                self.sliders[name].value = value
        finally:
            self._paused = False
        self.redraw()

    def redraw(self, _: Any = None) -> None:
        """Draw the frame that the controls now ask for."""
        if self._paused:
            return
        try:
            self.image.value, score = self.stage.show(self._drawing)
        except Exception as error:
            self._say(f"{type(error).__name__}: {error}", "lsqkit-error")
            raise
        if isinstance(score, Real):
            score = text.number(float(score))
        self._say(score if isinstance(score, str) else "")
        self._show_handles()

    def _drawing(self, *axes: Any) -> Any:
        return self.draw(*axes, **{name: _value(slider) for name, slider in self.sliders.items()})

    def _say(self, score: str, kind: str = "") -> None:
        self.score = score
        self._score_line.value = f'<div class="lsqkit-score {kind}">{text.for_html(score)}</div>'

    def _show_handles(self) -> None:
        self.overlay.spots = [shares(handle.ax, handle.now()) for handle in self.handles]

    def _receive(self, _: Any, event: dict, __: Any) -> None:
        try:
            self.pointer(**event)
        finally:
            self.overlay.send("done")  # the page holds its next event until now, so that none pile up

    def pointer(self, action: str, x: float, y: float, handle: int = 0, spot: int = 0) -> None:
        """Answer the pointer, at x and y as shares of the picture from its lower left corner."""
        if action == "grab":
            self.handles[handle].grab(spot)
        elif action == "move":
            self.set(self.handles[handle].nearest(self.stage.figure.transFigure.transform((x, y))))

    def _repr_mimebundle_(self, **_: Any) -> tuple:
        """One output with two faces, to which IPython adds the `repr`. Each viewer shows the richest that it can."""
        settings = [f"{s.description} = {getattr(s, 'label', None) or _value(s)}" for s in self.sliders.values()]
        picture = self.stage.still(f"{self.score}\nSliders: {', '.join(settings)}".strip())
        view = {"version_major": 2, "version_minor": 0, "model_id": self.widget.model_id}
        faces = {"application/vnd.jupyter.widget-view+json": view, "image/png": picture}
        return faces, {"image/png": {"width": self.stage.width, "alt": self.alt}}

    def __repr__(self) -> str:
        return f"<demo with sliders for {text.listing(self.sliders)}>"


def _value(slider: Any) -> Any:
    if isinstance(slider, widgets.FloatSlider) and slider.step:
        return round(slider.value, DIGITS - floor(log10(slider.step))) + 0.0  # and 0 for −0
    return slider.value


def _control(name: str, spec: Any) -> Any:
    if isinstance(spec, widgets.ValueWidget):
        return spec
    if isinstance(spec, bool):
        return widgets.Checkbox(spec, indent=False)
    if isinstance(spec, list | range) and spec:
        kind = widgets.Dropdown if all(isinstance(option, str) for option in spec) else widgets.SelectionSlider
        return kind(options=spec)
    if not (isinstance(spec, tuple) and 2 <= len(spec) <= 4 and all(isinstance(value, Real) for value in spec)):
        raise TypeError(f"Give {name} as (low, high), (low, high, step), a list of choices or a bool, not {spec!r}.")
    low, high, step, start, *_ = *spec, None, None
    span = high - low
    whole = isinstance(sum(spec), Integral)
    if not 0 < span < inf or not (step is None or step > 0):
        raise ValueError(f"The slider {name} needs low < high and a positive step, not {spec!r}.")
    if step is None:
        step = 1 if whole else 10 ** floor(log10(span / FEWEST_STEPS))
    if start is None:
        start = low + round(span / step) // 2 * step
    if whole:
        return widgets.IntSlider(start, low, high, step)
    decimals = len(f"{step:.12f}".rstrip("0").partition(".")[2])
    readout = f".{decimals}f" if step > SMALLEST_PLAIN_STEP else ".3e"
    return widgets.FloatSlider(start, min=low, max=high, step=step, readout_format=readout)
