"""Drawing a user's text in a figure, whatever its length and script."""

import textwrap
from contextlib import suppress
from functools import cache
from typing import Any
from unicodedata import east_asian_width

from matplotlib import rcParams
from matplotlib.font_manager import FontProperties, findfont, findSystemFonts, fontManager, get_font


def as_written(label: str) -> dict:
    """The keywords that make Matplotlib draw the text as it stands."""
    usual = get_font(findfont(FontProperties()))
    extra = _fonts_for(_lacks(usual, label))
    return {"parse_math": False, "usetex": False, "family": [*rcParams["font.family"], *extra]}


def _lacks(font: Any, characters: str) -> str:
    """Those of the characters that the font cannot draw."""
    return "".join(c for c in characters if c.isprintable() and not font.get_char_index(ord(c)))


@cache
def _fonts_for(missing: str) -> list[str]:
    """Installed fonts that have these characters, plain ones first. Matplotlib's own list may be out of date."""
    names = []
    paths = findSystemFonts() if missing else []
    for path in sorted(paths, key=lambda path: ("Sans" not in path, "Regular" not in path, path)):
        with suppress(RuntimeError, OSError):  # a font that Matplotlib cannot read
            font = get_font(path)
            if (left := _lacks(font, missing)) != missing:
                fontManager.addfont(path)
                names.append(font.family_name)
                missing = left
    return names


def wrapped(label: str, width: float) -> str:
    """Break a label into lines of about so many letters. A Chinese character is as wide as two."""
    wide = sum(east_asian_width(character) in "WF" for character in label)
    width /= 1 + wide / max(len(label), 1)
    return "\n".join(textwrap.fill(line, round(width), break_on_hyphens=False) for line in label.split("\n"))


def label_axis(axis: Any, label: str, width: float) -> None:
    """Name an axis in lines of about so many letters, and write its scale as ×10⁻⁶ in place of 1e−6."""
    axis.set_label_text(wrapped(label, width), **as_written(label))
    with suppress(AttributeError):  # dates and groups have no scale
        axis.get_major_formatter().set_useMathText(True)
