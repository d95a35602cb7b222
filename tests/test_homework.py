"""The sheets mark fairly. Their cells run in this process; test_homework_course.py goes through nbgrader."""

import contextlib
import functools
import hashlib
import io
import json
import re
import subprocess
import sys
import tempfile
import warnings
from pathlib import Path
from unittest import mock

import nbformat
import numpy as np
import pytest
from cells import FOLDER

import lsqkit as lk
from lsqkit import homework, models
from lsqkit.homework import Feedback
from lsqkit.homework.layout import sheets

CLASS = [f"{n:05}" for n in range(101, 141)]
each_sheet = pytest.mark.parametrize("sheet", [*sheets(), "template"])


@pytest.fixture(autouse=True)
def keep_files_together(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))


@functools.cache
def cells(sheet):
    return {cell.id: cell for cell in nbformat.read(FOLDER / "homework" / f"{sheet}.ipynb", 4).cells}


def problems(sheet):
    """Each problem's number, and the name of its answer."""
    tests = {id.removeprefix("test-"): cell.source for id, cell in cells(sheet).items() if id.startswith("test-")}
    return {number: re.search(r"def check_\d\((\w+)\)", source)[1] for number, source in tests.items()}


def run(sheet, id, names, release=False):
    source = cells(sheet)[id].source if id in cells(sheet) else ""
    if release:
        source = re.sub(r"### BEGIN.*?### END[A-Z ]*", "", source, flags=re.S)
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        exec(source, names)
    return printed.getvalue()


def begin(sheet, student):
    names = {"np": np, "lk": lk, "models": models, "homework": homework, "plt": mock.Mock(), "student_id": student}
    run(sheet, "data", names)
    return names


def solve(sheet, number, names):
    """Run a solution and its test. Return the answer, a function that marks others, and the known mistakes."""
    run(sheet, f"given-{number}", names)
    run(sheet, f"answer-{number}", names)
    kind = re.search(r"mark_\w+", cells(sheet)[f"test-{number}"].source)[0]
    marker = getattr(homework, kind)
    with mock.patch.object(homework, kind, wraps=marker) as spy:
        run(sheet, f"test-{number}", names)
    (answer, key, mistakes), options = spy.call_args
    if "decimals" in options:
        mistakes = {why: np.round(wrong, options["decimals"]) for why, wrong in mistakes.items()}
    return answer, lambda other: marker(other, key, mistakes, **options), mistakes


def feedback(action, *arguments):
    """What a check complains of, or "" if it passes."""
    try:
        action(*arguments)
    except Feedback as complaint:
        return str(complaint)
    return ""


@pytest.mark.parametrize("sheet", sheets())
def test_a_class_of_forty(sheet):
    """Right answers pass, each known mistake fails and is named, and nobody earns full marks with another's answers."""
    typed = []
    for student in CLASS:
        names = begin(sheet, student)
        typed.append([])
        for number, name in problems(sheet).items():
            if student != CLASS[0] and f"def {name}" in cells(sheet)[f"answer-{number}"].source:
                continue  # a function is tried on the same inputs for everyone
            answer, mark, mistakes = solve(sheet, number, names)
            assert mistakes
            for why, wrong in mistakes.items():
                assert why in feedback(mark, wrong), (student, name)
            if not callable(answer):
                typed[-1].append((answer, mark))
    for problem in zip(*typed):
        answers = [str(answer) for answer, _ in problem]
        assert max(map(answers.count, answers)) < len(CLASS) / 2
    copied = [
        all(not feedback(mark, answer) for (answer, _), (_, mark) in zip(theirs, mine))
        for mine in typed
        for theirs in typed
        if mine is not theirs
    ]
    assert np.mean(copied) < 0.01


def test_the_unweighted_slope_fails_for_everyone():
    for student in CLASS:
        names = begin("hw7_lab_report", student)
        names["resistance"] = round(lk.fit("current", "voltage", data=homework.data("resistor")).params["slope"], 2)
        assert "unweighted" in feedback(run, "hw7_lab_report", "test-1", names)


def test_working_from_the_rounded_summary_passes_for_everyone():
    for student in CLASS:
        names = begin("hw1_lines", student)
        summary = str(lk.fit(*homework.data("thermocouple").values()))
        slope, se = map(float, re.search(r"slope +(\S+) ± (\S+)", summary).groups())
        names["errors_above"] = round((slope - 40) / se, 1)
        assert "✓" in run("hw1_lines", "test-3", names)


