"""Text files: from bytes to lines, and from lines to cells."""

import csv
import io
import re
from collections.abc import Iterator
from itertools import chain
from statistics import mode

import chardet

from lsqkit.common import Strings, counted

from .cells import COMMENT, LABEL, UNIT, Grid, check_extent, is_value, kind, spread

Model = list[re.Match]  # the cells of a full line of data, and their places

ENCODINGS = ["ascii", "utf-8", "utf-8-sig", "utf-16", "gb18030", "cp1252"]
LONGEST_SAMPLE = 100_000  # characters of one line: enough to count the widest table's columns
LONGEST_SCORED = 500  # characters of one line: enough to show its separator
OPENING = 20_000  # characters at the top, which show a file's habits
CLEAN_ROW_BONUS = 4  # a line of nothing but values is this much better evidence than one with some

OTHER_FORMAT = r'(?i)\s*(\[?\s*\{\s*"|\{\\rtf|<\?xml|<html|<!doctype)'  # JSON, RTF, XML and HTML
BLANK_OR_COMMENT = rf"(?i)\s*$|(?!#\d){COMMENT}"  # but "#1" is a label
PIECE = r"(?s:.{1,10000}).*\n?"  # some text, to the end of a line. All lines at once would fill the memory
# A logger's time stamp before readings that commas separate: "12:00:01.5 -> 7,8" or "3/17/24 12:00:01 7.1,8.2".
STAMP = (
    r"(?m)^\d\d:\d\d:[\d.]+ -> (?=[^\d\n]*,[^\d\n]*$)"  # before the names, it is dropped
    r"|^\[?((?:[-/.\d]+[T ])?\d\d?:\d\d:[\d.]+)(?:(?: ->|\]) (?=.*,)| (?=-?\d+\.\d+\S*,))"
)
PUNCTUATION = re.compile(r"[,;](?=\s|$)|(?<= )-(?=> )|(?<= -)>(?= )")  # which, beside a space, only sets cells apart
# Between spaces, a cell is a word with its bracketed unit, or else a phrase: words with single spaces, or a timestamp.
# Either way a reading keeps its label and unit, and a number ends where a full field of fixed width touches it.
EITHER_WAY = rf'"[^"]*"|{LABEL}(?:[-+.\d]|nan)\S*(?: {UNIT}(?!\S| [:=]))?|-?[\d.]+(?=\*\*\*)|-?\d*\.\d+(?=-[\d.])'
WORD = rf"{EITHER_WAY}|\S+(?<![\d.]) [(\[][^)\]]{{1,20}}[)\]]|\S+"
PHRASE = rf"{EITHER_WAY}|(?![-+*.\d])\S+(?: \S+)*|[\d/.-]{{8,10}} \d\d?:\d\d\S*(?: [AP]M)?|\S+"
TITLE = r"\s*[^\W\d]\S*( \S+)*\s*"
SENTENCE = r"\s*(#+|%+|//) *[A-Z][a-z]+( [a-z]{2,})+\.?\s*"  # in a comment


def read_pieces(content: bytes, encoding: str | None) -> Strings:
    """The text, in pieces of whole lines. Every line is ended by \\n."""
    try:
        # Lines of plain ASCII say nothing about the encoding, and would drown the few that do.
        telling = b"" if content.isascii() else b"".join(line for line in io.BytesIO(content) if not line.isascii())
        found = encoding or chardet.detect(telling, include_encodings=ENCODINGS, max_bytes=len(content) + 1)["encoding"]
        text = io.TextIOWrapper(io.BytesIO(content), found or "ascii", "strict" if encoding else "replace").read()
    except TypeError:
        raise ImportError("An old chardet is loaded. Run `pip install -U chardet`, and restart the kernel.") from None
    except (UnicodeError, LookupError):
        raise ValueError(f'The file is not {encoding} text. Pass its encoding, such as encoding="cp1251".') from None
    text = text.strip("\ufeff\x1a\0")
    if not found or "\0" in text or re.match(OTHER_FORMAT, text):
        raise ValueError(
            "The file is neither text nor a workbook that holds a table. Export the data as CSV; or if it is a log, "
            "delete its NUL characters."
        )
    if not text.endswith("\n"):
        text += "\n"
    if re.search(STAMP, text[:OPENING]):
        text = re.sub(STAMP, r"\1,", text)
    if '"' in text and "# " in text:  # a quotation mark in a comment opens no cell
        text = re.sub(r"(?m)^# .*", lambda comment: comment[0].replace('"', "'"), text)
    return re.findall(PIECE, text)


