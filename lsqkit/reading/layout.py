"""Where the table is in a grid.

The data are found first. The commonest sort of row is the typical one. The block of data runs from the first such row
to the last, and on through any neighbours that hold no words. Only the rows just above that block can give the names.
"""

import re
from collections import Counter
from functools import partial
from itertools import zip_longest

from lsqkit.text import listing

from .cells import COMMENT, UNIT, VALUES, Grid, as_text, check_extent, is_value, kind, spread

NO_DATA = "The file has no data: it is empty, or has no numbers or dates in columns of their own."
MOST_ROWS_QUOTED = 30  # in the notes. Beyond these, skipped rows are only counted
MOST_TOTALS = 10  # rows of totals and other statistics at the foot

# (any), m/s², 1/s or 10^-3 m, perhaps in a comment
UNITS = re.compile(rf"(?:#+ *|// *)?([(\[].*[)\]]|(?:1|10\^-?\d+|{UNIT})?(?:(?:(?<![^#/ ])|[/·* ]){UNIT})+)")
# A slip of the finger: 6.4o, l.5 or O7, but not 1/s, 10K or 2nd.
SLIP = r"(?!1/|10\^|\d+[A-HJ-NP-Z]$|.*[^\W\d]{2})(?:[-+<>~]?[.,]?\d.*|.?[.,]\d+|[OolI]\d+|[Oo])"
ORDINARY = re.compile(r"[-+.$]*\d|NA$|$|\w[^:=]*[:=] *-?\d")  # the start of a number, a gap or a reading
NAME_MARK = r"^##$|^(#+|//) *(?=\S)(?!of )"  # before the first name, unless that is "# of drops"
# A number such as -99.99 on a line that speaks of missing values, or on a line of its own.
MISSING = r"(?im)^(?:(?=.*(?:missing|no.?data|fill.?value)).*?|(?=\S+$))(-9+(?:[.,][90]+|9))(?![.,]?\d)"

# These look at a whole row, with a tab between its cells.
# "% yield" is a name.
COMMENT_OR_RULE = rf"(?i)\t*+((?!% \w+\t+[^\t]){COMMENT}|([-=_:]{{3,}}+\t*)+$)"
LABEL_AND_COUNTS = r"\D[^\t]*(\t\d+){2,}"
# Labels, then years. A label can match in only one way, or a wide row would take for ever.
YEARS = r"(\d*[^\d\t][^\t]*\t)+((1[789]|20)\d\d(\t|$)){3,}"
NOT_NAMES = (
    r"(?i)(.*\t)?(the|of|and|are|was|were|please|this)(\t.*)?|.*(!|\.\.\.|<<<)"  # prose
    r"|#.*(\b(the|with|please|are|is)\b|\t(in|at|on|by|for|per)\t).*|#\D*(19|20)\d\d"  # prose in a comment
    r"|([^\t]*[:=]|[xy]_?units?)\t[^\t]*[^\t:]|#\w+=.*"  # a setting
    r"|[^\t]*\t[-+]?(\d\d|\d?[.,]\d)[\d.,e+-]*"  # a setting whose value is no channel's number
)
CREDIT = r"(?i)(^|\t)((operator|student|author|name|title|experiment|group|lab)( \w\w?)?|.*:)(\t|$)"
BYLINE = r"(?i)(operator|student|author|user|name|title)\t[^\t]*"
MEASURED = r"[-+]?\d*[.,:]\d|\d+[-/]\w+[-/]\d"  # a fraction, a date or a time, which nobody is known by
LETTERS = r"(?!.*(\w).*\1)\w(\t\w)*"  # "m, L" are as likely names as units
TOTAL = r"(grand )?totals?|sum(me)?|[合总]计|mean|average|avg|median|st(an)?d[^\t]*dev[^\t]*|std|mittelwert|平均值?"
SUMMARY = rf"(?i)({TOTAL})[^\w\t]*(\t|$)"
STATISTIC = rf"(?i)({TOTAL}|min|max|minimum|maximum|sd|se|sem|variance|count|n)[^\w\t]*(\t|$)"


def count_values(kinds: tuple) -> int:
    return sum(map(kinds.count, VALUES))


def typical_row(rows: list) -> tuple:
    """The kinds of cell in the commonest sort of row that holds values."""
    counts: Counter = Counter()
    for row in spread(rows):
        counts[tuple(map(kind, row))] += not re.match(COMMENT, str(row[0]))

    def merit(kinds: tuple) -> tuple:
        """A setting seldom holds two values or comes twice in one form, and it opens with a word."""
        values = count_values(kinds)
        return min(values, counts[kinds], 2), counts[kinds], kinds[0] != "text", values

    return max(filter(count_values, counts), key=merit, default=())


