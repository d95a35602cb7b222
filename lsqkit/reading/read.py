"""Read the user's own file: text or a workbook, as people save them."""

import os
from contextlib import suppress
from pathlib import Path

import numpy as np

from lsqkit.tables.table import Table

from .cells import Grid
from .columns import Column
from .delimited import Text
from .layout import Layout
from .workbooks import read_sheet

MOST_BYTES = 200_000_000
TOP = 2  # pieces at each end of a long text that are read cell by cell, to learn its layout
WORKBOOK_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")  # xlsx and ods; xls
# By decimal mark, the swaps that make it a point, and make NumPy refuse any other point. With no mark, it takes none.
MARK_SWAPS = {".": [], ",": [(".", "?"), (",", ".")], "": [(".", "?")]}


def read(
    path: str | os.PathLike,
    *,
    sheet: str | None = None,
    header: int | None = None,
    decimal: str | None = None,
    dayfirst: bool | None = None,
    encoding: str | None = None,
) -> Table:
    """Read a CSV, TSV, aligned text, xlsx, xls or ods file. `.notes` lists the lines that were not data.

    An ordinary file needs no options. If one is ambiguous, a `ValueError` names the option that settles it:
    `sheet` is a worksheet's name, `header` is the number of the row of names (0 for none), `decimal` is "." or ",",
    `dayfirst` says whether 03/04/2025 is in April, and `encoding` is a name such as "cp1251".
    """
    if decimal not in (None, ".", ","):
        raise ValueError(f'decimal must be "." or ",", not {decimal!r}.')

    def table_in(grid: Grid, note: str = "", whole: Text | None = None) -> Table:
        layout = Layout(grid, header)
        columns = [Column(layout, index) for index in range(len(layout.columns))]
        marks = {column.mark for column in columns} - {""}
        shared = marks.pop() if len(marks) == 1 else ""  # for a column whose own cells leave the decimal mark open
        for column in columns:
            column.mark = decimal or column.mark or shared
        if whole:
            _fill(columns[: len(layout.typical)], layout, whole)
        arrays = {}
        units = {}
        for column in columns:
            values = column.values(dayfirst)
            if column.sample or not np.isnan(values).all():
                name = column.name
                while name in arrays:
                    name += f" (column {column.index + 1})"
                arrays[name] = values
                units[name] = column.unit
        if whole and np.all([np.isnan(values) for values in arrays.values() if values.dtype.kind in "fM"], 0).any():
            raise ValueError("A row with no value may be blank, or a remark.")
        return Table(arrays, units, "\n".join([note, *layout.notes]).strip())

    path = Path(path).expanduser()
    try:
        if path.stat().st_size > MOST_BYTES:
            raise ValueError(f"The file is larger than {MOST_BYTES // 10**6} MB. Split it, or keep fewer rows.")
        file = path.open("rb")
    except OSError as error:
        reason = "it is a folder" if os.path.isdir(path) else str(error.strerror).lower()
        raise ValueError(f"Cannot open {path.absolute()}: {reason}. Check the name and the folder.") from None
    with file:
        if file.peek().startswith(WORKBOOK_SIGNATURES):
            return table_in(*read_sheet(file, sheet))
        text = Text(file.read(), encoding, decimal)
    pieces = text.pieces
    if len(pieces) > 2 * TOP:
        with suppress(ValueError, IndexError):  # then the general rules name any fault
            return table_in(text.grid(pieces[:TOP] + pieces[-TOP:], header), whole=text)
    return table_in(text.grid(pieces, header))


def _fill(columns: list[Column], layout: Layout, text: Text) -> None:
    """Have NumPy read all of a long text, into columns that so far hold only its two ends.

    NumPy is far quicker, but raises at a row of another width. If there are only numbers, it converts them too.
    """
    first = layout.body[0]
    if list(layout.grid.rows)[-len(layout.body) :] != layout.body:
        raise ValueError("The table has a footer, or remarks amid its data.")
    if all(column.kind == "number" and not any(column.affixes) for column in columns):
        swaps = [(gap, "nan") for column in columns for gap in column.gaps if gap]
        swaps += MARK_SWAPS[max(column.mark or column.usual_mark() for column in columns)]
        if (between := text.separator) != " ":  # then a cell may be empty. Twice, since pairs overlap
            swaps += [(pair, "nan".join(pair)) for pair in (between * 2, between * 2, "\n" + between, between + "\n")]
        rows = text.load(first, float, swaps)
    else:
        rows = np.vectorize(str.strip, "O")(text.load(first, object, []))
        if tuple(rows[0]) != layout.grid.rows[first]:
            raise ValueError("NumPy splits the lines in another way.")
    for column, cells in zip(columns, rows.T, strict=True):
        column.cells = cells
