"""Read the user's own file: text or a workbook, as people save them."""

import os
from contextlib import suppress

import numpy as np

from lsqkit.tables.table import Table

from .cells import Grid
from .columns import Column, fill
from .delimited import read_pieces, text_grid
from .layout import Layout
from .workbooks import read_sheet

MOST_BYTES = 200_000_000
TOP = 2  # pieces at each end of a long text that are read cell by cell, to learn its layout
WORKBOOK_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")  # xlsx and ods; xls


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

    def table_in(grid: Grid, *notes: str, ends_only: bool = False) -> Table:
        layout = Layout(grid, header)
        columns = [Column(layout, index) for index in range(len(layout.columns))]
        marks = "".join({column.mark for column in columns})
        shared = marks if len(marks) == 1 else ""  # for a column whose own cells leave the decimal mark open
        for column in columns:
            column.mark = decimal or column.mark or shared
        if ends_only:
            fill(columns[: len(layout.typical)], layout, pieces)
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
        if ends_only and np.all([np.isnan(values) for values in arrays.values() if values.dtype.kind in "fM"], 0).any():
            raise ValueError("A row with no value may be blank, or a remark.")
        return Table(arrays, units, "\n".join([*notes, *layout.notes]))

    path = os.path.expanduser(path)
    try:
        if os.path.getsize(path) > MOST_BYTES:
            raise ValueError(f"The file is larger than {MOST_BYTES // 10**6} MB. Split it, or keep fewer rows.")
        with open(path, "rb") as file:
            if file.peek().startswith(WORKBOOK_SIGNATURES):
                return table_in(*read_sheet(file, sheet))
            pieces = read_pieces(file.read(), encoding)
    except OSError as error:
        reason = "it is a folder" if os.path.isdir(path) else error.strerror
        raise ValueError(f"Cannot open {os.path.abspath(path)}: {reason}. Check the name and the folder.") from None
    if len(pieces) > 2 * TOP:
        with suppress(ValueError, IndexError):  # then the general rules name any fault
            return table_in(text_grid(pieces, pieces[:TOP] + pieces[-TOP:], header, decimal), ends_only=True)
    return table_in(text_grid(pieces, pieces, header, decimal))
