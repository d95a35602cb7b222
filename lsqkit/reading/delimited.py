"""Text files: from bytes to lines, and from lines to cells."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from itertools import chain
from statistics import mode

import chardet
import numpy as np

from lsqkit.common import Progress

from .cells import LABEL, UNIT, is_value, kind, spread
from .grids import COMMENT, Grid, check_extent

ENCODINGS = ["ascii", "utf-8", "utf-8-sig", "utf-16", "gb18030", "cp1252"]
LONGEST_SAMPLE = 100_000  # characters of one line: enough to count the widest table's columns
LONGEST_SCORED = 500  # characters of one line: enough to show its separator
OPENING = 20_000  # characters at the top, which show a file's habits
CLEAN_ROW_BONUS = 4  # a line of nothing but values is this much better evidence than one with some

OTHER_FORMAT = re.compile(r'\s*(\[?\s*\{\s*"|\{\\rtf|<\?xml|<html|<!doctype)', re.I)  # JSON, RTF, XML and HTML
PIECE = re.compile(r"(?s:.{1,50000}).*\n?")  # some text, to the end of a line. All lines at once would fill the memory
# A logger's time stamp before readings that commas separate: "12:00:01.5 -> 7,8" or "3/17/24 12:00:01 7.1,8.2".
STAMP = re.compile(
    r"(?m)^\d\d:\d\d:[\d.]+ -> (?=[^\d\n]*,[^\d\n]*$)"  # before the names, it is dropped
    r"|^\[?((?:[-/.\d]+[T ])?\d\d?:\d\d:[\d.]+)(?:(?: ->|\]) (?=.*,)| (?=-?\d+\.\d+\S*,))"
)
PUNCTUATION = re.compile(r"[,;](?=\s|$)|(?<= )-(?=> )|(?<= -)>(?= )")  # which, beside a space, only sets cells apart
# Between spaces, a cell is a word with its bracketed unit, or else a phrase: words with single spaces, or a timestamp.
# Either way a reading keeps its label and unit, and a number ends where a full field of fixed width touches it.
EITHER_WAY = rf'"[^"]*"|{LABEL}(?:[-+.\d]|nan)\S*(?: {UNIT}(?!\S| [:=]))?|-?[\d.]+(?=\*\*\*)|-?\d*\.\d+(?=-[\d.])'
WORD = re.compile(rf"{EITHER_WAY}|\S+(?<![\d.]) [(\[][^)\]]{{1,20}}[)\]]|\S+")
PHRASE = re.compile(rf"{EITHER_WAY}|(?![-+*.\d])\S+(?: \S+)*|[\d/.-]{{8,10}} \d\d?:\d\d\S*(?: [AP]M)?|\S+")
TITLE = re.compile(r"\s*[^\W\d]\S*( \S+)*\s*")
SENTENCE = re.compile(r"\s*(#+|%+|//) *[A-Z][a-z]+( [a-z]{2,})+\.?\s*")  # in a comment


class Text:
    """A text file in pieces of whole lines, with the separator that a sample of those lines shows."""

    def __init__(self, content: bytes, encoding: str | None, decimal: str | None, progress: Progress):
        text = _decode(content, encoding)
        height = text.count("\n") + 1
        if STAMP.search(text[:OPENING]):
            text = STAMP.sub(r"\1,", text)
        if '"' in text and "# " in text:  # a quotation mark in a comment opens no cell
            text = re.sub(r"(?m)^# .*", lambda comment: comment[0].replace('"', "'"), text)
        self.progress = progress
        self.pieces = PIECE.findall(text)
        lines = "".join(spread(self.pieces, 2)).split("\n")
        sample = [line[:LONGEST_SAMPLE] for line in spread(lines) if line.strip()]
        sample = [line for line in sample if not COMMENT.match(re.sub(r"^#(?=\d)", "", line))]
        self.quoted = "".join(sample[-1:]).startswith('"')
        self.separator = _find_separator(sample, decimal)
        if self.separator == " ":
            self.model = _model_line(sample)
            check_extent(height, len(self.model))
        else:
            check_extent(height, round(1 + text.count(self.separator) / height))

    def grid(self, header: int | None, count: int | None = None) -> Grid:
        """The cells of the first `count` pieces, or of them all."""
        lines = chain.from_iterable(map(self._lines, self.pieces[:count]))
        rows = _aligned_rows(lines, self.model, header) if self.separator == " " else _split_rows(lines, self.separator)
        return Grid(rows, str.strip, self.separator, self.quoted)

    def _lines(self, piece: str) -> Iterable[str]:
        self.progress.tick()
        return io.StringIO(piece)

    def numbers(self, piece: str, marks: set[str], gaps: set[str]) -> np.ndarray:
        """Have NumPy read a piece that holds only `gaps`, and numbers with one decimal mark; or else raise."""
        between = self.separator
        if len(marks) > 1 or piece.isspace() or any(mark in piece for mark in {".", ","} - marks - {between}):
            raise ValueError("The numbers are not all written alike.")
        self.progress.tick()
        if between != ",":
            piece = piece.replace(",", ".")
        for gap in gaps - {""}:
            piece = piece.replace(gap, "nan")
        try:
            return np.loadtxt(piece.split("\n"), delimiter=between.strip(" ") or None, comments=None, ndmin=2)
        except ValueError:
            if between == " ":  # where a cell cannot be empty
                raise
            piece = f"\n{piece}\n"
            for empty in [between * 2, between * 2, "\n" + between, between + "\n"]:  # twice, since pairs overlap
                piece = piece.replace(empty, "nan".join(empty))
            return np.loadtxt(piece.split("\n"), delimiter=between, comments=None, ndmin=2)


def _decode(content: bytes, encoding: str | None) -> str:
    try:
        # Lines of plain ASCII say nothing about the encoding, and would drown the few that do.
        telling = b"".join(line for line in io.BytesIO(content) if not line.isascii())
        found = encoding or chardet.detect(telling, include_encodings=ENCODINGS, max_bytes=len(content))["encoding"]
        text = content.decode(found or "ascii", "strict" if encoding else "replace")
    except TypeError:
        raise ImportError("An old chardet is loaded. Run `pip install -U chardet`, and restart the kernel.") from None
    except (UnicodeError, LookupError):
        raise ValueError(f'The file is not {encoding} text. Pass its encoding, such as encoding="cp1251".') from None
    text = text.strip("\ufeff\x1a\0")
    if not found or "\0" in text or OTHER_FORMAT.match(text):
        raise ValueError(
            "The file is neither text nor a workbook that holds a table. Export the data as CSV; or if it is a log, "
            "delete its NUL characters."
        )
    return io.IncrementalNewlineDecoder(None, translate=True).decode(text, final=True) or "\n"


def _find_separator(lines: list[str], decimal: str | None) -> str:
    """The first separator that uncovers about as many values as any. For a single column, that is a tab."""
    sample = [line[:LONGEST_SCORED] for line in lines]
    scores = dict.fromkeys("\t;|,， ", 0)
    for line in sample:
        for separator in scores:
            row = WORD.findall(PUNCTUATION.sub(" ", line)) if separator == " " else line.split(separator)
            if len(row) > 1:
                values = [is_value(cell.strip(' "')) for cell in row if cell]
                scores[separator] += any(values) * (1 + CLEAN_ROW_BONUS * all(values))
    best = next(separator for separator in scores if 2 * scores[separator] >= max(scores.values()))
    numbers = [line for line in sample if all(map(is_value, line.split()))]
    if best == "\t" and scores[best] and numbers:
        table = [sample[sample.index(numbers[0]) - 1], *numbers]
        if len({len(line.split()) for line in table}) == 1 < len({line.strip().count("\t") for line in table}):
            return " "  # no cell is empty, yet the tabs vary: they only align
    if best == "," and not any("," in line for line in sample if not is_value(line.strip(' "'))):
        if decimal is None and len(numbers) < len(sample):  # a name, or a title, above lines such as 2,31
            raise ValueError('The commas could be decimal. Pass decimal="," for one column, or decimal="." for two.')
        if decimal == ",":
            return "\t"
    return best


def _split_rows(lines: Iterable[str], separator: str) -> Iterator[list[str]]:
    reader = csv.reader(chain(lines, "\n\n"), delimiter=separator, skipinitialspace=True)
    try:
        for row in reader:
            yield row
    except csv.Error:
        raise ValueError(
            f"A cell that reaches row {reader.line_num} is too long: the limit is {csv.field_size_limit():,} "
            "characters. Shorten it; or if it should have ended earlier, close its quotes."
        ) from None
    if row:  # the blank lines that we added were swallowed
        raise ValueError(f"A cell at or above row {reader.line_num - 2} never ends. Look for a stray quotation mark.")


def _model_line(sample: list[str]) -> list[re.Match[str]]:
    """The cells of a full line of data: the longest that holds only numbers, or else one of the usual length."""
    splits = [list(way.finditer(PUNCTUATION.sub(" ", line))) for line in sample for way in (PHRASE, WORD)]
    splits = [cells for cells in splits if len(cells) > 1]
    numeric = [len(cells) for cells in splits if {kind(cell[0]) for cell in cells} - {"gap"} == {"number"}]
    width = max(numeric, default=mode(map(len, splits)))
    return [cells for cells in splits if len(cells) == width][-1]


def _aligned_rows(lines: Iterable[str], model: list[re.Match[str]], header: int | None) -> Iterator[list[str]]:
    """Split each line into words or into phrases, whichever gives as many cells as the `model` line has."""
    for number, line in enumerate(lines, 1):
        cells = line.split()
        if number != header and SENTENCE.fullmatch(line):
            yield [line]
        elif len(cells) == len(model) and not line.strip("0123456789+-.eE \t\n"):  # the usual case, quickly
            yield cells
        elif comment := COMMENT.match(line.lstrip()):
            first, *rest = _split(line.replace(comment[1], " " * len(comment[1]), 1), model) or [""]
            yield ["#" + (first or "#"), *rest]  # "#" alone would be a name
        else:
            yield _split(line, model)


def _split(line: str, model: list[re.Match[str]]) -> list[str]:
    line = PUNCTUATION.sub(" ", line)
    cells = min(WORD.findall(line), PHRASE.findall(line), key=lambda cells: len(cells) != len(model))
    if len(cells) != len(model) and "  " in model[0].string and not TITLE.fullmatch(line):
        # The columns are aligned, so the places of the cells say which are empty.
        found = list(PHRASE.finditer(line.replace("*", " ")))  # asterisks may run across several fields
        under = [[m[0] for m in found if m.start() < top.end() and top.start() < m.end()] for top in model]
        if sum(under, []) == [m[0] for m in found] and max(map(len, under)) == 1:
            cells = list(map("".join, under))
    return [cell.strip('"') for cell in cells]
