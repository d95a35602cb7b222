"""Cells, from whatever kind of file: a `Grid` of them, and what each holds (a number, date, time, gap or text)."""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime
from functools import lru_cache
from typing import Any

Cell = str | float  # only a workbook has floats

MOST_CELLS = 20_000_000  # up to two gigabytes while they are read
MOST_COLUMNS = 16_384  # as in Excel
MOST_DAYS_KEPT = 50_000  # in a cache, since a logger or an archive writes each day many times
ORDERS = ("%d %m", "%m %d")
VALUES = {"number", "reading", "date", "time"}  # a reading is a number behind a label, as in "temp: 21.5"

# Full-width characters, typographic dashes and unbreakable spaces, as their plain forms.
PLAIN = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)} | str.maketrans("−–—’\xa0\u202f\u2009", "---'   ")
SPREADSHEET_ERROR = r"#n/a|#nv|#[a-z/0]+[!?]|err:\d+"
COMMENT = rf"(?i:(?!{SPREADSHEET_ERROR}))(#+|%+|//) *"
GAP = (
    rf"(?i)|-+|\*+|\.+|\?|n/?a|n\.[ad]\.|[-+]?nan|nat|null|none|missing|<na>|{SPREADSHEET_ERROR}"
    r"|(?-i:MM)|.*[:=] *nan.?.?.?"  # as NOAA's buoys and as a failed sensor write it
)
UNIT = (
    r"(?:[pnµμumcdhkMG]?(?:[smgAVWJNKLlΩCFTH]|Hz|Pa|eV|mol|bar|rad|[oO]hms?)"  # SI
    r"|sec|min|hr?|yr|ft|lb|mph|rpm|ppm|dB|atm|psi|[tT]orr|mmHg|Bq|cps|lu?x|a\.u\.|[秒米克]|厘米"
    r"|°[CF]?|\*[CF]|℃|deg[CF]?|%(?:RH)?"
    r"|(?:(?i:second|volt|amp|ampere|kelvin|celsius)|minute|hour|day|year|metre|meter|gram|degree|count)s?"
    r")(?:\^?-?\d|[⁻¹²³]+)?"  # perhaps to a power
)
LABEL = r"[^\W\d][\w./]*(?: (?![\d.])[\w./]+){0,2}(?: ?[(\[][^)\]]{1,9}[)\]])? ?[:=] *"
LABELLED = rf"^((?:{LABEL})?)"
SYMBOL = rf"( ?[$€£¥￥₹‰] *|^% *|(?<=\d) ?{UNIT}(?:/{UNIT})?$|$)"
CODE = r"\d[A-Z]|\d+[ABD-Z]"  # 2C and 12A are more often names than measurements, unlike 21C
TIMES_TEN = r"(?<=\d) ?[x×*] ?10\^"
ACCOUNTANTS_MINUS = r"^\((.*)\)$|^([\d.,]*[.,]\d+)-$"  # (3.50) or 3.50-; but "1990-" is a span of years
EXPONENT = r"(?:e[-+]?\d+|d[-+]\d+)?"
NUMBERS = {  # by decimal mark. The other mark, a space or a tick may set off thousands, or India's lakhs
    ".": rf"(?i)[-+]?(([1-9]\d?\d?((,\d\d)*[, ']\d\d\d)+|\d+)(\.\d*)?|\.\d+){EXPONENT}|[-+]?inf(inity)?",
    ",": rf"(?i)[-+]?(([1-9]\d?\d?([. ']\d\d\d)+|\d+)(,\d*)?|,\d+){EXPONENT}|[-+]?inf(inity)?",
}

