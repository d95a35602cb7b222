"""Text files as people save them: each is read to its right values, or refused with the cause."""

import csv
import io

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import lsqkit as lk
from lsqkit import common
from lsqkit.reading import cells
from lsqkit.reading import read as reading

NAN = np.nan
PLAIN = {"t": [0.5, 1.5, 2.5], "h": [2.31, 4.07, 6.4]}
UNNAMED = {"column 1": PLAIN["t"], "column 2": PLAIN["h"]}
BODY = "0.5,2.31\n1.5,4.07\n2.5,6.4\n"


@pytest.fixture
def read(tmp_path):
    def read(content, **options):
        (tmp_path / "data.csv").write_bytes(content if isinstance(content, bytes) else content.encode())
        return lk.read(tmp_path / "data.csv", **options)

    return read


def same(table, expected):
    assert list(table) == list(expected)
    for name, values in expected.items():
        np.testing.assert_array_equal(table[name], values)


def column(*cells, separator="\t"):
    return f"i{separator}v\n" + "".join(f'{i}{separator}"{cell}"\n' for i, cell in enumerate(cells))


@pytest.mark.parametrize(
    "content",
    [
        "t,h\n" + BODY,
        ("t,h\n" + BODY).replace("\n", "\r"),
        ("t,h\n" + BODY).replace("\n", ",\r\r\n"),
        ("t,h\n" + BODY).replace(",", "，"),
        ("t,h\n" + BODY).replace(",", " | "),
        "t,h\n" + BODY + "\0" * 40,
        "sep=;\nt;h\n0,5;2,31\n1,5;4,07\n2,5;6,4",
        "t h\n0,5 2,31\n1,5 4,07\n2,5 6,4",
        "t\th\n0,5\t2,31\n1,5\t4,07\n2,5\t6,4",
        "t\t\th\n0.5\t\t2.31\n1.5\t4.07\n2.5\t\t6.4",
        "t h\n0.5\t2.31\n1.5\t4.07\n2.5\t6.4",
        "t\th\n0.5\t2.31\n1.5  4.07\n2.5 6.4",
        "# made today\n# t h\n0.5 2.31\n1.5 4.07\n2.5 6.4",
        "#t,h\n" + BODY,
        "t,h\n====\n" + BODY,
        "| t | h |\n|---|---|\n" + "".join(f"|{line.replace(',', '|')}|\n" for line in BODY.split()),
        "% t h\n0.5 2.31\n1.5 4.07\n2.5 6.4",
        "Operator,Ann\nRate,100\nRange,0,10\nt,h\n" + BODY,
        "Operator,Ann\nt,h\n" + BODY,
        "Setting: 100\n" * 40 + "t,h\n" + BODY,
        "Setting,100\n" * 900 + "t,h\n" + BODY,
        "2025-01-03 10:30\nRun 3\n\nt,h\n" + BODY,
        't,h\n0.5,2.31\n# the 5" ruler, "old\n1.5,4.07\n#2,9\nt,h\n2.5,6.4',
        "t,h\n" + BODY + "Mean,4.26\nSD,2.05\n\nSource: my notebook",
        "t,h\n" + BODY + "\nSlope,2.04\nIntercept,1.2",
        "t h\n0.5 2.31\n1.5 4.07\n2.5 6.4\nEnd of data",
    ],
)
def test_layouts_of_the_same_table(read, content):
    same(read(content), PLAIN)


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (BODY, UNNAMED),
        ("Run 3\n" + BODY.replace(",", "\t"), UNNAMED),
        ("t\th\tk\n1\t\t3\n4\t5\t", {"t": [1, 4], "h": [NAN, 5], "k": [3, NAN]}),
        ("Operator,Ann\n,t,h\n0,1,2\n1,3,4", {"column 1": [0, 1], "t": [1, 3], "h": [2, 4]}),
        ("id,t,h\n,-,-\na,1,2\nb,3,4", {"id": ["a", "b"], "t": [1, 3], "h": [2, 4]}),
        ("d t\n2025-01-03 0:00:05", {"d": [np.datetime64("2025-01-03")], "t": [5]}),
        ("d h\n2025-01-03 0:00:05 7", {"d": [np.datetime64("2025-01-03T00:00:05")], "h": [7]}),
        ("Run 3\n" + BODY, UNNAMED),
        ("Run 3\n1,2\n3,4\n5,6.5", {"column 1": [1, 3, 5], "column 2": [2, 4, 6.5]}),
        ("t,h\n0.5,\n1.5,4\n2.5,6", {"t": PLAIN["t"], "h": [NAN, 4, 6]}),
        ("t,h\nN/A,N/A\n#N/A,4\n2.5,6\n3,7\n4", {"t": [NAN, NAN, 2.5, 3, 4], "h": [NAN, 4, 6, 7, NAN]}),
        ("0.5,NA\n1.5,4\n2.5,6", {"column 1": PLAIN["t"], "column 2": [NAN, 4, 6]}),
        (",t\n0,0.5\n1,1.5", {"column 1": [0, 1], "t": [0.5, 1.5]}),
        ("t,t,empty\n1,2,\n3,4,", {"t": [1, 3], "t (column 2)": [2, 4]}),
        ("nm,10,20\n400,1,2\n500,3,4", {"nm": [400, 500], "10": [1, 3], "20": [2, 4]}),
        ("t,10K,20K\n400,1,2\n500,3,4", {"t": [400, 500], "10K": [1, 3], "20K": [2, 4]}),
        ("#,% yield\n1,2\n3,4", {"#": [1, 3], "% yield": [2, 4]}),
        ("% yield,t\n1,2\n3,4", {"% yield": [1, 3], "t": [2, 4]}),
        ("A,,B,\nx,y,x,z\n1,2,3,4\n5,6,7,8", {"x": [1, 5], "y": [2, 6], "x (column 3)": [3, 7], "z": [4, 8]}),
        ("Operator,Ann\nm,L\n1,2\n3,4", {"m": [1, 3], "L": [2, 4]}),
        ("Ohm's law,Group B\nV,A\n1,2\n3,4", {"V": [1, 3], "A": [2, 4]}),
        ("Voltage,Current\nV,A\n1,2\n3,4", {"Voltage": [1, 3], "Current": [2, 4]}),
        ("Name,Mass\n,g\na,2\nb,4", {"Name": ["a", "b"], "Mass": [2, 4]}),
        ("k,d\n1/s,10^-3 m\n1,2\n3,4", {"k": [1, 3], "d": [2, 4]}),
        ("x-axis,1,2\nsecond,Volt,Volt\n0,1,2\n3,4,5", {"x-axis": [0, 3], "1": [1, 4], "2": [2, 5]}),
        ("id,h\n#1,2.5\n#2,3.5", {"id": ["#1", "#2"], "h": [2.5, 3.5]}),
        ("id,h\nMark 2025,2\nA1-2-25,4", {"id": ["Mark 2025", "A1-2-25"], "h": [2, 4]}),
        ("id,h\n#1,2\n#2,4\nMax,5", {"id": ["#1", "#2", "Max"], "h": [2, 4, 5]}),
        ("id,h\na,2\nb,4\nc,\nTotal,6", {"id": ["a", "b", "c"], "h": [2, 4, NAN]}),
        ("id,h\n1_1,2\n1_2,4", {"id": ["1_1", "1_2"], "h": [2, 4]}),
        ('"t\nin s",h,note\n1,2,"a\nb"\n3,4,', {"t\nin s": [1, 3], "h": [2, 4], "note": ["a\nb", ""]}),
        ("t,h\n,furlongs\n1,2\n3,4", {"t": [1, 3], "h": [2, 4]}),
        ("my height\n2.31\n4.07", {"my height": [2.31, 4.07]}),
        ("t (s) h (mm)\n1 2\n3 4", {"t (s)": [1, 3], "h (mm)": [2, 4]}),
        ("fall time  drop height\n1.0 -2.0\n3.0  4.0", {"fall time": [1, 3], "drop height": [-2, 4]}),
        ("city      n\nNew York  1\nRome      2", {"city": ["New York", "Rome"], "n": [1, 2]}),
        ("a    b    c\n1         3\n4    5    6\n     8    9", {"a": [1, 4, NAN], "b": [NAN, 5, 8], "c": [3, 6, 9]}),
        ("a;b\n0,5;1.250\n1,5;2.500", {"a": [0.5, 1.5], "b": [1250, 2500]}),
        ("a\tb\n0.5\t1,250\n1.5\t2,500", {"a": [0.5, 1.5], "b": [1250, 2500]}),
    ],
)
def test_headers_gaps_and_labels(read, content, expected):
    same(read(content), expected)


