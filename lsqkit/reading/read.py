"""Read the user's own file: text or a workbook, as people save them."""

import contextlib
import os
from pathlib import Path

import numpy as np

from lsqkit import text
from lsqkit.common import Progress
from lsqkit.tables.table import Table

from . import workbooks
from .cells import VALUES
from .columns import Column
from .delimited import Text
from .grids import Grid
from .layout import Layout, typical_row

MOST_BYTES = 200_000_000
MOST_ROWS_QUOTED = 30  # in the notes. Beyond these, skipped rows are only counted
TOP = 2  # pieces of a long text that are read cell by cell, to learn its layout
WORKBOOK_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")  # xlsx and ods; xls


def read(
    path: str | os.PathLike[str],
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

    def table_in(grid: Grid, *notes: str, rest: Text | None = None) -> Table:
        layout = Layout(grid, header)
        columns = [Column(layout, i, progress) for i in range(max(map(len, layout.rows)))]
        columns = [column for column in columns if column.sample]
        marks = {column.mark for column in columns} - {""}
        shared = marks.pop() if len(marks) == 1 else ""  # for a column whose own cells leave the decimal mark open
        for column in columns:
            column.convert(decimal or column.mark or shared, dayfirst)
        if rest:
            _extend(columns, rest)
        return _table(columns, layout, list(notes))

    content = _content(Path(path).expanduser())
    with Progress("Reading blocks of the file") as progress:
        if content.startswith(WORKBOOK_SIGNATURES):
            sheets = workbooks.sheets(content, sheet)
            name = _choose_sheet(sheets)
            return table_in(sheets[name], f"Read from sheet {name!r}.")
        file = Text(content, encoding, decimal, progress)
        del content  # to free its memory
        if file.pieces[TOP:]:
            with contextlib.suppress(ValueError, TypeError, IndexError):  # then the general rules name any fault
                return table_in(file.grid(header, TOP), rest=file)
        return table_in(file.grid(header))


def _content(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            size = path.stat().st_size
            if size > MOST_BYTES:
                raise ValueError(f"The file is larger than {MOST_BYTES // 10**6} MB. Split it, or keep fewer rows.")
            return file.read(size) or b"\n"  # chardet refuses to look at nothing
    except OSError as error:
        reason = "it is a folder" if os.path.isdir(path) else str(error.strerror).lower()
        raise ValueError(f"Cannot open {path.absolute()}: {reason}. Check the name and the folder.") from None


def _choose_sheet(sheets: dict[str, Grid]) -> str:
    """The one sheet of data. A sheet of notes may hold values too, but only in one column or one row."""
    sizes = {
        name: min(sum(map(typical_row(g, g.numbers).count, VALUES)), len(g.numbers) - 1, 2)
        for name, g in sheets.items()
    }
    best = [name for name in sheets if sizes[name] == max(sizes.values())]
    if len(best) > 1 and sizes[best[0]] > 0:
        raise ValueError(f"Sheets {text.listing(map(repr, best))} hold data. Choose one, as in sheet={best[0]!r}.")
    return best[0]


def _extend(columns: list[Column], file: Text) -> None:
    """Add the rest of a long file to the columns of its top. NumPy is far quicker, but takes only plain numbers."""
    marks = {column.mark for column in columns} - {""}
    gaps = {gap for column in columns for gap in column.gaps}
    blocks = [file.numbers(piece, marks, gaps) for piece in file.pieces[TOP - 1 :]]
    overlap = len(blocks[0])  # these rows were read both ways, and must agree
    rest = np.concatenate(blocks).T
    missing = np.isnan(rest, order="C")
    for column in columns:
        values = rest[column.index]
        if not np.array_equal(column.values[-overlap:], values[:overlap], equal_nan=True):
            raise ValueError("The two readings differ.")
        column.values = np.append(column.values, values[overlap:])
    if missing.all(axis=0).any() or (~missing).any(axis=1).sum() > len(columns):
        raise ValueError("A row is blank, or a column is new.")


def _table(columns: list[Column], layout: Layout, notes: list[str]) -> Table:
    notes += [f"Skipped row {number}: {layout.grid.line(number)}" for number in layout.skipped[:MOST_ROWS_QUOTED]]
    if more := layout.skipped[MOST_ROWS_QUOTED:]:
        notes.append(f"Skipped rows {text.listing(more)} too.")
    if layout.skipped and not any(layout.names):
        notes.append("No row was taken for names. If one holds them, pass its number as `header`.")
    values = {}
    units = {}
    for column in columns:
        name = column.name
        while name in values:
            name += f" (column {column.index + 1})"
        values[name] = column.values
        units[name] = column.unit
        notes += column.notes
    return Table(values, units, "\n".join(notes))