@each_sheet
def test_blanks_and_nonsense_earn_nothing(sheet):
    nonsense = [np.nan, np.inf, True, np.True_, "", "1.5 mm", [], np.arange(50.0), 1j, {}, (np.nan,) * 2, (True,) * 4]
    for student in CLASS:
        names = begin(sheet, student)
        for number in problems(sheet):
            run(sheet, f"answer-{number}", names, release=True)
            assert feedback(run, sheet, f"test-{number}", names).startswith(("Not answered", "The answer must"))
    for number, name in problems(sheet).items():
        for value in nonsense:
            for answer in (value, lambda *_, value=value: value):
                assert "must be" in feedback(run, sheet, f"test-{number}", names | {name: answer}, True)


@each_sheet
def test_a_problem_stands_alone_whatever_names_are_overwritten(sheet):
    for number, name in problems(sheet).items():
        names = begin(sheet, "00101")
        answer, _, _ = solve(sheet, number, names)
        spoilt = dict.fromkeys([*names, "sum", "min", "max", "len", "range", "x", "y"], 0) | {name: answer}
        del spoilt["__builtins__"]
        before = set(spoilt)
        assert "✓" in run(sheet, f"test-{number}", spoilt)
        assert set(spoilt) - before <= {"__builtins__"}  # hidden tests leave nothing to disturb later answers


@each_sheet
def test_visible_checks_do_not_tell_right_from_wrong(sheet):
    names = begin(sheet, "00101")
    for number, name in problems(sheet).items():
        answer, _, mistakes = solve(sheet, number, names)
        said = {run(sheet, f"test-{number}", names | {name: one}, True) for one in (answer, *mistakes.values())}
        assert len(said) == 1


@each_sheet
def test_a_sheet_has_its_parts(sheet):
    marks = {id: cell.metadata.get("nbgrader", {}).get("points", 0) for id, cell in cells(sheet).items()}
    (written,) = (id for id in marks if id.startswith("written"))
    assert len(problems(sheet)) >= 3 and "Marking guide" in cells(sheet)[written].source
    assert sheet == "template" or f"{sum(marks.values())} marks" in cells(sheet)["title"].source
    for id in filter(marks.get, marks):
        assert f"({marks[id]} marks)" in cells(sheet)[f"problem-{id.split('-')[1]}"].source


def voltages(student):
    begin("hw7_lab_report", student)
    return homework.data("resistor")["voltage"].tolist()


def test_one_students_data_are_pinned():
    assert voltages("00101") == [39.7, 80.2, 120.9, 161.5, 202.4, 242.9, 281.2, 321.9, 362.5, 400.3]


FIRST_RELEASE = {
    "hw1_lines": "a2792a0d43df",
    "hw2_curves": "7c3d2c6e3c38",
    "hw3_nonlinear": "e99166c0fde0",
    "hw4_criteria_splines": "a33da4d7a742",
    "hw5_choosing": "5619730c1edd",
    "hw6_prediction": "56f943afd743",
    "hw7_lab_report": "8fd57c9290f0",
}


@pytest.mark.parametrize("sheet", FIRST_RELEASE)
def test_the_data_are_those_of_the_first_release(sheet):
    begin(sheet, "Ab 0/7")
    parts = {name: dict(part.items()) if hasattr(part, "items") else part for name, part in homework._data.items()}
    text = json.dumps(parts, default=lambda array: array.tolist())
    assert hashlib.sha256(text.encode()).hexdigest()[:12] == FIRST_RELEASE[sheet]


def test_zeros_matter_in_an_id_but_spaces_and_capitals_do_not():
    assert voltages("00101") == voltages(" 001 01\n") != voltages("101")
    assert voltages("AB12") == voltages("ab12")


@pytest.mark.parametrize("typed", ["", "  ", None, ..., 101])
def test_an_id_that_is_not_text_gives_no_data(typed):
    voltages("00101")
    assert "in quotes" in feedback(voltages, typed)
    assert "no data yet" in feedback(homework.data, "resistor")


