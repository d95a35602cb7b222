"""A figure that redraws quickly: its axes are rendered once, and only what moves is drawn on each frame."""

from collections.abc import Callable
from io import BytesIO
from typing import Any

from matplotlib import style
from matplotlib.artist import Artist, getp, setp
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image

from .lettering import wrapped

Drawing = Callable

VIEW = ("xlim", "ylim", "xscale", "yscale", "xlabel", "ylabel", "title")  # the background serves until one changes
DENSITY = 2  # pixels of the picture for each pixel of the page


class Stage:
    """Panels side by side. Each frame is blitted: drawn over a saved copy of what `backdrop` drew.

    `first` draws a trial frame, which settles the layout and the legend. `alt` describes that frame, in a sentence for
    those who cannot see it.
    """

    @style.context("lsqkit.lesson")
    def __init__(self, panels: int, backdrop: Drawing | None, first: Drawing):
        self.width = 750 if panels == 1 else 900  # pixels of the page
        self.figure = Figure((self.width / 100, 3.6), 100 * DENSITY)
        self.canvas = FigureCanvasAgg(self.figure)
        self.axes = self.figure.subplots(1, panels, squeeze=False)[0]
        if backdrop:
            backdrop(*self.axes)
        self.fixed = set(self.figure.findobj())
        setp(self.axes, prop_cycle=None)
        first(*self.axes)
        self.extents = {ax: ax.dataLim.frozen() for ax in self.axes}  # axes that scale themselves never shrink below it

        entries = {label: handle for ax in self.axes for handle, label in zip(*ax.get_legend_handles_labels())}
        if entries and not any(ax.legend_ for ax in self.axes):  # above the panels, where it can cover no data
            self.figure.legend(entries.values(), entries, loc="outside upper center", ncols=4)
        plots = [f"{ax.get_ylabel() or 'values'} against {ax.get_xlabel() or 'x'}" for ax in self.axes]
        showing = f", showing {'; '.join(entries)}" if entries else ""
        self.alt = f"A plot of {', beside one of '.join(plots)}{showing}.".replace("\n", " ")
        self._render_background()

    def moving(self) -> Any:
        """What the last frame added to the backdrop, from the back to the front."""
        # `ax.clear` makes new titles and a new ground. Those belong to the background, and cannot be removed.
        added = [a for ax in self.axes for a in ax.get_children() if a not in self.fixed and a._remove_method]
        return sorted(added, key=Artist.get_zorder)

    def view(self) -> list:
        """The limits and labels of the panels."""
        return [getp(ax, name) for ax in self.axes for name in VIEW]

    def _render_background(self) -> None:
        self.rendered = self.view()
        setp(self.moving(), animated=True)  # a full draw leaves such artists out
        self.figure.set_layout_engine("constrained")
        self.canvas.draw()
        self.figure.set_layout_engine("none")  # so that the axes stay where the background has them
        self.background = self.canvas.copy_from_bbox(self.figure.bbox)

    @style.context("lsqkit.lesson")
    def show(self, draw: Drawing) -> tuple[bytes, Any]:
        """Replace the last frame by what `draw(*axes)` draws. Return it as a JPEG, with what `draw` returned."""
        for artist in self.moving():
            artist.remove()
        for ax, extent in self.extents.items():
            ax.dataLim.set(extent.frozen())
            ax.containers.clear()
            ax.set_prop_cycle(None)
        result = draw(*self.axes)
        if self.view() != self.rendered:
            self._render_background()
        self.canvas.restore_region(self.background)
        for artist in self.moving():
            self.figure.draw_artist(artist)
        pixels = Image.frombuffer("RGBX", self.canvas.get_width_height(), self.canvas.buffer_rgba())
        buffer = BytesIO()
        pixels.save(buffer, "jpeg", quality=90, subsampling=0)
        return buffer.getvalue(), result

    def still(self, caption: str) -> bytes:
        """The last frame as a PNG, with a caption to stand in for the sliders."""
        lines = wrapped(caption, self.width // 8)
        words = self.figure.text(0.01, 0, lines, va="top", size=11, color="#444444", parse_math=False)
        buffer = BytesIO()
        self.figure.savefig(buffer, format="png", dpi=125, bbox_inches="tight")
        words.remove()
        return buffer.getvalue()
