"""How the cells of a column become an array."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import datetime
from itertools import chain, filterfalse, islice
from statistics import mode

import numpy as np

from lsqkit.common import Array, Strings, counted

from .cells import (
    CLOCK,
    NUMBERS,
    ORDERS,
    Cell,
    as_text,
    decimal_marks,
    is_value,
    iso_day,
    kind,
    plain,
    split_date,
    split_number,
    spread,
)
from .layout import Layout

HOUR = 3600
DAY = 24 * HOUR
BLOCK = 1000  # cells converted at a time, so that one odd cell slows only its neighbours
MARKS_POLLED = 100  # numbers that may show their decimal mark: plenty to outvote a slip
LONGEST_PADDED = 50  # characters. An array of str pads every cell to the longest
MOST_STEPS_BACK = 0.01  # the share of steps that may go backwards in what is still a running clock

EITHER_MARK = re.compile(r"[-+]?[1-9]\d?\d?[.,]\d\d\d")
NEARLY_A_NUMBER = r"[<>≤≥~≈] ?-?[\d.,]+|-?[\d.,]+ ?(±|\+/?-).*|\d+/\d+"  # <0.1, 2.5±0.1, 1/2
BRACKETS = r"^[(\[](.*)[)\]]$|^-$"  # round a unit; or a dash for none
NUMERIC_DAY = r"\n(\d\d?[-/.]\d\d?[-/.]\d+)"
ISO_LINES = r"(?:\n\d\d\d\d-\d\d-\d\d(?:[T ][\d:.]{5,18})?)*+"
DILUTION = r"1:(\d0|16|25|32)"
# By decimal mark, the swaps that make it a point, and make NumPy refuse any other point. With no mark, it takes none.
MARK_SWAPS = {".": [], ",": [(".", "?"), (",", ".")], "": [(".", "?")]}


def to_seconds(clock: str) -> float:
    """Read h:mm:ss, h:mm or a stopwatch's m:ss.s, with or without AM or PM."""
    if not (match := re.fullmatch(CLOCK, plain(clock).lower())):
        raise ValueError(clock)
    days, hours, minutes, seconds, fraction, half = match.groups("")
    if fraction and not seconds:
        hours, minutes, seconds = "0", hours, minutes
    hour = int(hours) % 12 + 12 * (half == "pm") if half else int(hours) + 24 * int(days or 0)
    return HOUR * hour + 60 * int(minutes) + float("0" + seconds + fraction.replace(",", "."))


