"""`lsqkit start`: the learner's folder, their progress, and two days' work in a real browser."""

import hashlib
import json
import os
import re
import runpy
import subprocess
import sys
import urllib.error
import urllib.request
from pathlib import Path

import ipywidgets
import nbformat
import pytest
from cells import FOLDER
from nbformat.v4 import new_code_cell, new_notebook, new_output

import lsqkit as lk
from lsqkit import cli
from lsqkit.exercises import of_lesson, progress
from lsqkit.exercises.folder import FIRST_COPIES, course_files

FIRST, SECOND, THIRD = "00_start_here.ipynb", "01_normal_equations.ipynb", "02_line_fit.ipynb"


@pytest.fixture(autouse=True)
def own_memory(monkeypatch, tmp_path_factory):
    """`lsqkit start` remembers its folder. A test must neither read nor replace yours."""
    state = tmp_path_factory.mktemp("state")
    monkeypatch.setattr(cli, "user_state_path", lambda name: state)


@pytest.fixture
def start(capsys):
    def run(*folder):
        assert cli.main(["start", *map(str, folder), "--copy-only"]) == 0
        return capsys.readouterr().out

    return run


def save(path, *verdicts, ended=False, age=0, kind="display_data"):
    """Save a lesson that shows these verdicts."""
    outputs = [new_output(kind, {"text/markdown": verdict}) for verdict in verdicts]
    last = new_code_cell("2", execution_count=2 if ended else None)
    nbformat.write(new_notebook(cells=[new_code_cell("1", execution_count=1, outputs=outputs), last]), path)
    os.utime(path, (1e9 - age, 1e9 - age))


def right(number):
    return lk.exercise(number).check(lk.exercise(number).answer)._repr_markdown_()


# The folder


def test_copies_give_no_answer_away(tmp_path, start):
    start(tmp_path / "new folder")
    copies = sorted((tmp_path / "new folder").rglob("*.ipynb"))
    assert [path.name for path in copies] == sorted(path.name for path in FOLDER.glob("*.ipynb"))
    assert any((tmp_path / "new folder/files").iterdir())
    for path in copies:
        book = nbformat.read(path, 4)
        nbformat.validate(book)
        assert not any(cell.get("outputs") or cell.get("execution_count") for cell in book.cells)


def test_every_link_in_the_folder_leads_somewhere(tmp_path, start):
    start(tmp_path)
    pages = [*tmp_path.glob("*.ipynb"), *tmp_path.glob("manual/*.md")]
    links = [(page, link) for page in pages for link in re.findall(r"\]\(([\w./-]+\.\w+)[#)]", page.read_text("utf-8"))]
    assert any(link == "reference.md" for _, link in links)
    for page, link in links:
        target = (page.parent / link).resolve()
        assert target.is_file() and target.is_relative_to(tmp_path.resolve()), (page.name, link)


def test_a_learners_file_is_never_overwritten(tmp_path, start):
    (tmp_path / SECOND).write_text("my work")
    (tmp_path / "my_guess.txt").write_text("300")
    for _ in range(2):
        start(tmp_path)
    assert (tmp_path / SECOND).read_text() == "my work" and (tmp_path / "my_guess.txt").read_text() == "300"
    assert (tmp_path / FIRST).exists()


def test_a_new_release_renews_only_what_is_untouched(tmp_path, start, monkeypatch):
    released = course_files()
    with monkeypatch.context() as earlier:
        earlier.setattr(
            "lsqkit.exercises.folder.course_files", lambda: released | {FIRST: b"old 00", SECOND: b"old 01"}
        )
        start(tmp_path)
    save(tmp_path / SECOND, right("1.2"))
    save(tmp_path / THIRD)
    work = (tmp_path / SECOND).read_bytes()
    assert f"Kept your own {SECOND}. " in start(tmp_path)  # the third is worked on too, but is not out of date
    assert (tmp_path / FIRST).read_bytes() == released[FIRST] and (tmp_path / SECOND).read_bytes() == work

    (tmp_path / SECOND).rename(tmp_path / "mine.ipynb")
    said = start(tmp_path)
    assert (tmp_path / SECOND).read_bytes() == released[SECOND]
    assert "Kept" not in said and "Solved: 1.2." in said


