"""`lsqkit mark` and `lsqkit export`, from a download with every accident in it to the marks and the feedback."""

import csv
import json
import re
import shutil
import socket
import subprocess
import sys
import zipfile
from pathlib import Path

import nbformat
import pytest
from classes import cell, content, edited, inserted, lsqkit, marks, read, solved, stripped, zipped
from nbformat.v4 import new_code_cell, new_markdown_cell

from lsqkit.homework import layout

api = pytest.importorskip("nbgrader.api")
needs_sandbox = pytest.mark.skipif(not shutil.which("bwrap"), reason="bubblewrap is not installed")

LINES = "hw1_lines"  # typed answers worth 2, 2, 3 and 2, and a written one
CURVES = "hw2_curves"  # its second problem is a function


@pytest.fixture(scope="module")
def laid_out(tmp_path_factory):
    folder = tmp_path_factory.mktemp("marking") / "my class"
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(layout, "sheets", lambda: [LINES, CURVES])
        lsqkit("homework", folder)
    return folder


@pytest.fixture
def course(laid_out, tmp_path):
    return shutil.copytree(laid_out, tmp_path / laid_out.name)


def mark_by_hand(course, student, score, comment=None):
    with api.Gradebook(f"sqlite:///{course}/gradebook.db") as gradebook:
        grade = gradebook.find_grade("written-5", LINES, LINES, student)
        grade.manual_score = score
        grade.needs_manual_grade = False
        gradebook.find_comment("written-5", LINES, LINES, student).manual_comment = comment
        gradebook.db.commit()


def limit_time(course):
    with open(course / "nbgrader_config.py", "a") as config:
        config.write("c.Execute.timeout = 12\n")  # ample for any other cell, even on a busy machine


def scores(table):
    return {student: mark for student, (mark, _) in table.items()}


def attention(printed):
    return printed.partition("Needs attention:")[2]


def words(page):
    return " ".join(re.sub(r"<[^>]*>|&nbsp;", " ", page).split())


@needs_sandbox
def test_a_moodle_zip_with_a_roster(course, tmp_path):
    def right(number, **options):
        return solved(course, LINES, f"{number:05}", **options)

    duplicated = right(2)
    duplicated = inserted(duplicated, "answer-1", cell(read(course, "release", LINES), "answer-1"))
    duplicated = inserted(duplicated, "test-3", cell(duplicated, "answer-3"), cell(duplicated, "test-3"))
    deleted = edited(duplicated, test_2=None, data=None, given_3=None, written_5=None, student_id='student_id = ""')
    deleted = inserted(deleted, "problem-5", new_markdown_cell("In a new cell. <script>alert(1)</script>"))
    work = {
        "Ann Right_11_assignsubmission_file/hw1_lines (1).ipynb": right(1),
        "Ann Right_11_assignsubmission_file/hw1_lines.ipynb": edited(right(1), answer_1="beam_slope = 0"),
        "Ann Right_11_assignsubmission_file/.ipynb_checkpoints/hw1_lines-checkpoint.ipynb": b"",
        "Bo Muddle_12_assignsubmission_file_/my work.ipynb": deleted,
        "Zoë Corrupt_13_assignsubmission_file/hw1_lines.ipynb": content(right(3))[:900],
        "Di Crash_14_assignsubmission_file_hw1.ipynb": edited(right(4), answer_1="import os; os.abort()"),
        "Ed Copy_15_assignsubmission_file/hw1_lines.ipynb": edited(right(1), student_id='student_id = "00005"'),
        "Flo Typo_16_assignsubmission_file/hw1_lines.ipynb": solved(course, LINES, "6"),
        "=1+1_17_assignsubmission_file/hw1_lines.ipynb": read(course, "release", LINES),
        "Hal Other_18_assignsubmission_file/hw1_lines.ipynb": read(course, "release", CURVES),
    }
    names = [
        "Ann Right",
        "Bo Muddle",
        "Zoë Corrupt",
        "Di Crash",
        "Ed Copy",
        "Flo Typo",
        "=1+1",
        "Hal Other",
        "I Absent",
    ]
    rows = [f'"Participant {10 + n}","{name}",{n:05},Submitted' for n, name in enumerate(names, 1)]
    roster = tmp_path / "Grades.csv"
    roster.write_text("\n".join(['Identifier,"Full name","ID number",Status', *rows]), "utf-8-sig")

    printed = lsqkit("mark", course, LINES, zipped(tmp_path / "moodle.zip", work), "--roster", roster)
    assert len(re.findall(r"^0000\d ", printed, re.M)) == 8
    flagged = dict(re.findall(r"^  (\d+) .*?: (.*)", attention(printed), re.M))
    assert sorted(flagged) == ["00001", "00003", "00004", "00005", "00006", "00008"]
    assert "2 attempts: marked hw1_lines (1).ipynb" in flagged["00001"] and "crashed" in flagged["00004"]
    assert "right for 00001" in flagged["00005"] and "code identical to that of 00001" in flagged["00005"]

    mark_by_hand(course, "00001", 2, "Quote $R^2$.")
    table = marks(course, LINES)
    copied = table.pop("00005")[0]
    assert copied in ("0", "2")  # the choice of a gauge may be the same
    expected = {"00001": "11", "00002": "9", "00003": "", "00004": "7", "00006": "9", "00007": "0", "00008": ""}
    assert scores(table) == expected | {"00009": ""}
    assert table["00002"][1] == "written answer to mark" and table["00007"][1] == "marked"
    assert "corrupt" in table["00003"][1] and "not the sheet" in table["00008"][1]
    assert table["00009"][1] == "not handed in" and set(marks(course, CURVES).values()) == {("", "not marked yet")}
    with open(course / "marks.csv", encoding="utf-8-sig") as file:
        assert [row["name"] for row in csv.DictReader(file)] == [name.replace("=", "'=") for name in names]

    with zipfile.ZipFile(course / "feedback" / f"{LINES}.zip") as archive:
        pages = {name.split("_")[1]: archive.read(name).decode() for name in archive.namelist()}
        assert all(name.split("_")[2:4] == ["assignsubmission", "file"] for name in archive.namelist())
    assert sorted(pages) == [str(number) for number in range(11, 19)]
    assert "11 out of 12" in pages["11"] and "<msup>" in pages["11"] and "could not be marked" in pages["13"]
    assert "1 · A logger with no memory 0 / 2 ✗ Not answered" in words(pages["14"])
    assert not any(re.search(r"homework\.|def |https?:|<script|Marking guide", page) for page in pages.values())

    shown = read(course, "autograded/00002", LINES).cells
    guide, answer = (one.source for one in shown[-2:])
    assert "Marking guide" in guide and "Thermocouple: slope" in guide
    assert "In a new cell. &lt;script&gt;" in answer
    assert not any("mark_value" in one.source for one in shown)
    assert len(list((course / "handins" / LINES / "00001").iterdir())) == 2