@pytest.mark.parametrize(
    ("cells", "separator", "values", "unit"),
    [
        (["1,250", "950"], ",", [1250, 950], ""),
        (["1,250", "2,500"], ";", [1.25, 2.5], ""),
        (["1.250", "2.500"], "\t", [1.25, 2.5], ""),
        (["1,250", "0,125"], "\t", [1.25, 0.125], ""),
        (["1.250", "1.250.000"], "\t", [1250, 1250000], ""),
        (["1 250,5", "2\xa0500", "3\u202f000"], "\t", [1250.5, 2500, 3000], ""),
        (["1'250.5", "12,34,567"], "\t", [1250.5, 1234567], ""),
        (["1.5D+03", "−2e−1", "１２．５", "+.5"], "\t", [1500, -0.2, 12.5, 0.5], ""),
        (["$1,250.00", "($3.50)", "-$2", "#DIV/0!"], ",", [1250, -3.5, -2, NAN], "$"),
        (["1,204.50-", "4.07-", "2.5"], "\t", [-1204.5, -4.07, 2.5], ""),
        (["1990-", "2005-"], ",", ["1990-", "2005-"], ""),
        (["12,5 %", "7%"], ";", [12.5, 7], "%"),
        (["2.5 cm", "3 cm"], ",", [2.5, 3], "cm"),
        (["0:01:30", "26:00:00.5", "1:30 PM", "01:02.5"], ",", [90, 93600.5, 48600, 62.5], "s"),
        (["1:30", "2:45"], ",", [1.5, 2.75], "h or min"),
        (["1:2", "1:10", "1:20", "1:50", "1:100"], ",", ["1:2", "1:10", "1:20", "1:50", "1:100"], ""),
        (["23:00", "23:30", "00:00"], ",", [23, 23.5, 24], "h or min"),
        (["23:59:58", "23:59:59", "", "00:00:01"], ",", [86398, 86399, NAN, 86401], "s"),
        (["59:58.5", "59:59.5", "00:00.5"], ",", [3598.5, 3599.5, 3600.5], "s"),
        (["0:01:03", "0:00:58", "0:01:01"], ",", [63, 58, 61], "s"),
        (["23:10:00", "00:20:00", "22:50:00"], ",", [83400, 1200, 82200], "s"),
        (["0 days 00:00:01", "1 days 00:00:02"], ",", [1, 86402], "s"),
        (["2.5x10^3", "3 × 10^-2", "Err:502"], ",", [2500, 0.03, NAN], ""),
    ],
)
def test_spellings_of_numbers(read, cells, separator, values, unit):
    table = read(column(*cells, separator=separator))
    np.testing.assert_array_equal(table["v"], values)
    assert table.units["v"] == unit