def test_the_first_releases_copies_are_known_without_a_record(tmp_path, start, monkeypatch):
    release = json.loads((Path(__file__).parent / "files/lessons_0.1.0.json").read_text("utf-8"))
    old = release["files"]["dye.csv"].encode("latin-1")
    digests = json.loads(FIRST_COPIES.read_bytes())
    assert digests["files/dye.csv"] == hashlib.sha256(old).hexdigest()
    assert all(f"{stem}.ipynb" in digests for stem in release["notebooks"])
    (tmp_path / "files").mkdir()
    (tmp_path / "files/dye.csv").write_bytes(old)
    monkeypatch.setattr("lsqkit.exercises.folder.course_files", lambda: {"files/dye.csv": b"mended"})
    start(tmp_path)
    assert (tmp_path / "files/dye.csv").read_bytes() == b"mended"


def test_starting_from_elsewhere_finds_the_same_folder(tmp_path, start, monkeypatch):
    for place in ["a", "b/c", "a/my-course"]:
        (tmp_path / place).mkdir(parents=True, exist_ok=True)
        monkeypatch.chdir(tmp_path / place)
        assert f"is in {tmp_path.resolve() / 'a/my-course'}." in start()
    assert len(list(tmp_path.rglob(FIRST))) == 1


def test_a_folder_here_comes_before_the_remembered_one(tmp_path, start, monkeypatch):
    start(tmp_path / "other")
    (tmp_path / "my-course").mkdir()
    monkeypatch.chdir(tmp_path)
    assert "my-course." in start()


def test_a_folder_that_cannot_be_made_is_named(tmp_path, start):
    (tmp_path / "taken").write_text("")
    with pytest.raises(SystemExit, match="taken"):
        start(tmp_path / "taken")


# Progress


def test_solved_exercises_are_read_from_saved_verdicts(tmp_path, start):
    start(tmp_path)
    save(tmp_path / SECOND, right("1.2"), lk.exercise("1.6").check(86)._repr_markdown_())
    save(tmp_path / THIRD, "✅ **2.5: right.** As release 0.1.0 saved it.", kind="execute_result")
    for i, damaged in enumerate(["", "[]", '{"cells": [3]}', '{"cells": [{"cell_type": "code"}]}']):
        (tmp_path / f"03_damaged{i}.ipynb").write_text(damaged)
    said = start(tmp_path)
    assert "solved 2 of" in said and "Lesson 01. Solved: 1.2. Left: 1.1, 1.3," in said and "Solved: 2.5." in said
    assert "Lesson 03" not in said


def test_the_lesson_to_open_is_where_the_learner_left_off(tmp_path, start):
    start(tmp_path)
    assert progress.where_left_off(tmp_path) == FIRST
    save(tmp_path / THIRD, age=100)
    save(tmp_path / "lecture_demos.ipynb")
    assert progress.where_left_off(tmp_path) == THIRD
    save(tmp_path / FIRST, ended=True)
    assert progress.where_left_off(tmp_path) == FIRST
    save(tmp_path / FIRST, *map(right, of_lesson(0)))
    assert progress.where_left_off(tmp_path) == FIRST
    save(tmp_path / FIRST, *map(right, of_lesson(0)), ended=True)
    assert progress.where_left_off(tmp_path) == SECOND


def test_a_fresh_copy_is_opened_until_the_renamed_one_is_saved_again(tmp_path, start):
    start(tmp_path)
    save(tmp_path / THIRD, right("2.1"))
    mine = (tmp_path / THIRD).rename(tmp_path / "02_mine.ipynb")
    assert "Solved: 2.1." in start(tmp_path)
    assert progress.where_left_off(tmp_path) == THIRD
    os.utime(tmp_path / THIRD, (1e8, 1e8))
    assert progress.where_left_off(tmp_path) == mine.name


# Starting JupyterLab


def test_sliders_that_could_not_work_are_named(tmp_path, monkeypatch):
    monkeypatch.setattr(cli, "version", lambda _: "7.7.1")
    with pytest.raises(SystemExit, match="upgrade ipywidgets"):
        cli.main(["start", str(tmp_path)])