class Column:
    """The cells under one name. Their `kind`, decimal `mark` and date order are decided by all of them together."""

    def __init__(self, layout: Layout, index: int):
        name, unit, usual, *cells = layout.columns[index]
        self.cells = np.array(cells, object)
        self.unit = re.sub(BRACKETS, r"\1", unit)
        self.layout = layout
        self.index = index
        self.sample = spread([cell for cell in cells if cell != ""])
        self.gaps = ["", *layout.missing, *{cell for cell in self.sample if kind(cell) == "gap"}]
        values = list(filter(is_value, self.sample))
        self.written = [cell for cell in values if isinstance(cell, str)]
        self.affixes = label, _ = mode(split_number(cell)[::2] for cell in self.written or [""])
        self.name = name or label or f"column {index + 1}"

        words = [
            cell
            for cell in self.sample
            if kind(cell) == "text" and not (values and re.fullmatch(NEARLY_A_NUMBER, cell))  # a faulty value
        ]
        mostly_words = len(words) > len(values) and len(set(words)) >= len(set(values))
        settings = words and not name and usual == "gap"  # an instrument's, beside its first readings
        self.kind = "number" if label else mode([*map(kind, values), "number"])
        if mostly_words or settings or name and label:  # under a name, "chr1:500" is text
            self.kind = "text"

        polled = map(decimal_marks, islice(filterfalse(EITHER_MARK.fullmatch, self._marked()), MARKS_POLLED))
        self.mark = mode([marks for marks in polled if len(marks) == 1] or [""])  # empty if no cell tells

    def _marked(self) -> Iterator[str]:
        """The numbers that are written with a point or a comma."""
        numbers = self.cells if self.kind == "number" else ()
        return (cell for cell in numbers if isinstance(cell, str) and ("." in cell or "," in cell))

    def usual_mark(self) -> str:
        """When only numbers such as 1,250 or 1.250 occur, go by the separator if that is safe, or else ask."""
        separator = self.layout.grid.separator
        doubtful = next(filter(decimal_marks, self._marked()), "")
        hundreds = any(re.fullmatch(r"\d\d\d", cell) for cell in self.written)  # a 950 beside the 1.250
        if not doubtful:
            return ""
        if separator == ";" and "," in doubtful:
            return ","
        if separator == "," and (hundreds or "$" in doubtful) or separator != ";" and "." in doubtful and not hundreds:
            return "."
        row = self.layout.body[list(self.cells).index(doubtful)]
        raise ValueError(
            f"Row {row}, column {self.name!r} holds {doubtful!r}, whose mark could set off decimals or thousands. "
            'Pass decimal="," or decimal="." to say which the file uses for decimals.'
        )

    def values(self, dayfirst: bool | None) -> Array:
        """The array. This also sets `unit`, and adds to the layout's notes, if the cells call for it."""
        if self.cells.dtype == float:  # NumPy has read them
            return self.cells
        if self.kind == "number":
            return self._numbers(self.mark or self.usual_mark() or ".")
        if self.kind == "date":
            return self._dates(self._date_order() if dayfirst is None else ORDERS[not dayfirst])
        if self.kind == "time" and not all(re.fullmatch(DILUTION, cell) for cell in self.written):
            return self._times()
        words = list(map(as_text, self.cells))
        return np.array(words, str if max(map(len, words)) < LONGEST_PADDED else object)

    def _converted(self, dtype: str, one: Callable, many: Callable) -> Array:
        """Give each block, less its gaps, to `many`, which is quick but fussy. If it objects, give each to `one`.

        `many` need only respell the cells, since NumPy parses text as it stores it.
        """
        values = np.full_like(self.cells, None, dtype)  # NaN or NaT
        filled = np.flatnonzero(~np.isin(self.cells, self.gaps))
        for block in counted(np.array_split(filled, len(filled) // BLOCK + 1), f"Reading {self.name!r}, blocks"):
            with suppress(ValueError, TypeError):
                values[block] = many(self.cells[block].tolist())
                continue
            for place in block:
                cell = self.cells[place]
                try:
                    values[place] = one(cell)
                except (ValueError, TypeError, OverflowError):
                    if kind(cell) != "gap":
                        row = self.layout.body[place]
                        raise ValueError(
                            f"Row {row}, column {self.name!r} holds {as_text(cell)[:60]!r}, which is not a {self.kind} "
                            "like the others. Correct or delete it. If another table starts there, move one to a file "
                            f"of its own; if that row holds the column names, pass header={row}."
                        ) from None
        return values

    def _numbers(self, mark: str) -> Array:
        _, unit = self.affixes
        self.unit = unit or self.unit
        other = ".,".replace(mark, "")
        python_spelling = str.maketrans(mark + "dD", ".ee", other + " '")

        def one(cell: Cell) -> float:
            if isinstance(cell, float) and unit != "%":  # beside 12%, 0.15 could mean either
                return cell
            label, number, symbol = split_number(cell)
            if (label, symbol) != self.affixes or not re.fullmatch(NUMBERS[mark], number):
                raise ValueError(cell)
            return float(number.translate(python_spelling))

        def many(block: Strings) -> Strings:
            joined = "\0".join(block)
            if any(self.affixes) or other in joined or "_" in joined:  # Python reads 1_1 as 11
                raise ValueError("These are not plain numbers.")
            return joined.replace(",", ".").split("\0") if mark == "," else block

        return self._converted("f8", one, many)

    def _times(self) -> Array:
        """Seconds, counting on past midnight. But 1:30 becomes 1.5, which is right for hours and for minutes."""
        short = [cell for cell in self.written if re.fullmatch(r"\d+:\d\d", cell)]
        if short and short != self.written:
            raise ValueError(f"In column {self.name!r}, {short[0]!r} could be hours or minutes. Write it as h:mm:ss.")
        self.unit = "h or min" if short else "s"
        times = self._converted("f8", to_seconds, np.vectorize(to_seconds))
        known = times[times >= 0]
        period = top = DAY
        if re.fullmatch(r"\d\d:\d\d[.,]\d", self.written[0]):  # Excel drops the hour
            period = top = HOUR
        elif known.min() >= HOUR and known.max() // HOUR == 12:  # a 12-hour clock
            period = DAY // 2
        steps = np.diff(known, prepend=known[0])
        restarts = steps + period <= np.clip(3 * steps.max(), period / 24, period / 2)
        forwards = steps.max() < period / 2 and np.mean(steps[~restarts] < 0) < MOST_STEPS_BACK
        if restarts.any() and forwards and known.max() < top:
            times[times >= 0] += period * restarts.cumsum()
            self.layout.notes.append(f"The clock in {self.name!r} starts again, but the times count on.")
        return times / HOUR if short else times

    def _dates(self, order: str) -> Array:
        """Days, with or without a time. One that names a zone becomes UTC."""

        def one(cell: str) -> int:
            day, clock, zone = split_date(cell)
            midnight = datetime.fromisoformat(f"{iso_day(day, order)}T00:00{zone or 'Z'}")
            seconds = to_seconds(clock or "0:00")
            if seconds > DAY:
                raise ValueError(cell)
            return round(1e6 * midnight.timestamp() + 1e6 * seconds)  # microseconds since 1970, as NumPy counts

        def many(block: Strings) -> Strings:
            lines = "\n".join(["", *block]).replace("Z", "")
            lines = re.sub(NUMERIC_DAY, lambda day: "\n" + iso_day(day[1], order), lines)
            if not re.fullmatch(ISO_LINES, lines):
                raise ValueError("These are not ISO dates.")
            return lines.split("\n")[1:]

        _, clocks, zones = zip(*map(split_date, self.written))
        if any(zones):
            self.layout.notes.append(f"The times in {self.name!r} were converted to UTC.")
        dates = self._converted("M8[us]", one, many)
        days = dates.astype("M8[D]")
        return dates if any(clocks) or (dates > days).any() else days

    def _date_order(self) -> str:
        """The order of day and month that fits the most dates, if any needs one."""
        if all(iso_day(split_date(cell)[0], "") for cell in self.written):
            return ""
        for cells in spread(self.cells), self.cells:  # a sample is usually enough
            days = {split_date(cell)[0] for cell in cells}
            day_first, month_first = ({iso_day(day, order) for day in days} - {""} for order in ORDERS)
            lead = len(day_first) - len(month_first)
            if lead:
                break
        opening = f"In column {self.name!r}, dates such as {self.written[0]!r} could start with the"
        if not lead and any(day[5:7] != day[8:] for day in day_first):
            raise ValueError(f"{opening} day or the month. Pass dayfirst=True or dayfirst=False.")
        if lead > 0 and not re.search(r"\d{4}", self.written[0]):
            years = {day[:4] for day in day_first}
            if len({day[8:] for day in day_first}) < min(len(years), 4):  # in 25/01/03, 25/01/11 the year is first
                raise ValueError(
                    f"{opening} year. Write four-digit years, or pass dayfirst=True if the day comes first."
                )
        return ORDERS[lead < 0]


def fill(columns: list[Column], layout: Layout, pieces: Strings) -> None:
    """Have NumPy read all of a long text, into columns that so far hold only its two ends.

    NumPy is far quicker, but raises at a row of another width. If there are only numbers, it converts them too.
    """
    first = layout.body[0]
    between = layout.grid.separator
    if list(layout.grid)[-len(layout.body) :] != layout.body:
        raise ValueError("The table has a footer, or remarks amid its data.")
    numeric = all(column.kind == "number" and not any(column.affixes) for column in columns)
    swaps = []  # of old text for new
    if numeric:
        swaps = [(gap, "nan") for column in columns for gap in column.gaps if gap]
        swaps += MARK_SWAPS[max(column.mark or column.usual_mark() for column in columns)]

    def lines_of(piece: str) -> Strings:
        piece = "\n" + piece  # so that the start of the first line can be told too
        for old, new in swaps:
            piece = piece.replace(old, new)
        if numeric and between != " ":  # then a cell may be empty: after a separator, or first in its line
            piece = re.sub(rf"\{between}(?=[{between}\n])", f"{between}nan", piece)
            piece = re.sub(rf"\n\{between}", f"\nnan{between}", piece)
        return piece[1:].splitlines(True)

    rows = np.loadtxt(
        chain.from_iterable(map(lines_of, counted(pieces, "Reading blocks of the file"))),
        float if numeric else object,
        comments=None,
        delimiter=between.strip(" ") or None,
        converters=None if numeric else str.strip,
        skiprows=first - 1,
        quotechar='"',
        ndmin=2,
    )
    if not numeric and tuple(rows[0]) != layout.grid[first]:
        raise ValueError("NumPy splits the lines in another way.")
    for column, cells in zip(columns, rows.T, strict=True):
        column.cells = cells
