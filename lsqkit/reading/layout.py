"""Where the table is in a grid.

The data are found first. The commonest sort of row is the typical one. The block of data runs from the first such row
to the last, and on through any neighbours that hold no words. Only the rows just above that block can give the names.
"""

import bisect
import functools
import re
from collections import Counter
from itertools import filterfalse

from .cells import UNIT, VALUES, as_text, is_value, kind, spread
from .grids import COMMENT, Grid, check_extent

NO_DATA = "The file has no data: it is empty, or has no numbers or dates in columns of their own."
MOST_TOTALS = 10  # rows of totals and other statistics at the foot

UNITS = re.compile(rf"[(\[].*[)\]]|(?:1|10\^-?\d+|{UNIT})?(?:(?:^|[/·* ]){UNIT})+")  # (any), m/s², 1/s, 10^-3 m
# A slip of the finger: 6.4o, l.5 or O7, but not 1/s, 10K or 2nd.
SLIP = re.compile(r"(?!1/|10\^|\d+[A-HJ-NP-Z]$|.*[^\W\d]{2})(?:[-+<>~]?[.,]?\d.*|.?[.,]\d+|[OolI]\d+|[Oo])")
ORDINARY = re.compile(r"[-+.$]*\d|NA$|$|\w[^:=]*[:=] *-?\d")  # the start of a number, a gap or a reading
NAME_MARK = re.compile(r"^##$|^(#+|//) *(?=\S)(?!of )")  # before the first name, unless that is "# of drops"

# These look at a whole row, with a tab between its cells.
# "% yield" is a name.
COMMENT_OR_RULE = re.compile(rf"(?!% \w+\t){COMMENT.pattern}|([-=_:]{{3,}}\t?)+$", re.I)
YEARS = re.compile(r"([^\t]*[^\d\t][^\t]*\t)+((1[789]|20)\d\d(\t|$)){3,}")
NOT_NAMES = re.compile(
    r"(?i)(.*\t)?(the|of|and|are|was|were|please|this)(\t.*)?|.*(!|\.\.\.|<<<)"  # prose
    r"|#.*(\b(the|with|please|are|is)\b|\t(in|at|on|by|for|per)\t).*|#\D*(19|20)\d\d"  # prose in a comment
    r"|([^\t]*[:=]|[xy]_?units?)\t[^\t]*[^\t:]|#\w+=.*"  # a setting
    r"|[^\t]*\t[-+]?(\d\d|\d?[.,]\d)[\d.,e+-]*"  # a setting whose value is no channel's number
)
CREDIT = re.compile(r"(?i)(^|\t)((operator|student|author|name|title|experiment|group|lab)( \w\w?)?|.*:)(\t|$)")
LETTERS = re.compile(r"(?!.*(\w).*\1)\w(\t\w)*")  # "m, L" are as likely names as units
TOTAL = r"(grand )?totals?|sum(me)?|[合总]计|mean|average|avg|median|st(an)?d[^\t]*dev[^\t]*|std|mittelwert|平均值?"
SUMMARY = re.compile(rf"({TOTAL})[^\w\t]*(\t|$)", re.I)
STATISTIC = re.compile(rf"({TOTAL}|min|max|minimum|maximum|sd|se|sem|variance|count|n)[^\w\t]*(\t|$)", re.I)


def typical_row(grid: Grid, numbers: list[int]) -> tuple[str, ...]:
    """The kinds of cell in the commonest sort of row that holds values."""
    counts: Counter[tuple[str, ...]] = Counter()
    for number in spread(numbers):
        kinds = tuple(map(kind, grid.rows[number]))
        if VALUES & set(kinds):
            counts[kinds] += not COMMENT.match(str(grid.rows[number][0]))

    def merit(kinds: tuple[str, ...]) -> tuple[int, ...]:
        """A setting seldom holds two values or comes twice in one form, and it opens with a word."""
        values = sum(map(kinds.count, VALUES))
        return min(values, counts[kinds], 2), counts[kinds], kinds[0] != "text", values

    return max(counts, key=merit, default=())


