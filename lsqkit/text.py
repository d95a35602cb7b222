"""Rounding and escaping: numbers as a scientist writes them, and users' text kept as text."""

import html
import re
import sys
from collections.abc import Iterable
from math import inf, isfinite, isnan

from .common import Strings

Rows = list[Strings]  # of a table, with its header first

DIGITS = 15  # that a float can be trusted with
SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
SPELLINGS = str.maketrans(
    {"χ": "chi", "Σ": "sum", "σ": "sigma", "√": "sqrt", "∞": "inf", "±": "+/-", "…": "..."}
) | str.maketrans("×−–⁻⁰¹²³⁴⁵⁶⁷⁸⁹", "x---0123456789")


def number(value: float, digits: int = 4) -> str:
    """Round to significant digits, keeping whole numbers below ten million whole."""
    if isnan(value):
        return "–"
    return f"{value:.0f}" if 10**digits - 0.5 <= abs(value) < 1e7 else f"{value + 0.0:.{digits}g}"


def rounded(value: float, uncertainty: float) -> str:
    """Round a value at the second significant digit of its uncertainty."""
    if not (0 < uncertainty < inf and isfinite(value)):
        return number(value, 6)
    place = _exponent(uncertainty, 1) - 1
    value = round(float(value), -place)
    decimals = _exponent(value) - place
    if decimals > DIGITS:
        return f"{value:.16g}"
    if _is_plain(value, place):
        return f"{value:z.{max(-place, 0)}f}"
    return f"{value:.{decimals}e}" if value else "0"


def rounded_limit(limit: float, value: float, uncertainty: float) -> str:
    """Round one end of a lopsided interval: more coarsely if it is far from the value, and more finely near 0."""
    step = max(uncertainty, abs(limit - value) / 10)
    return rounded(limit, min(step, abs(limit) or uncertainty))


def plus_minus(value: float, uncertainty: float) -> str:
    """A value and its uncertainty. Very large or small ones share a power of ten: (9.83 ± 0.22) × 10⁻⁷."""
    if not 10**-DIGITS * abs(value) < uncertainty < inf:
        return times_ten(f"{rounded(value, uncertainty)} ± {number(uncertainty, 2)}")
    place = _exponent(uncertainty, 1) - 1
    power = 0 if _is_plain(value, place) else _exponent(max(abs(value), uncertainty))
    parts = (round(float(part) / 10.0**power, power - place) for part in (value, uncertainty))
    both = " ± ".join(f"{part:z.{max(power - place, 0)}f}" for part in parts)
    return times_ten(f"({both})e{power:+}") if power else both


def _is_plain(value: float, place: int) -> bool:
    """Is a value that ends at this power of ten written out in full?"""
    return place < 4 and (place > -8 or abs(value) >= 1e-3)


def _exponent(value: float, decimals: int = 12) -> int:
    """The power of ten in scientific notation, once the value is rounded: 9.96 is 1.0e+01 to one decimal."""
    return int(f"{value:.{decimals}e}".split("e")[1])


def times_ten(numbers: str) -> str:
    """Write 1.5e-07 as 1.5 × 10⁻⁷."""
    return re.sub(r"e([-+]\d+)", lambda match: " × 10" + str(int(match[1])).translate(SUPERSCRIPTS), numbers)


def p_value(p: float) -> str:
    return "p < 1e-300" if p == 0 else f"p = {p:#.2g}"


def listing(items: Iterable, most: int = 8, joint: str = "") -> str:
    """Join items as "a, b and c", or else by the `joint`, and count those beyond the first few."""
    words = list(map(str, items))
    if len(words) > most:
        words[most:] = [f"{len(words) - most} more"]
    if not joint:
        words[-2:] = [" and ".join(words[-2:])]
    return (joint or ", ").join(words)


def printable(text: str) -> str:
    """Spell out the characters that standard output cannot encode, as when Windows redirects it to a file."""
    encoding = getattr(sys.stdout, "encoding", None) or "utf-8"
    try:
        text.encode(encoding)
    except UnicodeError:
        text = re.sub("[⁻⁰¹²³⁴-⁹]+", r"^\g<0>", text).translate(SPELLINGS)
    return text.encode(encoding, "backslashreplace").decode(encoding)


def for_plot(text: str) -> str:
    """Stop Matplotlib from reading dollar signs as mathematics."""
    return text.replace("$", r"\$")


def for_html(text: str) -> str:
    """Escape markup. MathJax would typeset what follows $ or a backslash, unless that stands in its own element."""
    return re.sub(r"[$\\]", r"<span>\g<0></span>", html.escape(text))


def text_table(rows: Rows, notes: Strings) -> str:
    """Lay out a header and its rows in aligned columns, with notes below."""
    widths = [max(map(len, column)) for column in zip(*rows)]
    lines = ["  ".join(map(str.rjust, row, widths)).rstrip() for row in rows]
    return printable("\n".join(lines + notes))


def html_table(rows: Rows, notes: Strings) -> str:
    """The same table for a notebook."""
    lines: Strings = []
    for row in rows:
        tag = "td" if lines else "th"
        cells = "".join(f'<{tag} style="padding:0.3em 0.6em">{for_html(cell)}</{tag}>' for cell in row)
        lines.append(f"<tr>{cells}</tr>")
    header, *body = lines
    table = f'<table style="margin-left:0"><thead>{header}</thead><tbody>{"".join(body)}</tbody></table>'
    return f"{table if body else ''}<p>{'<br>'.join(map(for_html, notes))}</p>"
