"""How the cells of one column become an array."""

import contextlib
import re
from collections.abc import Callable, Iterator
from itertools import filterfalse, islice
from statistics import mode
from typing import Any

import numpy as np

from lsqkit.common import Progress

from . import cells
from .cells import DAY, HOUR, as_text, decimal_marks, iso_day, kind, split_date, split_number
from .layout import Layout

BLOCK = 1000  # cells converted at a time, so that one odd cell slows only its neighbours
MARKS_POLLED = 100  # numbers that show their decimal mark: plenty to outvote a slip
LONGEST_PADDED = 50  # characters. An array of str pads every cell to the longest
MOST_STEPS_BACK = 0.01  # the share of steps that may go backwards in what is still a running clock

EITHER_MARK = re.compile(r"[-+]?[1-9]\d?\d?[.,]\d\d\d")
NEARLY_A_NUMBER = re.compile(r"[<>≤≥~≈] ?-?[\d.,]+|-?[\d.,]+ ?(±|\+/?-).*|\d+/\d+")  # <0.1, 2.5±0.1, 1/2
DILUTION = re.compile(r"1:(\d0|16|25|32)")
ISO_LINES = re.compile(r"(?:\n\d\d\d\d-\d\d-\d\d(?:[T ][\d:.]{5,18})?)*")