@pytest.mark.parametrize(
    ("cells", "dates"),
    [
        (["2025-01-03", "", "2025-01-24"], ["2025-01-03", "NaT", "2025-01-24"]),
        (["03/01/2025", "24/01/2025"], ["2025-01-03", "2025-01-24"]),
        (["1/3/99", "1/24/01"], ["1999-01-03", "2001-01-24"]),
        (["3 Jan 2025", "January 4th, 2025", "05-Sept-25"], ["2025-01-03", "2025-01-04", "2025-09-05"]),
        (["2025年1月3日", "2025/1/4", "Sun, 5 Jan 2025"], ["2025-01-03", "2025-01-04", "2025-01-05"]),
        (["Jan 2025", "2025-02", "2025年3月"], ["2025-01-01", "2025-02-01", "2025-03-01"]),
        (["1/13/2025 12:05 AM", "1/13/2025 1:05:30 PM"], ["2025-01-13T00:05", "2025-01-13T13:05:30"]),
        (["2025-01-03T10:00:00.25Z", "2025-01-03T10:00+02:00"], ["2025-01-03T10:00:00.25", "2025-01-03T08:00"]),
    ],
)
def test_spellings_of_dates(read, cells, dates):
    np.testing.assert_array_equal(read(column(*cells))["v"], np.array(dates, "M8[us]"))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("Title\n\nt,h\n1,2\n3,6.4o\n5,6", r"Row 5, column 'h' holds '6\.4o'"),
        ("t,h\n0.5,2.3l\n" + BODY, "Row 2, column 'h'"),
        ("t,h\n0,OVER\n0.2,OVER\n0.4,OVER\n" + BODY, "Row 2, column 'h' holds 'OVER'"),
        ("Run 3\nname,colour\nAnn,red\nBob,blue", "no data"),
        ("t,h\n0.5,oops\n" + BODY, "Row 2, column 'h'"),
        ("t,h\n0.5s,2.3mm\n" + BODY, "Row 2, column 't'"),
        ("O.5,2.31\n" + BODY, "Row 1, .*'O.5'"),
        ("t,h\n" + BODY + "x.5,7", "Row 5, column 't'"),
        ("t,h\n" + BODY + "3.5 7.9", "Row 5"),
        ("t,h\n" + BODY + "3.5.,x", "Row 5"),
        (column("2025-01-03 25:00", "2025-01-03 10:00"), "25:00"),
        ("id,h\na,oops\nb,2\nc,3", "Row 1 or row 2"),
        ("my height\n2,31\n4,07", "decimal="),
        ("t,h\n" + BODY + "\nload,length\n" + BODY, "Row 6.*another table"),
        (column("1.5", "2,5", "3.5"), "'2,5'"),
        (column("5%", "0.06", "7%"), "'0.06'"),
        (column("1 m", "2 cm", "3 m"), "'2 cm'"),
        (column("1", "10²", "3"), "'10²'"),
        (column("1,250", "2,500"), "decimal="),
        (column("950", "1.250"), "decimal="),
        (column("1.250", "2.500", separator=";"), "decimal="),
        (column("03/04/2025", "05/04/2025"), "dayfirst="),
        (column("25/01/03", "25/01/11", "25/02/17"), "start with the year"),
        (column("2025-01-03", "2025-02-30"), "'2025-02-30'"),
        (column("13/01/2025", "14/01/2025", "01/15/2025"), "'01/15/2025'"),
        ("t,h\n0,5,2,31\n1,5,4,07", "Row 2 .*4 cells.*decimal comma"),
        ("t,h\n" + BODY + "3.5,7,95", "Row 5 .*3 cells"),
        ("a b c\n1 2 3\n4 6\n7 8 9", "Row 3 .*2 cells"),
        ("country,2019,2020\nUK,1.5,2.5\nUS,3.5,4.5", "header=1"),
        ('t,h,note\n1,2,"open\n3,4,x\n', "quotation mark"),
        ("t,h\nO,l.5\n" + BODY, "Row 2, column 't' holds 'O'"),
        (column("<0.1", "<0.1", "<0.1", "5"), "Row 2, .*'<0.1'"),
        (column("1", "2", "OVER", "OVER", "OVER"), "Row 4, .*'OVER'"),
        (column("59:30", "1:00:30"), "'59:30' could be hours or minutes"),
        (column("2,500", "3,125", separator=","), "decimal="),
        ("t,h\n" + BODY + "\nsample,h\nA,0.2\nB,0.3", "Another table starts at row 6"),
        ('{"t": [1, 2, 3], "h": [1, 2, 3]}', "Export the data as CSV"),
        ("{\\rtf1\\ansi\nt,h\\\n1,2\\\n3,4}", "Export the data as CSV"),
        ("", "no data"),
        ("t,h\n", "no data"),
        pytest.param("t,h,note\n1,2," + "a" * 140_000 + "\n3,4,b\n", "row 2 is too long", id="a long cell"),
        (b"\x89PNG\r\n\x1a\n" + bytes(range(256)), "neither text nor a workbook"),
    ],
)
def test_refusals_name_the_cause(read, content, message):
    with pytest.raises(ValueError, match=message):
        read(content)