@pytest.mark.parametrize("typed", ["00101", " 00101 ", "00102", "101", 101, "", None])
def test_marking_uses_the_id_of_the_submission(typed, monkeypatch):
    own = voltages("00101")
    monkeypatch.setenv("NBGRADER_EXECUTION", "autograde")
    monkeypatch.setattr(homework, "_STARTED_IN", Path("autograded/00101/hw7_lab_report"))
    assert voltages(typed) == own
    said = run("hw7_lab_report", "data", begin("hw7_lab_report", typed))
    assert ("differs" in said) == (str(typed).strip() != "00101")


def test_changing_a_copy_leaves_the_data_alone():
    begin("hw1_lines", "00101")
    homework.data("logger")["n"] = 0
    assert homework.data("logger")["n"] == 10


@pytest.mark.parametrize(
    "answer", [2.35, 2.34, 2.3461, np.float32(2.35), np.array(2.35), "2.35", [2.35], np.array([2.35])]
)
def test_every_reasonable_form_of_a_value_passes(answer):
    homework.mark_value(answer, 2.346, {}, decimals=2)


def test_the_tolerance_follows_the_rounding_and_the_standard_error():
    assert feedback(lambda: homework.mark_value(2.36, 2.346, {}, decimals=2)).endswith("is 2.35.")
    homework.mark_value(2.36, 2.346, {}, decimals=2, se=0.1)


@pytest.mark.parametrize(
    ("answer", "key"), [(" b", "B"), (2.0, 2), ("2", 2), (np.int64(2), 2), (1 / 2, 0.5), (-0.0, 0)]
)
def test_every_reasonable_form_of_a_choice_passes(answer, key):
    homework.mark_choice(answer, [key], {})


def test_a_function_may_warn_or_change_its_arguments(capsys):
    def double(x):
        warnings.warn("harmless", RuntimeWarning, stacklevel=1)
        x *= 2
        return x

    test = "homework.mark_function(double, lambda x: 2 * x, {}, inputs=[(np.arange(3.0),)])"
    exec(f"@homework.check\ndef _(double): {test}", {"homework": homework, "double": double})
    assert not capsys.readouterr().err


def test_an_error_in_a_function_is_reported():
    assert "ZeroDivisionError" in feedback(homework.call, lambda x: 1 / x, 0)


def test_the_right_result_comes_before_a_long_input():
    rows = np.arange(600.0).reshape(60, 10)
    with pytest.raises(homework.Feedback) as caught:
        homework.mark_function(np.max, np.mean, {}, inputs=[(rows,)])
    assert "should return 299.5, and not 599.0. It was given [[0.0, 1.0," in str(caught.value)[:200]


def test_a_whole_result_is_told_which_part_to_give():
    spring = lk.dataset("spring")
    line, parabola = (lk.fit("load", "length", lk.models.polynomial(degree), data=spring) for degree in (1, 2))
    with pytest.raises(homework.Feedback, match=r"from it: \.statistic, \.p_value"):
        homework.numbers(lk.f_test(line, parabola))
    with pytest.raises(homework.Feedback, match=r"from it: \.value, \.stderr"):
        homework.numbers(line.derive(lambda a1: 1 / a1))


def test_make_data_may_have_defaults_and_constants():
    source = "COUNT = 3\ndef make_data(random, low=10, *, high=11): return {'x': random.randint(low, high, COUNT)}\n"
    exec(source + "homework.begin('mine', '1', make_data)", {"homework": homework, "sum": 0})
    assert homework.data("x").tolist() == [10, 10, 10]


@pytest.mark.parametrize("sheet", [*sheets(), "template"])
def test_a_guides_code_prints_the_students_own_numbers(sheet):
    (guide,) = (cell.source for id, cell in cells(sheet).items() if id.startswith("written"))
    for code in re.findall(r"```python\n(.*?)```", guide, re.S):
        printed = set()
        for student in CLASS[:2]:
            names = begin(sheet, student)
            with contextlib.redirect_stdout(io.StringIO()) as numbers:
                exec(code, names)
            printed.add(numbers.getvalue())
        assert len(printed) == 2


def test_a_students_kernel_loads_nothing_heavy():
    code = "import sys, lsqkit.homework; print({'scipy', 'matplotlib', 'nbgrader', 'nbformat'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