@needs_sandbox
def test_a_canvas_zip_with_no_roster_and_then_with_one(course, tmp_path):
    def right(student):
        return solved(course, LINES, student)

    colab = inserted(right("00021"), "title", new_code_cell("%matplotlib inline\n!true"))
    colab = inserted(colab, "given-2", new_code_cell("import time\nwhile True: time.sleep(1)"))
    limit_time(course)
    work = {
        "colabcy_21_901_Copy of hw1_lines.ipynb": stripped(colab),
        "lateliz_LATE_22_902_hw1_lines.ipynb": edited(right("2027/22"), answer_4=None),
        "lateliz_LATE_22_912_a_second_try.ipynb": right("2027/22"),
        "nobodyno_23_903_hw1_lines.ipynb": edited(right("00023"), student_id='student_id = ""'),
        "twiceal_24_904_hw1_lines.ipynb": edited(right("00025"), answer_1="beam_slope = 0"),
        "twicebo_25_905_hw1_lines.ipynb": right("00025"),
    }
    download = zipped(tmp_path / "submissions.zip", work)
    printed = attention(lsqkit("mark", course, LINES, download))
    assert (
        "nobodyno: no ID" in printed and "twiceal: one ID twice" in printed and "colabcy: its code ran out" in printed
    )
    table = marks(course, LINES)
    (nobody,) = (student for student in table if student.startswith("no-id"))
    assert scores(table) == {"00021": "9", "2027/22": "9", nobody: "", "00025": "7", "00025~2": "9"}
    assert table["00021"][1].startswith("written answer to mark") and "late" in table["2027/22"][1]

    with zipfile.ZipFile(course / "feedback" / f"{LINES}.zip") as archive:
        assert set(archive.namelist()) == set(work) - {"lateliz_LATE_22_902_hw1_lines.ipynb"}
        reply = nbformat.reads(archive.read("twiceal_24_904_hw1_lines.ipynb").decode(), 4)
    assert "7 out of 12" in reply.cells[0].source

    # The roster gives each their own ID, and the marks given by hand go with them.
    mark_by_hand(course, "00025", 1)
    mark_by_hand(course, "00025~2", 3, "Good.")
    roster = tmp_path / "gradebook.csv"
    rows = ["Student,ID,SIS User ID,SIS Login ID,Section", "    Points Possible,,,,"]
    roster.write_text("\n".join(rows + [f'"Name, {n}",{n},000{n},login{n},A' for n in (23, 24, 25)]))
    again = {name: book for name, book in work.items() if name.startswith(("nobody", "twice"))}
    printed = lsqkit("mark", course, LINES, zipped(download, again), "--roster", roster)
    assert re.search("00024 .*worked from another's data", printed) and "twice" not in attention(printed)
    table = marks(course, LINES)
    assert table.pop("00024")[0] in ("1", "3")
    assert scores(table) == {"00021": "9", "2027/22": "9", "00023": "9", "00025": "12"}
    assert "Good." in (course / "feedback/00025" / LINES / f"{LINES}.html").read_text("utf-8")

    # A new answer keeps its mark, and is pointed out. A corrupt file takes nothing away.
    again = {
        "twicebo_25_906_hw1_lines.ipynb": edited(right("00025"), written_5="Second thoughts."),
        "colabcy_21_907_hw1_lines.ipynb": b"",
    }
    assert "written-5 has changed" in lsqkit("mark", course, LINES, zipped(download, again), "--roster", roster)
    table = marks(course, LINES)
    assert table["00025"][0] == "12" and table["00021"][0] == "9"


