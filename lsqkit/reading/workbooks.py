"""Workbooks (xlsx, xls and ods): from bytes to a grid for each sheet."""

import datetime
import io
import re
import zipfile
import zlib
from itertools import chain
from typing import Any

import python_calamine as calamine

from .cells import Cell
from .grids import Grid, check_extent

MOST_UNPACKED_BYTES = 500_000_000
DAY_ZERO = datetime.datetime(1899, 12, 31)  # a spreadsheet counts time from here, so 25:00 comes back as a date in 1900
LONGEST_CLOCK = datetime.timedelta(60)  # after which Excel's false 29 February 1900 upsets the count

XLSX_COLUMN = re.compile(rb' r="([A-Z]+)\d+"[^>/]*>')  # of a cell that is not empty
XLSX_BARE_FORMULA = re.compile(rb'<c r="(\w+)"(?![^>]*"str")[^>]*><f[^<]*</f>(<v ?/>|<v></v>)?</c>')
XLSX_PERCENT_FORMAT = re.compile(rb'<numFmt (?=[^>]*formatCode="[^"]*[0#](?:\\? )?%)[^>]*numFmtId="(\d+)"')
XLSX_STYLED_NUMBER = rb'<c( r="\w+") s="(?:%s)"(?: t="n")?>(?:<f[^<]*(?:</f>)?)?<v>([^<]+)'
ODS_ROW_OR_CELL = re.compile(rb"<table:(?:covered-)?table-(row|cell)(?=[ />])([^>]*)>")
ODS_PERCENT = re.compile(rb'office:value-type="percentage" office:value="([^"]+)"')


def sheets(content: bytes, sheet: str | None) -> dict[str, Grid]:
    """The sheet of that name, or else all the visible worksheets."""
    grids = {}
    try:
        file = io.BytesIO(content)
        if content.startswith(b"PK"):
            file = _prepared(zipfile.ZipFile(file))
        book = calamine.load_workbook(file)
        tabs = [tab for tab in book.sheets_metadata if tab.typ == calamine.SheetTypeEnum.WorkSheet]
        names = [tab.name for tab in tabs if tab.visible == calamine.SheetVisibleEnum.Visible]
        if sheet is not None:
            names = [tab.name for tab in tabs if tab.name.strip().casefold() == str(sheet).strip().casefold()]
        if not names:
            raise ValueError(f"There is no sheet {sheet!r}. Choose from {[tab.name for tab in tabs]}.")
        for name in names:
            loaded = book.get_sheet_by_name(name, load_merged_cells=False)
            blank_rows: list[list[Any]] = [[]] * (loaded.start or [0])[0]
            grids[name] = _grid(blank_rows + loaded.to_python())
    except (calamine.CalamineError, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, OSError, UnicodeError):
        raise ValueError("The file is damaged, has a password, or is no workbook. Save it as xlsx or CSV.") from None
    return grids


def _grid(rows: list[list[Any]]) -> Grid:
    """Numbers stay numbers. The rest become text, so that one set of rules serves every kind of file."""
    has_clocks = datetime.time in map(type, chain(*rows))

    def clean(value: Any) -> Cell:
        if type(value) in (float, int):
            return float(value)
        if has_clocks and isinstance(value, datetime.date):
            elapsed = datetime.datetime.fromisoformat(str(value)) - DAY_ZERO
            return str(elapsed if abs(elapsed) < LONGEST_CLOCK else value)
        return str(value).strip()

    return Grid(rows, clean)


def _prepared(archive: zipfile.ZipFile) -> io.BytesIO:
    """A checked copy, with errors and percentages as text: calamine would drop the errors and the per cent signs.

    The size is checked first, because loading sets memory aside for every cell up to the farthest.
    """
    if sum(member.file_size for member in archive.infolist()) > MOST_UNPACKED_BYTES:
        raise ValueError(f"The workbook unpacks to over {MOST_UNPACKED_BYTES // 10**6} MB. Save the data as CSV.")
    if any(member.header_offset < 0 for member in archive.infolist()):
        raise zipfile.BadZipFile("Part of the file is missing.")
    parts = {name: archive.read(name) for name in archive.namelist()}
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as copy:
        for name, part in parts.items():
            if name == "content.xml":
                part = _prepared_ods(part)
            elif re.fullmatch(r"xl/worksheets/[^/]+\.xml", name):
                part = _prepared_xlsx(part, parts.get("xl/styles.xml", b""))
            copy.writestr(name, part)
    file.seek(0)
    return file


def _prepared_xlsx(xml: bytes, styles: bytes) -> bytes:
    columns = set(XLSX_COLUMN.findall(xml))
    widths = (sum(26**i * (letter - ord("@")) for i, letter in enumerate(column[::-1])) for column in columns)
    last = re.match(rb' r="[A-Z]*(\d+)', xml[xml.rfind(b' r="', 0, xml.rfind(b"c></")) :])
    check_extent(int(last[1]) if last else 0, max(widths, default=0))
    if b"</f>" in xml and (formula := XLSX_BARE_FORMULA.search(xml)):
        raise ValueError(f"Cell {formula[1].decode()} holds a formula with no result. Open and save the workbook.")
    percent_formats = [b"9", b"10", *XLSX_PERCENT_FORMAT.findall(styles)]  # 0% and 0.00% are built in
    formats = re.findall(rb'<xf (?:[^>]*?numFmtId="(\d+)")?', styles.partition(b"<cellXfs")[2])
    percent_styles = b"|".join(b"%d" % i for i, used in enumerate(formats) if used in percent_formats)
    percent_cell = XLSX_STYLED_NUMBER % percent_styles
    xml = re.sub(percent_cell, lambda cell: b'<c%s t="str"><v>%.15g%%' % (cell[1], 100 * float(cell[2])), xml)
    return xml.replace(b' t="e"', b' t="str"')


def _prepared_ods(xml: bytes) -> bytes:
    for table in xml.split(b"</table:table>"):
        row = column = width = 0
        for element, attributes in ODS_ROW_OR_CELL.findall(table):
            count = int((re.findall(rb'-repeated="(\d+)', attributes) or [1])[0])  # a run of equals is written once
            if element == b"row":
                row += count
                column = 0
            else:
                column += count
            if b"value" in attributes:
                width = max(width, column)
                check_extent(row, width)
    as_text = b'office:value-type="string" office:string-value="%.15g%%"'
    xml = ODS_PERCENT.sub(lambda cell: as_text % (100 * float(cell[1])), xml)
    return xml.replace(b' office:string-value=""', b"")  # which would hide an error's text
