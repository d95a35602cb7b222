"""The sandbox: points placed by hand, under any model and criterion."""

from typing import Any

import numpy as np
from ipywidgets import Dropdown
from matplotlib.axes import Axes

from lsqkit import models
from lsqkit.common import FitError
from lsqkit.demos.drawing import across, label_axes, limits, points_of, show_years, tidy
from lsqkit.fitting.fit import as_model, fit
from lsqkit.fitting.result import Fit
from lsqkit.models.base import Model
from lsqkit.points import Points
from lsqkit.showing.dragging import shares
from lsqkit.showing.plots import BLUE, GREY, ORANGE
from lsqkit.showing.sliders import Demo
from lsqkit.text import number

__all__ = ["sandbox"]

FIRST_X, FIRST_Y = [1, 2, 3, 4, 5, 6, 7], [2.2, 2.6, 4.1, 4.0, 5.5, 5.7, 7.4]
MOST_POINTS = 1000  # each is an element of the page
CRITERIA = ["squares", "absolute", "minimax"]
HOW = "Click to place a point, and drag to move it. To remove it, double-click it or drag it off the axes."


def sandbox(
    x: Any = None, y: Any = None, model: Any = models.line, criterion: str = "squares", *, data: Any = None
) -> Demo:
    """Place, move and remove points, and watch the fit follow. The menus start at `model` and `criterion`."""
    if (x is None) != (y is None):
        raise FitError("Give the sandbox both x and y, or neither.")
    points = points_of(FIRST_X, FIRST_Y) if x is None else points_of(x, y, data, fewest=1)
    if len(points.x) > MOST_POINTS:
        raise FitError(f"The sandbox takes at most {MOST_POINTS} points, and the data have {len(points.x)}.")
    fit(FIRST_X, np.round(FIRST_Y), criterion=criterion)  # the kit refuses a criterion that it does not know
    return Sandbox(points, as_model(model), criterion)


def _menu(first: Model) -> dict[str, Model]:
    polynomials = [models.polynomial(degree) for degree in (0, 2, 3, 5, 9)]
    curves = [models.exponential, models.power, models.saturation, models.logistic]
    through = [models.interpolant, models.spline]
    return {model.name: model for model in [models.line, models.proportional, *polynomials, *curves, *through, first]}


class Sandbox(Demo):
    """A demo whose handles are its data. They set no slider, so it cannot be recorded for a page with no kernel."""

    def __init__(self, points: Points, model: Model, criterion: str):
        self.first = points
        self.models = _menu(model)
        self._restore()
        criteria = list(dict.fromkeys([*CRITERIA, criterion]))
        menus = {
            "model": Dropdown(options=list(self.models), value=model.name),
            "criterion": Dropdown(options=criteria, value=criterion),
        }
        super().__init__(self._draw, self._backdrop, menus)
        self.on_reset.append(self._restore)
        self.widget.add_class("lsqkit-sandbox")

    def _restore(self) -> None:
        self.points = np.column_stack([self.first.x, self.first.y])

    def _backdrop(self, ax: Axes) -> None:
        label_axes(ax, self.first)
        show_years(ax, self.first)
        ax.set(xlim=limits(self.first.x, margin=0.4), ylim=limits(self.first.y, margin=0.45))
        ax.plot([], [], "o", color=BLUE, label="your points")
        ax.plot([], [], color=ORANGE, label="fit")
        ax.plot([], [], color=GREY, linewidth=1, label="residuals")

    @np.errstate(all="ignore")
    def _draw(self, ax: Axes, model: str, criterion: str) -> str:
        x, y = self.points.T.copy()
        ax.plot(x, y, "o", color=BLUE, zorder=3)
        if not len(x):
            return f"There are no points.\n{HOW}"
        try:
            found = Fit.of(self.first._replace(x=x, y=y), self.models[model], criterion)
            curve = found(across(ax))
        except FitError as error:
            return f"{error}\n{HOW}"
        ax.plot(across(ax), np.clip(curve, *limits(ax.get_ylim(), margin=5)), color=ORANGE)
        ax.vlines(x, y - found.residuals, y, color=GREY, linewidth=1)
        misses = np.array([abs(tidy(residual, np.abs(y).max())) for residual in found.residuals])
        scores = {"Σ r²": misses @ misses, "Σ |r|": misses.sum(), "max |r|": misses.max()}
        shown = dict(found.params) if len(found.params) <= 3 else {}
        return "      ".join(f"{name} = {number(value, 3)}" for name, value in (shown | scores).items()) + f"\n{HOW}"

    def _show_handles(self) -> None:
        self.overlay.spots = [shares(self.stage.axes[0], self.points)]

    def pointer(self, action: str, x: float, y: float, handle: int = 0, spot: int = 0) -> None:
        ax = self.stage.axes[0]
        pixel = self.stage.figure.transFigure.transform((x, y))
        place = ax.transData.inverted().transform(pixel)
        inside = ax.bbox.contains(*pixel)
        if action == "tap" and inside:
            self.points = np.vstack([self.points, place])
        elif action == "move":
            self.points[spot] = place
        elif action == "remove" or (action == "drop" and not inside):
            self.points = np.delete(self.points, spot, axis=0)
        else:
            return
        self.redraw()