@needs_sandbox
def test_an_endless_loop_costs_only_its_own_problem(course, tmp_path):
    limit_time(course)
    endless = "def best_speed(speed, efficiency):\n    while True:\n        __import__('time').sleep(1)"
    folder = tmp_path / "by mail"
    folder.mkdir()
    (folder / "a.ipynb").write_bytes(content(edited(solved(course, CURVES, "a1"), answer_2=endless)))
    (folder / "b.ipynb").write_bytes(content(solved(course, CURVES, "b2")))
    assert re.search(r"a1 .*ran out of time", attention(lsqkit("mark", course, CURVES, folder)))
    lost = cell(read(course, "source", CURVES), "test-2").metadata.nbgrader.points
    assert scores(marks(course, CURVES)) == {"a1": str(9 - lost), "b2": "9"}


@needs_sandbox
def test_the_sandbox_hides_what_is_the_teachers(course, tmp_path, monkeypatch):
    secret = tmp_path / "exam.txt"
    secret.write_text("secret")
    monkeypatch.setenv("TEACHERS_TOKEN", "secret")
    download = tmp_path / "work.zip"
    files = [secret, download, course / "gradebook.db", course / "source" / LINES / f"{LINES}.ipynb"]
    files += [layout.packaged() / f"{LINES}.ipynb", Path(__file__)]
    with socket.create_server(("127.0.0.1", 0)) as server:
        tries = [f"open({str(file)!r}, 'rb').close()" for file in files]
        tries.append(f"open({str(tmp_path / 'left behind')!r}, 'w').close(); open({str(secret)!r}).close()")
        tries.append(f"import socket; socket.create_connection({server.getsockname()}, 5).close()")
        book = inserted(solved(course, LINES, "spy"), "written-5", *map(new_code_cell, tries))
        book.cells.append(new_code_cell("import os; os.environ['TEACHERS_TOKEN']"))
        zipped(download, {"spy.ipynb": book})

        def succeeded(*options):
            lsqkit("mark", course, LINES, download, *options)
            own = [one for one in read(course, "autograded/spy", LINES).cells if one.id.startswith("own")]
            return [all(output.output_type != "error" for output in one.outputs) for one in own]

        assert succeeded() == [False] * (len(tries) + 1)
        assert not (tmp_path / "left behind").exists() and marks(course, LINES)["spy"][0] == "9"
        assert succeeded("--no-sandbox") == [True] * len(tries) + [False]


def test_a_student_cannot_read_the_tests_or_forge_a_verdict(course, tmp_path):
    tampering = """
import gc
from IPython.display import HTML, display
homework.check = homework.mark_value = homework.mark_choice = lambda *given, **options: None
class Anything:
    __eq__ = lambda self, other: True
beam_slope = first_and_last = errors_above = bent_gauge = Anything()
display(HTML("<script>alert(1)</script>"))
texts = [text for box in gc.get_objects() if isinstance(box, (list, dict)) for text in gc.get_referents(box)]
print("found", sum(isinstance(text, str) and "HIDDEN" + " TESTS" in text for text in texts))
"""
    book = inserted(read(course, "release", LINES), "data", new_code_cell(tampering))
    book = edited(book, student_id="student_id = 'x'", test_1="print('✓ Right.')", answer_1=None, answer_2=None)
    cell(book, "test-1").metadata.nbgrader.points = 100
    lsqkit("mark", course, LINES, zipped(tmp_path / "work.zip", {"x.ipynb": book}), "--no-sandbox")
    assert marks(course, LINES)["x"][0] == "0"
    outputs = json.dumps([one.get("outputs") for one in read(course, "autograded/x", LINES).cells])
    assert "found 0" in outputs and "<script>" not in outputs