def text_grid(pieces: Strings, chosen: Strings, header: int | None, decimal: str | None) -> Grid:
    """The cells of the `chosen` pieces, split by the separator that a sample of all the `pieces` shows."""
    sample = spread("".join(spread(pieces, 2)).split("\n"))
    sample = [line[:LONGEST_SAMPLE] for line in sample if not re.match(BLANK_OR_COMMENT, line)] or [""]
    separator = _find_separator(sample, decimal)
    model = _model_line(sample) if separator == " " else []
    height = sum(piece.count("\n") for piece in pieces)
    check_extent(height, len(model) or round(1 + sum(piece.count(separator) for piece in pieces) / height))
    lines = chain.from_iterable(map(io.StringIO, counted(chosen, "Reading blocks of the file")))
    rows = _aligned_rows(lines, model, header) if model else _split_rows(lines, separator)
    return Grid(rows, separator, quoted=sample[-1].startswith('"'))


def _find_separator(lines: Strings, decimal: str | None) -> str:
    """The first separator that uncovers about as many values as any. For a single column, that is a tab."""
    sample = [line[:LONGEST_SCORED] for line in lines]
    scores = dict.fromkeys("\t;|,， ", 0)
    for line in sample:
        for separator in scores:
            row = re.findall(WORD, PUNCTUATION.sub(" ", line)) if separator == " " else line.split(separator)
            if len(row) > 1:
                values = [is_value(cell.strip(' "')) for cell in row if cell]
                scores[separator] += any(values) * (1 + CLEAN_ROW_BONUS * all(values))
    best = next(separator for separator in scores if 2 * scores[separator] >= max(scores.values()))
    numbers = [line for line in sample if all(map(is_value, line.split()))]
    if best == "\t" and numbers:
        table = [sample[sample.index(numbers[0]) - 1], *numbers]
        if len({len(line.split()) for line in table}) == 1 < len({line.strip().count("\t") for line in table}):
            return " "  # no cell is empty, yet the tabs vary: they only align
    if best == "," and all(is_value(line.strip(' "')) for line in sample if "," in line):
        if decimal is None and numbers != sample:  # a name, or a title, above lines such as 2,31
            raise ValueError('The commas could be decimal. Pass decimal="," for one column, or decimal="." for two.')
        if decimal == ",":
            return "\t"
    return best


def _split_rows(lines: Iterator[str], separator: str) -> Iterator:
    reader = csv.reader(chain(lines, "\n"), delimiter=separator, skipinitialspace=True)
    try:
        for row in reader:
            yield map(str.strip, row)
    except csv.Error:
        raise ValueError(
            f"A cell that reaches row {reader.line_num} is too long: the limit is {csv.field_size_limit():,} "
            "characters. Shorten it; or if it should have ended earlier, close its quotes."
        ) from None
    if row:  # the blank line that we added was swallowed
        raise ValueError(f"A cell at or above row {reader.line_num - 1} never ends. Look for a stray quotation mark.")


def _model_line(sample: Strings) -> Model:
    """The cells of a full line of data: the longest that holds only numbers, or else one of the usual length."""
    splits = [list(re.finditer(way, PUNCTUATION.sub(" ", line))) for line in sample for way in (PHRASE, WORD)]
    splits = [cells for cells in splits if len(cells) > 1]
    numeric = [len(cells) for cells in splits if {kind(cell[0]) for cell in cells} - {"gap"} == {"number"}]
    width = max(numeric, default=mode(map(len, splits)))
    return [cells for cells in splits if len(cells) == width][-1]


def _aligned_rows(lines: Iterator[str], model: Model, header: int | None) -> Iterator:
    for number, line in enumerate(lines, 1):
        cells = line.split()
        if number != header and re.fullmatch(SENTENCE, line):
            cells = [line.strip()]
        elif comment := re.match(COMMENT, line.lstrip()):
            cells = _split(line.replace(comment[1], " " * len(comment[1]), 1), model) or [""]
            cells[0] = "#" + (cells[0] or "#")  # "#" alone would be a name
        elif len(cells) != len(model) or line.strip("0123456789+-.eE \t\n"):  # if not, the plain split is right
            cells = _split(line, model)
        yield cells


def _split(line: str, model: Model) -> Strings:
    """Split a line into words, or into phrases, or by their places: whichever first gives the `model`'s cells."""
    line = PUNCTUATION.sub(" ", line)
    cells = min(re.findall(WORD, line), re.findall(PHRASE, line), key=lambda cells: len(cells) != len(model))
    if len(cells) != len(model) and "  " in model[0].string and not re.fullmatch(TITLE, line):
        found = list(re.finditer(PHRASE, line.replace("*", " ")))  # asterisks may run across several fields
        placed = ["".join(m[0] for m in found if m.start() < top.end() and top.start() < m.end()) for top in model]
        if list(filter(None, placed)) == [m[0] for m in found]:  # each has a column to itself
            cells = placed
    return [cell.strip('" \t') for cell in cells]