MONTH = (
    "jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?|oct(?:ober)?"
    "|nov(?:ember)?|dec(?:ember)?"
)
PART = rf"(?:\d{{1,4}}(?:st|nd|rd|th)?|{MONTH})"
DATE = (
    rf"((mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?{PART}[-/. 年] ?{PART}[-/., 月]+\d+日?"
    rf"|\d{{4}}([-/]\d\d|年\d+月)|({MONTH})[- ]\d{{4}}"  # a month alone
)
NAMED_FORMS = ("%d %b %Y", "%d %b %y", "%b %d %Y", "%b %d %y", "%b %Y", "%Y %b %d")  # of a day that names its month
CLOCK_AND_ZONE = r"[t ,]+(\d\d?:[\d:]+(?:[.,]\d+)?(?: ?[ap]m)?) ?(?:z|utc|gmt|([-+][\d:]+))?$|$"
CLOCK = r"(?i)(?:(\d+) days?,? )?(\d+):([0-5]\d)(?::([0-5]\d))?([.,]\d+)? ?([ap]m)?"


class Grid(dict):
    """The rows that are not blank, by their numbers. These count from 1, as the user does.

    A workbook has no `separator`, and a space stands for any run of white space. The rows of data are `quoted` if
    they open with a quotation mark.
    """

    def __init__(self, rows: Iterable, separator: str = "", quoted: bool = False):
        self.update((number, row) for number, row in enumerate(map(tuple, rows), 1) if row.count("") < len(row))
        self.separator = separator
        self.quoted = quoted

    def line(self, number: int) -> str:
        """A row, to be quoted in a message."""
        return (self.separator.strip() or " ").join(filter(None, map(as_text, self[number])))[:200]


def check_extent(height: int, width: int) -> None:
    if height * width > MOST_CELLS or width > MOST_COLUMNS:
        raise ValueError(
            f"The data span {height:,} rows and {width:,} columns, and the limit is {MOST_CELLS:,} cells in "
            f"{MOST_COLUMNS:,} columns. Delete any stray cells far from the table, or split the file."
        )


def plain(cell: Cell) -> str:
    return str(cell).translate(PLAIN)


def as_text(cell: Cell) -> str:
    return cell if isinstance(cell, str) else f"{cell:.15g}"


def split_number(cell: Cell) -> tuple:
    """The label, the number, and its unit or currency. The number has e for ×10^, and − for an accountant's minus."""
    _, label, rest = re.split(LABELLED, plain(cell))
    before, symbol, after = re.split(SYMBOL, rest, maxsplit=1)
    number = re.sub(TIMES_TEN, "e", before + after)
    return label.strip(" :="), re.sub(ACCOUNTANTS_MINUS, r"-\1\2", number), symbol.strip()


def decimal_marks(cell: str) -> str:
    """The decimal marks under which this is a number: both for 1,250, and neither for a word."""
    number = split_number(cell)[1]
    return "".join(mark for mark in NUMBERS if re.fullmatch(NUMBERS[mark], number))


def split_date(cell: Cell) -> list:
    """The day, the time and the offset from UTC. The last two may be None."""
    return re.split(CLOCK_AND_ZONE, plain(cell).lower())[:3]


@lru_cache(MOST_DAYS_KEPT)
def iso_day(day: str, order: str) -> str:
    """A day as ISO writes it, or else "". The `order`, such as "%d %m", serves if the day does not show its own."""
    if re.fullmatch(DATE, day):
        parts = " ".join(re.findall(rf"\d+|(?={MONTH})...", day))
        for form in NAMED_FORMS if re.search(MONTH, day) else (f"{order} %Y", f"{order} %y", "%Y %m %d", "%Y %m"):
            with suppress(ValueError):
                return str(datetime.strptime(parts, form).date())
    return ""


@lru_cache(4096)
def kind(cell: Cell) -> str:
    """One of the VALUES, or "gap", or "text"."""
    if isinstance(cell, float):
        return "number"
    if re.fullmatch(GAP, plain(cell)):
        return "gap"
    if decimal_marks(cell) and not re.fullmatch(CODE, cell):
        return "reading" if split_number(cell)[0] else "number"
    if re.fullmatch(CLOCK, plain(cell)):
        return "time"
    return "date" if any(iso_day(split_date(cell)[0], order) for order in ORDERS) else "text"


def is_value(cell: Cell) -> bool:
    return kind(cell) in VALUES


def spread(items: Any, count: int = 100) -> list:
    """A sample that shows the whole: the first items, the last few, and about as many again from between."""
    rest = items[count:]
    return [*items[:count], *rest[: -10 : len(rest) // count + 1], *rest[-10:]]