class Row:
    """What one row can be, going by its cells in the columns where the `typical` row has values."""

    def __init__(self, grid: Grid, typical: tuple[str, ...], number: int):
        cells = list(map(as_text, grid.rows[number])) or [""]
        words = [cell for cell in cells if kind(cell) != "gap"]
        over = [(cell, usual) for cell, usual in zip(cells + [""] * len(typical), typical) if usual in VALUES]
        filled = [kind(cell) != "gap" for cell, _ in over]
        fitting = [bool(SLIP.fullmatch(cell)) if kind(cell) == "text" else kind(cell) == usual for cell, usual in over]
        self.number = number
        self.cells = [NAME_MARK.sub("", cells[0]), *cells[1:]]
        self.text = "\t".join(words)
        self.size = len(words)
        self.is_full = all(filled[-1:])
        self.has_data = any(fitting)
        self.has_values = self.has_data or any(map(is_value, cells))
        self.is_ragged = grid.separator == " " and len(cells) != len(typical)
        self.is_data = self.has_data and fitting == filled and not self.is_ragged
        self.is_typical = self.is_data and sum(filled) >= len(filled[:2]) and kind(cells[0]) == typical[0]
        # A lone word is a remark, but "Run 3,," may be a label whose values are missing.
        self.is_remark = not self.has_data and (any(filled) or len(cells) == 1 or ": " in cells[0])
        self.is_comment = COMMENT_OR_RULE.match("\t".join(filter(None, cells))) and not self.is_typical  # not "#1, 2.5"

        # A title fills only the first column. Names may hold numbers, as in "wavelength, 10, 20".
        spanning = any(filled[1:] or filled) or grid.quoted and len(words) + 1 == len(typical) > 2
        self.is_heading = spanning and not self.is_data and not NOT_NAMES.fullmatch(self.text)
        self.is_names = self.is_heading and (len(words) > 2 or not self.has_data)
        known = [bool(UNITS.fullmatch(cell)) for cell in self.cells if kind(cell) != "gap"]
        indented = cells[0] in ("", "-", "##") and (words or "-" in cells)
        self.is_units = (2 * sum(known) > len(known) or indented) and not self.has_values


