"""Handles: places in a demo's picture that move its sliders when they are dragged.

A handle has a position for each setting of its sliders. A drag inverts that by table look-up: it chooses the setting
whose position is nearest to the pointer. So a page with no kernel can drag too, from a copy of the table.
"""

from functools import cached_property
from inspect import signature
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
from anywidget import AnyWidget
from matplotlib.axes import Axes
from traitlets import List, Unicode

from lsqkit.common import Array

from .stage import Drawing

MOST_SETTINGS = 20_000  # in a handle's table: 141 for each of two sliders, which is a step of three pixels
STAY = 0.02  # the weight on leaving the rest of a line where it was: enough to break ties, too little to feel


class Overlay(AnyWidget):
    """A clear sheet over the picture. It shows the handles, and reports what the pointer does to them."""

    _esm = Path(__file__).with_suffix(".js")
    _css = Path(__file__).with_suffix(".css")
    alt = Unicode().tag(sync=True)
    spots: Any = List().tag(sync=True)  # for each handle, the [x, y] of its spots, as shares of the picture


class Handle:
    """`where` takes the sliders that the handle moves, and gives its x and y in `ax`: numbers, or arrays for a line."""

    def __init__(self, where: Drawing, ax: Axes, sliders: dict):
        self.where = where
        self.ax = ax
        self.names = list(signature(where).parameters)
        self.sliders: list = list(map(sliders.get, self.names))
        if not self.names or not all(hasattr(slider, "orientation") for slider in self.sliders):
            raise TypeError(f"Each argument of a handle must name one of the demo's sliders. It takes {self.names}.")

    def places(self, settings: list) -> Array:
        """The handle's position in the data's units, indexed by setting, spot and axis."""
        places = [self.where(*setting) for setting in settings]
        return np.array(places, float).reshape(len(settings), 2, -1).mT

    def now(self) -> Array:
        """Where each of its spots is, in the data's units."""
        return self.places([[slider.value for slider in self.sliders]])[0]

    @cached_property
    def table(self) -> tuple:
        """The settings of its sliders, and its spots at each."""
        most = int(MOST_SETTINGS ** (1 / len(self.sliders)))
        settings = list(product(*(stops(slider, most) for slider in self.sliders)))
        return settings, self.places(settings)

    def grab(self, spot: int) -> None:
        """Start a drag by one spot. Many settings put that spot of a line under the pointer: prefer the least move."""
        self._settings, places = self.table
        to_pixels = self.ax.transData.transform
        pixels = to_pixels(places.reshape(-1, 2)).reshape(places.shape)
        self._held = pixels[:, spot]
        moves = pixels - to_pixels(self.now())
        moves[:, spot] = 0
        self._penalty = STAY * np.vecdot(moves, moves).mean(axis=1)

    def nearest(self, pixel: Array) -> dict:
        """The setting that brings the grabbed spot nearest to a pixel."""
        misses = self._held - pixel
        cost = np.vecdot(misses, misses) + self._penalty
        return dict(zip(self.names, self._settings[np.nanargmin(cost)]))


def shares(ax: Axes, places: Array) -> list:
    """Places in the data's units as shares of the picture's width and height. One that is not finite is far outside."""
    return np.nan_to_num(ax.transData.transform(places) / ax.figure.bbox.size, nan=-1).tolist()


def stops(slider: Any, most: int) -> list:
    """The values at which a slider stops, thinned evenly to `most` of them."""
    if hasattr(slider, "options"):
        return list(slider._options_values)
    steps = round((slider.max - slider.min) / slider.step)
    values = slider.min + slider.step * np.linspace(0, steps, min(steps + 1, most)).round().astype(int)
    return (slider.base**values if hasattr(slider, "base") else values).tolist()