def test_options_settle_what_is_ambiguous(read):
    same(read("my height\n2,31\n4,07", decimal=","), {"my height": [2.31, 4.07]})
    assert read(column("1,250"), decimal=",")["v"] == 1.25
    assert read(column("1,250"), decimal=".")["v"] == 1250
    assert read(column("03/04/2025"), dayfirst=True)["v"] == np.datetime64("2025-04-03")
    assert read(column("03/04/2025"), dayfirst=False)["v"] == np.datetime64("2025-03-04")
    same(read("2019,2020\n1,2", header=1), {"2019": [1], "2020": [2]})
    same(read("a,1,2\nb,3,4", header=0), {"column 1": ["a", "b"], "column 2": [1, 3], "column 3": [2, 4]})
    assert list(read(("время,путь\n" + BODY).encode("cp1251"), encoding="cp1251")) == ["время", "путь"]


@pytest.mark.parametrize(
    ("names", "encoding"),
    [
        *((names, "cp1252") for names in ["Höhe (µm),°C", "Größe,Zeit", "Pressão,ação", "BMI,Größe"]),
        *((names, "gb18030") for names in ["时间(秒),高度(厘米)", "t,位移"]),
        ("θ,时间", "utf-16"),
        ("θ,h", "utf-8-sig"),
        ("BMI,age", "ascii"),
    ],
)
def test_encodings(read, names, encoding):
    assert list(read(f"{names}\n{BODY}".encode(encoding))) == names.split(",")