@pytest.mark.parametrize("system", ["plain", "wsl", "snap"])
def test_the_browser_gets_an_address_that_it_can_open(system, tmp_path, monkeypatch):
    def record(arguments):
        sys.exit([" ".join(arguments), os.getenv("JUPYTER_RUNTIME_DIR")])

    monkeypatch.setattr("jupyterlab.labapp.LabApp.initialize_server", record)
    monkeypatch.setattr(cli, "version", lambda _: "8.1")
    monkeypatch.setattr(cli, "SNAP_BROWSERS", [tmp_path] if system == "snap" else [])
    monkeypatch.setattr(Path, "home", lambda: tmp_path)
    monkeypatch.setattr(os, "environ", {"WSL_DISTRO_NAME": "Ubuntu"} if system == "wsl" else {})
    with pytest.raises(SystemExit) as stop:
        cli.main(["start", str(tmp_path)])
    arguments, runtime = stop.value.code
    assert ("use_redirect_file=False" in arguments) == (system == "wsl")  # it shows the token to other users
    assert runtime == (str(tmp_path / "jupyter-runtime") if system == "snap" else None)


def test_only_a_widget_with_a_picture_is_saved_without_its_view():
    view = {"application/vnd.jupyter.widget-view+json": {}}
    outputs = [{"data": {**view, "image/png": "picture"}}, {"data": dict(view)}, {"text": "printed"}]
    cli.keep_pictures(model={"type": "notebook", "content": {"cells": [{"outputs": outputs}, {}]}}, path="a.ipynb")
    assert outputs == [{"data": {"image/png": "picture"}}, {"data": view}, {"text": "printed"}]


@pytest.mark.parametrize(("said", "advice"), [("pip 22.0.2 from", "pip 22.3 or later"), ("", "has none")])
def test_course_py_names_an_old_or_missing_pip(said, advice, monkeypatch):
    require_pip = runpy.run_path(str(FOLDER.parent / "course.py"))["require_pip"]
    monkeypatch.setattr(subprocess, "run", lambda *_, **__: subprocess.CompletedProcess([], 0, said))
    with pytest.raises(SystemExit, match=advice):
        require_pip()


# In the browser, with JupyterLab's default settings, on a small laptop's screen


@pytest.fixture
def lab():
    pytest.importorskip("playwright.sync_api").expect.set_options(timeout=60_000)
    import lab

    if ipywidgets.__version__.startswith("7."):
        pytest.skip("JupyterLab 4 needs ipywidgets 8")
    if not lab.CHROMIUM:
        pytest.skip("Chromium is not installed")
    return lab


def cells_in(page, lab):
    return page.evaluate(f"{lab.PANEL}.content.model.toJSON().cells")


def errors(cells):
    return [output for cell in cells for output in cell.get("outputs", []) if "ename" in output]


def go_to(page, lab, index):
    """JupyterLab draws distant cells only when it is idle, and they move the page. So scroll until the cell is seen."""
    script = """index => {
        const book = PANEL.content, cell = book.widgets[index];
        book.activeCellIndex = index;
        book.scrollToItem(index, "start").catch(() => {});
        cell.node.scrollIntoView();
        cell.node.focus();
        const box = cell.node.getBoundingClientRect();
        return !cell.isPlaceholder() && document.activeElement == cell.node && box.bottom > 0 && box.top < innerHeight;
    }"""
    page.wait_for_function(script.replace("PANEL", lab.PANEL), arg=index, polling=300)


def shift_enter(page, lab, index):
    """Run the active cell, and wait until it has finished."""
    page.keyboard.press("Shift+Enter")
    book = f"{lab.PANEL}.content"
    cell = f"{book}.widgets[{index}].model"
    finished = f"{book}.activeCellIndex == {index + 1} && ({cell}.type != 'code' || {cell}.executionCount)"
    page.wait_for_function(finished, polling=100)


def type_into(page, lab, index, source):
    go_to(page, lab, index)
    page.keyboard.press("Enter")
    page.keyboard.press("ControlOrMeta+a")
    page.keyboard.insert_text(source)
    shift_enter(page, lab, index)
    go_to(page, lab, index)
    return page.locator(".jp-Cell.jp-mod-active .jp-OutputArea")


