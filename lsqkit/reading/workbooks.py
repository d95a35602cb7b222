"""Workbooks (xlsx, xls and ods): from a file to the grid of one sheet."""

import re
import zlib
from datetime import date, datetime, time, timedelta
from functools import reduce
from io import BufferedReader, BytesIO
from itertools import chain
from typing import Any
from zipfile import BadZipFile, ZipFile

import python_calamine as calamine

from lsqkit.text import listing

from .cells import Cell, Grid, check_extent
from .layout import count_values, typical_row

MOST_UNPACKED_BYTES = 500_000_000
DAY_ZERO = datetime(1899, 12, 31)  # a spreadsheet counts time from here, so 25:00 comes back as a date in 1900
LONGEST_CLOCK = timedelta(60)  # after which Excel's false 29 February 1900 upsets the count

XLSX_COLUMN = rb' r="([A-Z]+)\d+"[^>/]*>'  # of a cell that is not empty
XLSX_LAST_ROW = rb'(?s).* r="[A-Z]*(\d+)"[^>/]*>\s*<(?:\w+:)?(?:f|is|v)\b'  # with a formula, text or value
XLSX_BARE_FORMULA = rb'<c r="(\w+)"(?![^>]*"str")[^>]*><f[^<]*</f>(<v ?/>|<v></v>)?</c>'
XLSX_PERCENT_FORMAT = rb'<numFmt (?=[^>]*formatCode="[^"]*[0#](?:\\? )?%)[^>]*numFmtId="(\d+)"'
XLSX_STYLED_NUMBER = rb'<c( r="\w+") s="(?:%s)"(?: t="n")?>(?:<f[^<]*(?:</f>)?)?<v>([^<]+)'
# The element, how often it is repeated (a run of equals is written once), and all its attributes.
ODS_ROW_OR_CELL = rb'<table:(?:covered-)?table-(row|cell)(?=[ />])(?=[^>]*?-repeated="(\d+)|)([^>]*)>'
ODS_PERCENT = rb'office:value-type="percentage" office:value="([^"]+)"'


def read_sheet(file: BufferedReader, sheet: str | None) -> tuple[Grid, str]:
    """The sheet of that name, or else the one visible sheet of data; and a note that says which it was."""
    try:
        book = calamine.load_workbook(_prepared(ZipFile(file)) if file.peek().startswith(b"PK") else file)
        names = [tab.name for tab in book.sheets_metadata if tab.visible == calamine.SheetVisibleEnum.Visible]
        if sheet is not None:
            names = [name for name in book.sheet_names if name.strip().casefold() == str(sheet).strip().casefold()]
        if not names:
            raise ValueError(f"There is no sheet {sheet!r}. Choose from {book.sheet_names}.")
        grids = {name: _grid(book.get_sheet_by_name(name, load_merged_cells=False)) for name in names}
    except (calamine.CalamineError, BadZipFile, zlib.error, EOFError, RuntimeError, OSError, UnicodeError):
        raise ValueError("The file is damaged, has a password, or is no workbook. Save it as xlsx or CSV.") from None

    # A sheet of notes may hold values too, but only in one column or one row.
    sizes = {name: min(count_values(typical_row([*grid.values()])), len(grid) - 1, 2) for name, grid in grids.items()}
    largest = max(sizes.values())
    best, *rivals = (name for name in names if sizes[name] == largest)
    if rivals and largest > 0:
        raise ValueError(f"Sheets {listing(map(repr, [best, *rivals]))} hold data. Choose one, as in sheet={best!r}.")
    return grids[best], f"Read from sheet {best!r}."


def _grid(sheet: calamine.CalamineSheet) -> Grid:
    """Numbers stay numbers. The rest become text, so that one set of rules serves every kind of file."""
    rows = sheet.to_python(preserve_errors=True)  # from the first row that is not blank
    has_clocks = time in map(type, chain(*rows))

    def clean(value: Any) -> Cell:
        if type(value) in (float, int):
            return float(value)
        if has_clocks and isinstance(value, date):
            elapsed = datetime.fromisoformat(str(value)) - DAY_ZERO
            if abs(elapsed) < LONGEST_CLOCK:
                value = elapsed
        return str(value).strip()

    top, _ = sheet.start or (0, 0)
    return Grid(map(clean, row) for row in [[]] * top + rows)


def _prepared(archive: ZipFile) -> BytesIO:
    """A checked copy, with errors and percentages as text: calamine would drop the errors and the per cent signs.

    The size is checked first, because loading sets memory aside for every cell up to the farthest.
    """
    if sum(member.file_size for member in archive.infolist()) > MOST_UNPACKED_BYTES:
        raise ValueError(f"The workbook unpacks to over {MOST_UNPACKED_BYTES // 10**6} MB. Save the data as CSV.")
    parts = {name: archive.read(name) for name in archive.namelist()}
    file = BytesIO()
    with ZipFile(file, "w") as copy:
        for name, part in parts.items():
            if name == "content.xml":
                part = _prepared_ods(part)
            elif re.fullmatch(r"xl/worksheets/[^/]+\.xml", name):
                part = _prepared_xlsx(part, parts.get("xl/styles.xml", b""))
            copy.writestr(name, part)
    file.seek(0)
    return file


def _prepared_xlsx(xml: bytes, styles: bytes) -> bytes:
    columns = set(re.findall(XLSX_COLUMN, xml))
    widths = (reduce(lambda width, letter: 26 * width + letter - ord("@"), column, 0) for column in columns)
    last = re.match(XLSX_LAST_ROW, xml)
    check_extent(int(last[1]) if last else 0, max(widths, default=0))
    if b"</f>" in xml and (formula := re.search(XLSX_BARE_FORMULA, xml)):
        raise ValueError(f"Cell {formula[1].decode()} holds a formula with no result. Open and save the workbook.")
    percent_formats = [b"9", b"10", *re.findall(XLSX_PERCENT_FORMAT, styles)]  # 0% and 0.00% are built in
    formats = re.findall(rb'<xf (?:[^>]*?numFmtId="(\d+)")?', styles.partition(b"<cellXfs")[2])
    percent_styles = b"|".join(b"%d" % i for i, used in enumerate(formats) if used in percent_formats)
    percent_cell = XLSX_STYLED_NUMBER % percent_styles
    return re.sub(percent_cell, lambda cell: b'<c%s t="str"><v>%.15g%%' % (cell[1], 100 * float(cell[2])), xml)


def _prepared_ods(xml: bytes) -> bytes:
    for table in xml.split(b"</table:table>"):
        row = column = width = 0
        for element, repeats, attributes in re.findall(ODS_ROW_OR_CELL, table):
            count = int(repeats or 1)
            if element == b"row":
                row += count
                column = 0
            else:
                column += count
            if b"value" in attributes:
                width = max(width, column)
                check_extent(row, width)
    as_text = b'office:value-type="string" office:string-value="%.15g%%"'
    xml = re.sub(ODS_PERCENT, lambda cell: as_text % (100 * float(cell[1])), xml)
    return xml.replace(b' office:string-value=""', b"")  # which would hide an error's text