class Row:
    """What one row can be, going by its cells in the columns where the `typical` row has values."""

    def __init__(self, grid: Grid, typical: tuple, number: int):
        cells = list(map(as_text, grid.get(number, [""])))  # row 0 stands for none
        words = [cell for cell in cells if kind(cell) != "gap"]
        filled = []
        fitting = []
        for cell, usual in zip_longest(cells, typical, fillvalue=""):
            if usual in VALUES:
                filled.append(kind(cell) != "gap")
                fitting.append(bool(re.fullmatch(SLIP, cell)) if kind(cell) == "text" else kind(cell) == usual)
        self.number = number
        self.cells = [re.sub(NAME_MARK, "", cells[0]), *cells[1:]]
        self.text = "\t".join(words)
        self.size = len(words)
        self.lacking = len(typical) - typical.count("gap") - len(cells)  # cells too few; negative if too many
        self.has_data = any(fitting)
        self.has_values = self.has_data or any(map(is_value, cells))
        self.is_ragged = grid.separator == " " and len(cells) != len(typical)
        self.is_data = self.has_data and fitting == filled and not self.is_ragged
        self.is_typical = self.is_data and sum(filled) >= len(filled[:2]) and kind(cells[0]) == typical[0]
        self.is_comment = re.match(COMMENT_OR_RULE, "\t".join(cells)) and not self.is_typical  # not "#1, 2.5"
        # A lone word is a remark, but "Run 3,," may be a label whose values are missing.
        self.is_remark = not self.has_data and (any(filled) or len(cells) == 1 or ": " in cells[0])

        # A title fills only the first column. Names may hold numbers, as in "wavelength, 10, 20".
        spanning = any(filled[1:] or filled) or grid.quoted and self.size + 1 == len(typical) > 2
        heading = spanning and not re.fullmatch(NOT_NAMES, self.text)
        self.is_names = heading and (self.size > 2 or not self.has_data)
        self.may_have_units = heading and filled[-1]
        units = list(filter(UNITS.fullmatch, words))
        indented = cells[0] in ("", "-", "##") and (words or "-" in cells)
        self.is_units = (2 * len(units) > self.size or indented) and not self.has_values


Rows = list[Row]