class Column:
    """The cells under one name. Their kind, decimal mark and date order are decided by all of them together."""

    def __init__(self, layout: Layout, index: int, progress: Progress):
        self.separator = layout.grid.separator
        self.numbers = layout.body
        self.index = index
        self.progress = progress
        self.name = "".join(layout.names[index:][:1])
        self.unit = "".join(layout.units[index:][:1])
        self.notes: list[str] = []
        self.cells: list[Any] = [row[index] if index < len(row) else "" for row in layout.rows]
        self.sample = sample = cells.spread([cell for cell in self.cells if cell != ""])
        self.gaps = {cell for cell in sample if kind(cell) == "gap"} | {""}
        values = list(filter(cells.is_value, sample))
        self.written = [cell for cell in values if isinstance(cell, str)]
        words = [cell for cell in sample if kind(cell) == "text" and not (values and NEARLY_A_NUMBER.fullmatch(cell))]
        mostly_values = len(values) >= len(words) or len(set(values)) > len(set(words))
        self.kind = mode([*map(kind, values), "number"]) if mostly_values else "text"
        if words and not self.name and layout.typical[index:][:1] == ("gap",):
            self.kind = "text"  # an instrument's settings, beside its first readings
        if self.kind == "reading":  # under a name, "chr1:500" is text; under none, "temp: 21.5" names its column
            self.kind = "text" if self.name else "number"
            self.name = self.name or mode(split_number(cell)[0] for cell in self.written)
        self.name = self.name or f"column {index + 1}"
        possible = map(decimal_marks, filterfalse(EITHER_MARK.fullmatch, self._marked()))
        telling = (marks for marks in possible if len(marks) == 1)
        self.mark = mode([*islice(telling, MARKS_POLLED), ""])  # empty if no cell tells

    def convert(self, decimal: str, dayfirst: bool | None) -> None:
        """Set `values`, and also `unit` and `notes` if there is something to say about them."""
        if self.kind == "number":
            self.mark = decimal or self._usual_mark()
            self.values = self._numbers(self.mark or ".")
        elif self.kind == "date":
            self.values = self._dates(self._date_order() if dayfirst is None else cells.ORDERS[not dayfirst])
        elif self.kind == "time" and not all(map(DILUTION.fullmatch, self.written)):
            self.values = self._times()
        else:
            words = list(map(as_text, self.cells))
            self.values = np.array(words, str if max(map(len, words)) < LONGEST_PADDED else object)

    def _marked(self) -> Iterator[str]:
        """The numbers that are written with a point or a comma."""
        numbers = self.cells if self.kind == "number" else ()
        return (cell for cell in numbers if isinstance(cell, str) and ("." in cell or "," in cell))

    def _convert(self, dtype: str, one: Callable[[Any], Any], many: Callable[[list[Any]], Any]) -> np.ndarray:
        """Give each block, less its gaps, to `many`, which is quick but fussy. If it objects, give each to `one`."""
        values = np.full(len(self.cells), None, dtype)  # NaN or NaT
        for start in range(0, len(values), BLOCK):
            self.progress.tick()
            filled = [i for i in range(len(values))[start : start + BLOCK] if self.cells[i] not in self.gaps]
            try:
                values[filled] = many([self.cells[i] for i in filled])
            except (ValueError, TypeError):
                values[filled] = [self._checked(one, self.cells[i], self.numbers[i]) for i in filled]
        return values

    def _checked(self, convert: Callable[[Any], Any], cell: Any, row: int) -> Any:
        with contextlib.suppress(ValueError, TypeError, OverflowError):
            return convert(cell)
        if kind(cell) != "gap":
            raise ValueError(
                f"Row {row}, column {self.name!r} holds {as_text(cell)[:60]!r}, which is not a {self.kind} like the "
                "others. Correct or delete it. If another table starts there, move one to a file of its own; "
                f"if that row holds the column names, pass header={row}."
            )

    def _usual_mark(self) -> str:
        """When only numbers such as 1,250 or 1.250 occur, go by the other cells if that is safe, or else ask."""
        doubtful = next(filter(decimal_marks, self._marked()), "")
        hundreds = any(len(cell) == 3 and cell.isdigit() for cell in self.written)  # a 950 beside the 1.250
        if not doubtful:
            return ""
        if "," in doubtful and self.separator == ";":
            return ","
        if self.separator == "," and ("." in doubtful or "$" in doubtful or hundreds):
            return "."
        if "." in doubtful and self.separator != ";" and not hundreds:
            return "."
        row = self.numbers[self.cells.index(doubtful)]
        raise ValueError(
            f"Row {row}, column {self.name!r} holds {doubtful!r}, whose mark could "
            'set off decimals or thousands. Pass decimal="," or decimal="." to say which the file uses for decimals.'
        )

    def _numbers(self, mark: str) -> np.ndarray:
        affixes = mode([split_number(cell)[::2] for cell in self.written] or [("", "")])  # the usual label and unit
        self.unit = affixes[1] or self.unit
        other = ".,".replace(mark, "")
        python_spelling = str.maketrans(mark + "dD", ".ee", other + " '")

        def one(cell: Any) -> float:
            if isinstance(cell, float) and affixes[1] != "%":  # beside 12%, 0.15 could mean either
                return cell
            label, number, unit = split_number(cell)
            if (label, unit) != affixes or not re.fullmatch(cells.NUMBERS[mark], number):
                raise ValueError(cell)
            return float(number.translate(python_spelling))

        def many(block: list[Any]) -> np.ndarray:
            joined = "".join(block)
            if any(affixes) or other in joined or "_" in joined:  # Python reads 1_1 as 11
                raise ValueError("These are not plain numbers.")
            return np.array([cell.replace(",", ".") for cell in block] if mark == "," else block, float)

        return self._convert("f8", one, many)

    def _times(self) -> np.ndarray:
        """Seconds, counting on past midnight. But 1:30 becomes 1.5, which is right for hours and for minutes."""
        short = [cell for cell in self.written if re.fullmatch(r"\d+:\d\d", cell)]
        if short and short != self.written:
            raise ValueError(f"In column {self.name!r}, {short[0]!r} could be hours or minutes. Write it as h:mm:ss.")
        self.unit = "h or min" if short else "s"
        times = self._convert("f8", cells.to_seconds, lambda block: list(map(cells.to_seconds, block)))
        known = ~np.isnan(times)
        latest = times[known].max()
        period = top = DAY
        if re.fullmatch(r"\d\d:\d\d[.,]\d", self.written[0]):  # Excel drops the hour
            period = top = HOUR
        elif times[known].min() >= HOUR and latest // HOUR == 12:  # a 12-hour clock
            period = DAY // 2
        steps = np.diff(times[known], prepend=times[known][0])
        usual_step = np.clip(3 * steps.max(), period / 24, period / 2)
        restarts = steps + period <= usual_step
        forwards = steps.max() < period / 2 and np.mean(steps[~restarts] < 0) < MOST_STEPS_BACK
        if restarts.any() and forwards and latest < top:
            times[known] += period * restarts.cumsum()
            self.notes.append(f"The clock in {self.name!r} starts again, but the times count on.")
        return times / HOUR if short else times

    def _dates(self, order: str) -> np.ndarray:
        def many(block: list[Any]) -> np.ndarray:
            lines = "\n".join(["", *block]).replace("Z", "")
            lines = re.sub(r"\n(\d\d?[-/.]\d\d?[-/.]\d+)", lambda day: "\n" + iso_day(day[1], order), lines)
            if not ISO_LINES.fullmatch(lines):
                raise ValueError("These are not ISO dates.")
            return np.array(lines.split("\n")[1:], "M8[us]")

        _, clocks, zones = zip(*map(split_date, self.written))
        if any(zones):
            self.notes.append(f"The times in {self.name!r} were converted to UTC.")
        dates = self._convert("M8[us]", lambda cell: cells.to_date(cell, order), many)
        days = dates.astype("M8[D]")
        return dates if any(clocks) or (dates > days).any() else days

    def _date_order(self) -> str:
        """The order of day and month that fits the most dates, if any needs one."""
        if all(iso_day(split_date(cell)[0], "") for cell in self.written):
            return ""
        days = set(re.sub(r"[ T]\d\d?:.*", "", "\n".join(map(str, self.cells))).split("\n"))
        day_first, month_first = ({iso_day(split_date(day)[0], order) for day in days} - {""} for order in cells.ORDERS)
        doubt = f"In column {self.name!r}, dates such as {self.written[0]!r} could start with the"
        if len(day_first) == len(month_first) and any(day[5:7] != day[8:] for day in day_first):
            raise ValueError(f"{doubt} day or the month. Pass dayfirst=True or dayfirst=False.")
        if len(day_first) > len(month_first) and not re.search(r"\d{4}", self.written[0]):
            years = {day[:4] for day in day_first}
            if len({day[8:] for day in day_first}) < min(len(years), 4):  # in 25/01/03, 25/01/11 the year is first
                raise ValueError(f"{doubt} year. Write four-digit years, or pass dayfirst=True if the day comes first.")
        return cells.ORDERS[len(day_first) < len(month_first)]