class Layout:
    """The `names`, the `units`, and the numbers of the rows in the `body` of the table and of those `skipped`."""

    def __init__(self, grid: Grid, header: int | None):
        if header and header not in grid.numbers:
            raise ValueError(f"Row {header} is empty. Rows count from 1, and header=0 says that there are no names.")
        numbers = [number for number in grid.numbers if number > (header or 0)]
        self.grid = grid
        self.typical = typical_row(grid, numbers)
        self.width = len(self.typical) - self.typical.count("gap")
        self.row = row = functools.partial(Row, grid, self.typical)
        odd = list(map(row, self._odd_rows(numbers)))
        comments = [line for line in odd if line.is_comment]
        numbers = _without(numbers, [line.number for line in comments])

        first = self._first(numbers)
        top = row(numbers[first])
        # R gives the labels of its rows no name. Among bare commas, a name too few more likely means a decimal comma.
        self.row_labels = grid.quoted or grid.separator != "," and (top.cells[0] == "1" or self.typical[0] == "text")
        if header is None:
            header = self._header(numbers, first, comments)
        above = list(map(row, grid.numbers[: grid.numbers.index(top.number)]))
        below = next((line for line in above if line.number > header > 0), top)
        units = below.number if below.is_units else 0
        self.names = row(header).cells  # row 0 is empty
        self.units = [re.sub(r"^[(\[](.*)[)\]]$|^-$", r"\1", unit) for unit in row(units).cells]

        # Names that are new, in the midst of the data, stay in and are refused: they begin another table.
        seen = {line.text for line in above}
        remarks = [line.number for line in odd + above if line.is_remark and (line.text in seen or not line.is_names)]
        start = bisect.bisect(numbers, header) if header else first
        self.body = _without(numbers[start : self._end(numbers)], [units, *remarks])
        self.rows = [grid.rows[number] for number in self.body]
        self.skipped = _without(grid.numbers, [header, units, *self.body])
        if len(self.body) == 1 < len(numbers) and not header:  # a title such as "Run 3", above words
            raise ValueError(NO_DATA)
        if self.row_labels and len(self.names) == len(self.typical) - 1 and self.typical[-1] != "gap":
            self.names.insert(0, "")
        self._check_widths(header)

    def _odd_rows(self, numbers: list[int]) -> list[int]:
        """Looking closely at every row would be slow. Those that are not data show it where the first value belongs."""
        place = next((i for i, usual in enumerate(self.typical) if usual in VALUES), 0)
        odd = set(spread(numbers))
        for number in numbers:
            row = self.grid.rows[number]
            if len(row) <= place or not ORDINARY.match(str(row[place])):
                odd.add(number)
        return sorted(odd)

    def _first(self, numbers: list[int]) -> int:
        """The place in `numbers` where the data begin."""
        first = next((i for i, number in enumerate(numbers) if self.row(number).is_typical), -1)
        if first < 0:
            raise ValueError(NO_DATA)
        while first and self.row(numbers[first - 1]).is_data and len(self.grid.rows[numbers[first - 1]]) >= self.width:
            first -= 1
        return first

    def _end(self, numbers: list[int]) -> int:
        """The place in `numbers` where the footer begins: at a remark, at words after a break, or at the totals."""
        end = len(numbers)
        while not self.row(numbers[end - 1]).is_typical:
            end -= 1
        for row in map(self.row, numbers[end:]):
            detached = row.number > numbers[end - 1] + 1 and row.text and not row.is_data
            mistyped = row.is_names and self.typical[0] == "text"  # a word for a value, after its label
            cut_short = row.is_ragged and (row.number == numbers[-1] or row.size < 2)
            if detached or cut_short or row.is_remark and not mistyped:
                break
            end += 1
        lines = [self.row(number).text for number in numbers[:end][-MOST_TOTALS:]]
        summarised = self.typical[0] in VALUES or any(map(SUMMARY.match, lines))  # if not, "Max" may be a person
        while summarised and STATISTIC.match(lines.pop()) and lines:
            end -= 1
        names, *rest = map(self.row, [*numbers[end : end + 3], 0, 0, 0][:3])
        if names.is_names and all(row.has_data and not row.is_ragged and not SUMMARY.match(row.text) for row in rest):
            raise ValueError(f"Another table starts at row {names.number}. Move one of the two to a file of its own.")
        return end

    def _header(self, numbers: list[int], first: int, comments: list[Row]) -> int:
        """The number of the row of names, or 0."""
        top, second = map(self.row, [*numbers[first : first + 2], 0][:2])
        if YEARS.fullmatch(top.text) and second.text and not YEARS.fullmatch(second.text):
            return top.number
        # A row that opens with a value, or is a label with gaps, is data however odd, so the names may stand above it.
        above = [row for row in map(self.row, numbers[:first]) if row.is_remark or row.has_data]
        above = [row for row in above if not is_value(row.cells[0])]
        commented = [row for row in comments if row.number < top.number and re.search(r"\w", row.text)]
        header = self._names_among(above) or self._names_among(commented)
        if not header and re.fullmatch(r"\D[^\t]*(\t\d+){2,}", top.text) and not is_value(top.cells[0]):
            raise ValueError(f"Row {top.number} could be names or data. Pass header={top.number}, or else header=0.")
        return header

    def _names_among(self, above: list[Row]) -> int:
        """The last of these rows; or the one before it, if the last holds units or has a value among its words."""
        third, upper, last = ([self.row(0)] * 3 + above)[-3:]
        credit = CREDIT.search(upper.text)
        covers = upper.is_heading and upper.is_full and len(upper.cells) >= last.size
        if last.is_units and covers and not (credit and LETTERS.fullmatch("\t".join(last.cells))):
            return upper.number
        if upper.is_names and not upper.has_values and not credit:
            if last.has_values and third.size < 2:  # which would make them two of a list of settings
                return upper.number
            if last.is_names and upper.number + 1 == last.number and sum(map(self.typical.count, VALUES)) == 1:
                raise ValueError(
                    f"Row {upper.number} or row {last.number} could hold the names. "
                    f"Say which, as in header={last.number}."
                )
        fits = len(last.cells) + self.row_labels >= self.width
        if self.grid.separator == " ":
            fits &= len(last.cells) <= len(self.typical)
        elif upper.size < 2:  # it is no setting, so it holds names, and the check of widths will say if too few
            fits = True
        return last.number if fits and last.is_names else 0

    def _check_widths(self, header: int) -> None:
        """A value beyond the last name, or a cell too few between spaces, leaves the whole row in doubt."""
        check_extent(len(self.rows), max(map(len, self.rows)))
        separator = self.grid.separator
        width = max((i + 1 for i, name in enumerate(self.names) if name), default=len(self.typical))
        for number, row in zip(self.body, self.rows):
            if len(row) != width and (separator == " " or separator and any(map(is_value, row[width:]))):
                advice = f" If row {header} does not hold the names, pass header=0." if number == self.body[0] else ""
                raise ValueError(
                    f"Row {number} ({self.grid.line(number)}) has {len(row)} cells, but the table has {width} columns. "
                    f"Name and fill every column, and quote any decimal comma.{advice}"
                )


def _without(numbers: list[int], unwanted: list[int]) -> list[int]:
    return list(filterfalse(set(unwanted).__contains__, numbers))