@pytest.mark.parametrize("units", ["s,m/s²", "(s),[m/s²]"])
def test_units_and_skipped_lines_are_kept(read, units):
    table = read(f"Run 3\nt,h\n{units}\n{BODY}# bumped\nTotal,12.78")
    same(table, PLAIN)
    assert dict(table.units) == {"t": "s", "h": "m/s²"}
    assert table.notes == "Skipped row 1: Run 3\nSkipped row 7: # bumped\nSkipped row 8: Total,12.78"


def test_paths(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("USERPROFILE", str(tmp_path))
    (tmp_path / "text.xlsx").write_text("t,h\n" + BODY)
    same(lk.read("~/text.xlsx"), PLAIN)
    for path, message in ((tmp_path, "is a folder"), (tmp_path / "absent.csv", "absent.csv: No such file")):
        with pytest.raises(ValueError, match=message):
            lk.read(path)


def test_a_long_file_follows_the_same_rules(read):
    lines = ["Run 3", "t,h", *(f"{i},{i / 4}" for i in range(5000))]
    expected = {"t": np.arange(5000), "h": np.arange(5000) / 4}
    same(read("\n".join(lines)), expected)
    same(read("\n".join(lines).replace(",", ";").replace(".", ",")), expected)
    table = read("\n".join([*lines[:3001], "# bumped", *lines[3001:]]))
    same(table, expected)
    assert "row 3002: # bumped" in table.notes
    with pytest.raises(ValueError, match="Row 3002, column 'h'"):
        read("\n".join([*lines[:3001], "1,2o", *lines[3001:]]))


def test_what_is_rare_in_a_long_file_still_counts(read):
    start = np.datetime64("2025-01-03T00:00:00")
    rows = [[str(start + np.timedelta64(i, "s")), "1.250", str(i), ""] for i in range(5000)]
    rows[2501] = ["NA", "1.250.000", "#N/A", "bumped"]
    table = read("when\tn\ti\tremark\n" + "\n".join(map("\t".join, rows)))
    rare = np.arange(5000) == 2501
    when = np.where(rare, np.datetime64("NaT", "s"), start + np.arange(5000).astype("m8[s]"))
    n, i, remark = np.where(rare, 1250000, 1250), np.where(rare, NAN, range(5000)), np.where(rare, "bumped", "")
    same(table, {"when": when, "n": n, "i": i, "remark": remark})


def test_limits(read, monkeypatch):
    monkeypatch.setattr(cells, "MOST_CELLS", 1000)
    with pytest.raises(ValueError, match="limit is 1,000 cells"):
        read(BODY * 30 + "1" + ",2" * 50)
    monkeypatch.setattr(reading, "MOST_BYTES", 10)
    with pytest.raises(ValueError, match="larger than"):
        read(BODY)


@given(
    rows=st.lists(st.lists(st.floats(allow_infinity=False), min_size=3, max_size=3), max_size=8),
    style=st.sampled_from([",.", ",,", ";.", ";,", "\t.", "\t,", " .", " ,"]),
    title=st.sampled_from(["", "Run 3\n", "# a note, with a comma\n\n"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    ending=st.sampled_from(["\n", "\r\n", "\r"]),
)
def test_what_is_written_is_read_back(tmp_path_factory, rows, style, title, encoding, ending):
    (separator, mark), names, file = style, ["θ", "drop height", "y2"], io.StringIO()
    rows = [*rows, [0.5, 1.5, 2.5]]  # this shows which mark is the decimal one
    cells = [[repr(value).replace(".", mark) for value in row] for row in rows]
    csv.writer(file, delimiter=separator, lineterminator=ending).writerows([names, *cells])
    path = tmp_path_factory.getbasetemp() / "round_trip.txt"
    path.write_bytes((title + file.getvalue()).encode(encoding))
    same(lk.read(path), dict(zip(names, np.transpose(rows))))


@pytest.mark.parametrize(("top", "style"), [("x,y\n", ",."), ("Run 3\n\nx,y\ns,mm\n", ";,"), ("", " ."), ("", "\t,")])
@pytest.mark.parametrize(
    "ending", ["", "\n\n", "7,\n,8\n", ",\n7,8\n", "Mean,3\n", "7,1.250\n", "7,6.4o\n", "7,8,9\n", "# end\n", "7,NA\n"]
)
def test_a_long_file_reads_alike_with_and_without_the_short_cut(tmp_path, monkeypatch, top, style, ending):
    path = tmp_path / "long.csv"
    content = top + "".join(f"{i},{i / 7:.14f}\n" for i in range(4500)) + ending
    path.write_text(content.translate(str.maketrans(",.", style)))

    def outcome():
        try:
            table = lk.read(path)
        except ValueError as error:
            return str(error)
        return {name: values.tobytes() for name, values in table.items()}, dict(table.units), table.notes

    quick = outcome()
    monkeypatch.setattr("lsqkit.reading.read.TOP", 10**6)
    assert quick == outcome()


@pytest.mark.parametrize("first", ["St. {i}", "{day:%Y-%m-%dT%H:%M}", "{day:%d.%m.%Y %H:%M}", "{day:%y/%m/%d}"])
@pytest.mark.parametrize(
    "rare", ["{};;7", ";;", "{};2,5;1.250", "{};2,5o;7", "Note: refilled;;", '"a\nb";2,5;7', "{};2,5", "t;h;n"]
)
def test_text_and_dates_read_alike_with_and_without_the_short_cut(read, monkeypatch, first, rare):
    days = (np.datetime64("2024-12-03T00:00") + np.arange(3000) * np.timedelta64(61, "m")).tolist()
    labels = [first.format(i=i, day=day) for i, day in enumerate(days)]
    lines = [f"{label};{i},25;{i}" for i, label in enumerate(labels)]
    lines[1501] = rare.format(labels[1501])

    def outcome():
        try:
            table = read("t;h;n\n" + "\n".join(lines))
        except ValueError as error:
            return str(error)
        return {name: values.astype(str).tolist() for name, values in table.items()}, table.notes

    quick = outcome()
    monkeypatch.setattr("lsqkit.reading.read.TOP", 10**6)
    assert quick == outcome()


def test_a_late_point_in_a_long_file_with_labels_is_not_taken_for_a_decimal(read):
    plain = "north;123456789\n" * 3000
    with pytest.raises(ValueError, match="Row 3002, .*'1.250', whose mark could"):
        read(f"site;count\n{plain}south;1.250\n{plain}")


@pytest.mark.parametrize("separator", ", ")
def test_a_wide_table_of_signed_numbers(read, separator):
    values = np.random.default_rng(0).normal(size=(4, 200)).round(4)
    table = read("".join(separator.join(map(str, row)) + "\n" for row in values.tolist()))
    np.testing.assert_array_equal(list(table.values()), values.T)


def test_a_twelve_hour_clock_counts_on_past_noon(tmp_path):
    (tmp_path / "noon.csv").write_text("time,y\n11:30,1\n12:00,2\n12:30,3\n1:00,4\n1:30,5\n")
    assert lk.read(tmp_path / "noon.csv")["time"].tolist() == [11.5, 12, 12.5, 13, 13.5]


def test_thousands_that_begin_late_in_a_long_file_are_not_taken_for_decimals(read):
    with pytest.raises(ValueError, match="'1.250', whose mark could"):
        read("n;count\n" + "123456789;123456789\n" * 6000 + "7;1.250\n")


def test_day_first_timestamps_in_a_long_file(read):
    moments = np.datetime64("2025-01-11T23:00:00") + np.arange(3000) * np.timedelta64(61, "s")
    lines = [f"{moment:%d/%m/%Y %H:%M:%S},1" for moment in moments.tolist()]
    np.testing.assert_array_equal(read("when,h\n" + "\n".join(lines))["when"], moments)


def test_a_table_just_over_the_limit_is_refused_before_it_is_read(read, monkeypatch):
    monkeypatch.setattr(cells, "MOST_CELLS", 2050)
    monkeypatch.setattr(cells.Grid, "__init__", None)
    for separator in ", ":
        with pytest.raises(ValueError, match="21 columns"):
            read((separator.join(["1.5"] * 21) + "\n") * 100)


def test_a_slow_read_shows_its_progress(read, monkeypatch, capsys):
    read(BODY)
    assert capsys.readouterr().out == ""
    monkeypatch.setattr(common, "PATIENCE", -1)
    read(BODY)
    assert "Reading" in capsys.readouterr().out


def test_an_old_chardet_is_named(read, monkeypatch):
    monkeypatch.setattr("chardet.detect", lambda byte_str: {"encoding": "ascii"})
    with pytest.raises(ImportError, match="old chardet.*restart the kernel"):
        read(BODY)