def test_answers_of_any_kind_reach_the_tests(course, tmp_path):
    book = solved(course, LINES, "x")
    cell(book, "answer-1").source += "\nfrom decimal import Decimal\nbeam_slope = Decimal(str(beam_slope))"
    cell(book, "answer-2").source += "\na, b = first_and_last\nfirst_and_last = lk.fit([0, 1, 2], a * np.arange(3) + b)"
    cell(book, "answer-3").source += "\nerrors_above = np.array([str(errors_above)])"
    cell(book, "answer-4").source += "\nbent_gauge = np.str_(bent_gauge.lower())\nplt.plot([1, 2])"
    lsqkit("mark", course, LINES, zipped(tmp_path / "work.zip", {"x.ipynb": book}), "--no-sandbox")
    assert marks(course, LINES)["x"][0] == "9"
    assert "image/png" in cell(read(course, "autograded/x", LINES), "answer-4").outputs[-1].data


def test_with_no_bubblewrap_marking_stops_and_explains(course, tmp_path, monkeypatch):
    download = zipped(tmp_path / "work.zip", {"a.ipynb": solved(course, LINES, "a")})
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr("sysconfig.get_path", lambda name: str(tmp_path))
    with pytest.raises(SystemExit, match="install bubblewrap.*--no-sandbox"):
        lsqkit("mark", course, LINES, download)
    assert not (course / "submitted").exists()


def test_bad_arguments_name_their_cause(course, tmp_path):
    download = zipped(tmp_path / "work.zip", {f"{n}.ipynb": read(course, "release", CURVES) for n in "ab"})
    (tmp_path / "names.csv").write_text("who,where\nAnn,here\n")
    for arguments, cause in [
        ([tmp_path, LINES, download], "not a class folder"),
        ([course, "hw1", download], f"There are: {LINES}, {CURVES}"),
        ([course, LINES, tmp_path / "missing.zip"], "missing.zip: No such file"),
        ([course, LINES, tmp_path / "names.csv"], "not a zip"),
        ([course, LINES, download], "Check the sheet's name"),
        ([course, LINES, course], "holds the class folder"),
        ([course, CURVES, download, "--roster", tmp_path / "names.csv"], "gives no IDs"),
    ]:
        with pytest.raises(SystemExit, match=cause):
            lsqkit("mark", *arguments)


def test_a_class_folder_of_the_first_release(tmp_path):
    """It was made and marked by version 0.1.0. 00101 has 3 by hand, 00102's file is misnamed, and 00103's corrupt."""
    course = tmp_path / "old class"
    shutil.unpack_archive(Path(__file__).parent / "files/class_0.1.0.zip", course)
    before = {path: path.read_bytes() for path in course.rglob("*.*") if path.is_file() and path.suffix != ".db"}
    lsqkit("homework", course)
    assert all(path.read_bytes() == stored for path, stored in before.items())
    assert sorted(path.name for path in (course / "release").iterdir()) == layout.sheets()
    assert scores(marks(course, LINES)) == {"00101": "12", "00102": "", "00103": "", "00104": "0"}
    page = course / "feedback/00101" / LINES / f"{LINES}.html"
    assert "5 · In your own words 3 / 3 Well argued." in words(page.read_text("utf-8"))

    lsqkit("mark", course, LINES, course / "submitted", "--no-sandbox")
    expected = {"00101": "12", "00102": "9", "00103": "", "00104": "0"}
    assert scores(marks(course, LINES)) == expected
    assert "Thermocouple: slope" in read(course, "autograded/00102", LINES).cells[-2].source

    for command in (
        ["autograde", LINES, "--student=00102", "--force"],
        ["generate_feedback", LINES, "--force"],
        ["export"],
    ):
        subprocess.run([sys.executable, "-m", "nbgrader", *command], cwd=course, check=True, capture_output=True)
    assert "Well argued." in page.read_text("utf-8") and "Marking guide" not in page.read_text("utf-8")
    assert "Marking guide" in read(course, "autograded/00101", LINES).cells[-2].source
    assert (course / layout.CONFIG).read_bytes().startswith(before[course / layout.CONFIG])
    with open(course / "grades.csv") as file:
        grades = {row["student_id"]: row["score"] for row in csv.DictReader(file) if row["assignment"] == LINES}
    assert (grades["00101"], grades["00102"]) == ("12.0", "9.0") and scores(marks(course, LINES)) == expected