def test_two_days_of_a_learner(lab, tmp_path):
    from playwright.sync_api import expect

    folder, home = tmp_path / "my course", tmp_path / "home"
    with lab.server(folder, defaults=True, home=home) as info, lab.browser(1366, 768) as page:
        with pytest.raises(urllib.error.HTTPError, match="403"):
            urllib.request.build_opener(urllib.request.ProxyHandler({})).open(info["url"] + "api/contents")
        assert f"/lab/tree/{FIRST}" in info["said"]

        # Shift+Enter from the top to the bottom of lesson 01.
        lab.open_notebook(page, info, SECOND)
        go_to(page, lab, 0)
        for index in range(len(cells_in(page, lab))):
            shift_enter(page, lab, index)
        cells = cells_in(page, lab)
        assert not errors(cells)
        demos = [i for i, cell in enumerate(cells) if "widget-view" in str(cell.get("outputs"))]
        assert demos
        expect(page.get_by_text("Jupyter news")).to_have_count(0)
        expect(page.get_by_text("Nbgrader", exact=True)).to_have_count(0)  # though the teach extra is installed
        assert "nbgrader" not in info["said"]

        # A verdict shows once from any line, with its hints and solution folded one inside another.
        exercise = next(i for i, cell in enumerate(cells) if 'exercise("1.6")' in cell["source"])
        output = type_into(page, lab, exercise, 'lk.exercise("1.6").check(86)\nlk.exercise("1.2").check((2.5, 0.5))')
        expect(output.get_by_text("1.6: not right yet")).to_have_count(1)
        expect(output.get_by_text("1.2: right")).to_have_count(1)
        solution = output.locator("details details details pre code")
        for fold in output.locator("summary").all():
            expect(solution).to_be_hidden()
            fold.click()
        expect(solution).to_contain_text("50 - 3 * 12")

        output = type_into(page, lab, len(cells) - 1, "lk.fit([1, 1], [1, 2, 3])")
        expect(output).to_contain_text("FitError")
        assert "raise" not in output.inner_text() and len(output.inner_text().splitlines()) < 12

        with page.expect_response(lambda response: response.request.method == "PUT" and SECOND in response.url):
            page.keyboard.press("ControlOrMeta+s")

    with lab.server(folder, defaults=True, home=home) as info, lab.browser(1366, 768) as page:
        assert "Lesson 01. Solved: 1.2." in info["said"]
        lab.open_notebook(page, info)
        assert page.evaluate(f"{lab.PANEL}.context.path") == SECOND
        for index in demos:
            go_to(page, lab, index)
            expect(page.locator(".jp-Cell.jp-mod-active .jp-RenderedImage img")).to_be_visible()
            expect(page.get_by_text("Error displaying widget")).to_have_count(0)

        # The last sitting runs in this new kernel, from its opening cell.
        opening = max(i for i, cell in enumerate(cells) if "sitting" in cell["metadata"].get("tags", []))
        go_to(page, lab, opening)
        for index in range(opening, len(cells) - 1):
            shift_enter(page, lab, index)
        assert not errors(cells_in(page, lab)[opening : len(cells) - 1])

        # The manual is one click away.
        go_to(page, lab, next(i for i, cell in enumerate(cells) if "](manual/" in cell["source"]))
        page.locator(".jp-Cell.jp-mod-active a[href*='manual/']").first.click()
        expect(page.locator(".jp-MarkdownViewer h1").first).to_be_visible()
    assert not [path for path in home.rglob("*") if path.is_file() and b"lsqkit.cli" in path.read_bytes()]


def test_dragging_a_slider_in_jupyterlab(lab, tmp_path):
    from playwright.sync_api import expect

    with lab.server(tmp_path) as info, lab.browser() as page:
        lab.run_all(page, info)
        picture, handle = page.locator(".widget-image").first, page.locator(".noUi-handle").first
        score = page.locator(".widget-html-content").first
        before, said = picture.get_attribute("src"), score.inner_text()
        handle.hover()
        page.mouse.down()
        page.mouse.move(handle.bounding_box()["x"] + 80, handle.bounding_box()["y"], steps=5)
        expect(picture).not_to_have_attribute("src", before)  # while the button is still down
        expect(score).not_to_have_text(said)
        page.mouse.up()
        page.get_by_role("button", name="Reset").first.click()
        expect(score).to_have_text(said)
