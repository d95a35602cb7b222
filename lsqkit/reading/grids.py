"""Numbered rows of cells, from whatever kind of file."""

import re
from collections.abc import Iterable

from .cells import SPREADSHEET_ERROR, Cell, as_text

MOST_CELLS = 20_000_000  # up to two gigabytes while they are read
MOST_COLUMNS = 16_384  # as in Excel
COMMENT = re.compile(rf"(?!{SPREADSHEET_ERROR})(#+|%+|//) *", re.I)


class Grid:
    """The `rows` that are not blank, by their numbers. These count from 1, as the user does.

    A workbook has no `separator`, and a space stands for any run of white space. The rows of data are `quoted` if
    they open with a quotation mark.
    """

    def __init__(self, rows: Iterable[Iterable[Cell]], separator: str = "", quoted: bool = False):
        self.rows = {number: row for number, row in enumerate(map(tuple, rows), 1) if row.count("") < len(row)}
        self.separator = separator
        self.quoted = quoted

    def line(self, number: int) -> str:
        """A row, to be quoted in a message."""
        return (self.separator.strip() or " ").join(filter(None, map(as_text, self.rows[number])))[:200]


def check_extent(height: int, width: int) -> None:
    if height * width > MOST_CELLS or width > MOST_COLUMNS:
        raise ValueError(
            f"The data span {height:,} rows and {width:,} columns, and the limit is {MOST_CELLS:,} cells in "
            f"{MOST_COLUMNS:,} columns. Delete any stray cells far from the table, or split the file."
        )