class Layout:
    """The numbers of the rows in the `body` of the table, its `columns`, and `notes` on the rows that are left out.

    Each column is its name, its unit, its kind of cell in the typical row, and then its cells. `missing` lists the
    numbers that, by the file's own word, stand for a gap.
    """

    def __init__(self, grid: Grid, header: int | None):
        if header and header not in grid:
            raise ValueError(f"Row {header} is empty. Rows count from 1, and header=0 says that there are no names.")
        numbers = [number for number in grid if number > (header or 0)]
        self.grid = grid
        self.typical = typical = typical_row(list(map(grid.get, numbers)))
        self.row = row = partial(Row, grid, typical)
        examined = list(map(row, self._notable(numbers)))
        rows = [line for line in examined if not line.is_comment]
        first, end = self._block(rows)
        top = rows[first]
        # R gives the labels of its rows no name. Among bare commas, a name too few more likely means a decimal comma.
        self.row_labels = grid.quoted or grid.separator != "," and (top.cells[0] == "1" or typical[0] == "text")

        names = self._names(rows, first, examined) if header is None else row(header)
        units = row(next(number for number in grid if number > names.number))
        if not (names.number and units.is_units):
            units = row(0)
        if self.row_labels and len(names.cells) + 1 == len(typical) and typical[-1] != "gap":
            names.cells.insert(0, "")

        # Names that are new, in the midst of the data, stay in and are refused: they begin another table.
        seen = {row(number).text for number in range(top.number)}
        headings = {names.number, units.number}
        left_out = headings | {
            line.number
            for line in examined
            if line.is_comment or line.is_remark and (line.text in seen or not line.is_names)
        }
        span = range(names.number or top.number, rows[end - 1].number + 1)
        self.body = [number for number in numbers if number in span and number not in left_out]
        if len(self.body) == 1 < len(rows) and not names.number:  # a title such as "Run 3", above words
            raise ValueError(NO_DATA)
        self.columns: list = list(zip_longest(names.cells, units.cells, typical, *self._cells(names), fillvalue=""))

        skipped = sorted(grid.keys() - self.body - headings)
        self.missing = re.findall(MISSING, "\n".join(map(grid.line, skipped)))
        self.notes = [f"Skipped row {number}: {grid.line(number)}" for number in skipped[:MOST_ROWS_QUOTED]]
        if more := skipped[MOST_ROWS_QUOTED:]:
            self.notes.append(f"Skipped rows {listing(more)} too.")
        if skipped and not names.text:
            self.notes.append("No row was taken for names. If one holds them, pass its number as `header`.")

    def _notable(self, numbers: list[int]) -> list[int]:
        """The rows that are worth a close look, which is slow: a sample, the two ends, and any odd rows between."""
        notable = set(spread(numbers))
        for inwards in numbers, numbers[::-1]:
            for count, number in enumerate(inwards):
                if self.row(number).is_typical:
                    notable.update(inwards[: count + MOST_TOTALS])
                    break
            else:
                raise ValueError(NO_DATA)
        column = [usual in VALUES for usual in self.typical].index(True)  # where an odd row shows itself
        for number in numbers:
            cells = self.grid[number]
            if len(cells) <= column or not ORDINARY.match(str(cells[column])):
                notable.add(number)
        return sorted(notable)

    def _block(self, rows: Rows) -> tuple[int, int]:
        """Where the data begin, and where the footer does: at a remark, at words after a break, or at the totals."""
        places = [place for place, row in enumerate(rows) if row.is_typical]
        first = places[0]
        while first and rows[first - 1].is_data and rows[first - 1].lacking <= 0:
            first -= 1

        end = places[-1] + 1
        labelled = self.typical[0] not in VALUES
        for row in rows[end:]:
            detached = row.number - 1 not in self.grid and row.text and not row.is_data
            mistyped = row.is_names and labelled  # a word for a value, after its label
            cut_short = row.is_ragged and (row is rows[-1] or row.size < 2)
            if detached or cut_short or row.is_remark and not mistyped:
                break
            end += 1
        # Among labels, and with no total near, "Max" is a person.
        if not labelled or any(re.match(SUMMARY, row.text) for row in rows[:end][-MOST_TOTALS:]):
            while end > first + 1 and re.match(STATISTIC, rows[end - 1].text):
                end -= 1

        data = [
            row
            for row in rows[end + 1 : end + 3]
            if row.has_data and not row.is_ragged and not re.match(SUMMARY, row.text)
        ]
        if len(data) == 2 and rows[end].is_names:
            raise ValueError(
                f"Another table starts at row {rows[end].number}. Move one of the two to a file of its own."
            )
        return first, end

    def _names(self, rows: Rows, first: int, examined: Rows) -> Row:
        """The row of names: a row of years at the top of the data, or else a row above it, or else a comment."""
        top, *below = rows[first : first + 2]
        if re.fullmatch(YEARS, top.text) and below and not re.fullmatch(YEARS, below[0].text):
            return top
        # A row that opens with a value, or is a label with gaps, is data however odd, so the names may stand above it.
        above = [row for row in rows[:first] if (row.is_remark or row.has_data) and not is_value(row.cells[0])]
        comments = [row for row in examined[: examined.index(top)] if row.is_comment and re.search(r"\w", row.text)]
        names = self._names_among(above)
        if not names or re.fullmatch(BYLINE, names.text) and re.match(MEASURED, top.text):
            names = self._names_among(comments)
        if not names and re.fullmatch(LABEL_AND_COUNTS, top.text) and not is_value(top.cells[0]):
            raise ValueError(f"Row {top.number} could be names or data. Pass header={top.number}, or else header=0.")
        return names or self.row(0)

    def _names_among(self, above: Rows) -> Row | None:
        """The last of these rows; or the one before it, if the last holds units or has a value among its words."""
        *_, third, upper, last = [self.row(0)] * 3 + above
        credit = re.search(CREDIT, upper.text)
        covers = upper.may_have_units and len(upper.cells) >= last.size
        if last.is_units and covers and not (credit and re.fullmatch(LETTERS, "\t".join(last.cells))):
            return upper
        if upper.is_names and upper.number + 1 == last.number and not upper.has_values and not credit:
            if last.has_values and third.size < 2:  # which would make them two of a list of settings
                return upper
            if last.is_names and count_values(self.typical) == 1:
                raise ValueError(
                    f"Row {upper.number} or row {last.number} could hold the names. "
                    f"Say which, as in header={last.number}."
                )
        if last.is_ragged:
            fits = 0 <= last.lacking <= self.row_labels
        else:  # if it is not one of several settings, it holds names, and the check of widths will say if too few
            fits = last.lacking <= self.row_labels or upper.size < 2
        return last if fits and last.is_names else None

    def _cells(self, names: Row) -> list:
        """The rows of the body. A value beyond the last name, or a cell too few between spaces, leaves one in doubt."""
        grid = self.grid
        rows = [grid[number] for number in self.body]
        check_extent(len(rows), max(map(len, rows)))
        width = max((i for i, name in enumerate(names.cells, 1) if name), default=len(self.typical))
        for number, row in zip(self.body, rows):
            if len(row) != width and (grid.separator == " " or grid.separator and any(map(is_value, row[width:]))):
                advice = f" If row {names.number} does not hold the names, pass header=0." if row is rows[0] else ""
                raise ValueError(
                    f"Row {number} ({grid.line(number)}) has {len(row)} cells, but the table has {width} columns. "
                    f"Name and fill every column, and quote any decimal comma.{advice}"
                )
        return rows
