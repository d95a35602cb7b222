"""Every slide of every notebook, in a real browser: the size of its text, what overflows, and the keys.

To check one notebook: `pytest tests/test_slides.py -k 02_line`. Set SLIDE_PICTURES to a folder to save each step there.
"""

import itertools
import os
import re
from pathlib import Path

import ipywidgets
import nbformat
import pytest
from cells import FOLDER
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

pytest.importorskip("playwright")
import lab  # noqa: E402

pytestmark = [
    pytest.mark.skipif(not lab.CHROMIUM, reason="Chromium is not installed"),
    pytest.mark.skipif(ipywidgets.__version__.startswith("7."), reason="JupyterLab 4 needs ipywidgets 8"),
]

FORWARD, BACK = ["PageDown", "ArrowRight", "Space", "ArrowDown"], ["PageUp", "ArrowLeft", "ArrowUp"]
WIDE, SQUARE = {"width": 1280, "height": 720}, {"width": 1024, "height": 768}
LOOK = """async () => {
    const sheet = document.querySelector('.lsqkit-slides'), body = sheet.querySelector('main');
    while (sheet.ariaBusy == 'true') await new Promise(resolve => setTimeout(resolve, 5));
    const frame = body.getBoundingClientRect(), boxes = [], sizes = [];
    const texts = document.createTreeWalker(body, NodeFilter.SHOW_TEXT), range = document.createRange();
    while (texts.nextNode()) {
        const holder = texts.currentNode.parentElement;
        if (!texts.currentNode.data.trim() || !holder.checkVisibility() || holder.closest('mjx-container')) continue;
        range.selectNode(texts.currentNode);
        if (!holder.closest('pre, .lsqkit-score')) boxes.push(range.getBoundingClientRect());
        if (!holder.closest('sub, sup')) sizes.push(parseFloat(getComputedStyle(holder).fontSize));
    }
    const shown = selector => [...body.querySelectorAll(selector)].filter(node => node.checkVisibility());
    boxes.push(...shown('img, table, pre, mjx-math, button, .lsqkit-score').map(node => node.getBoundingClientRect()));
    const outside = box => Math.max(frame.left - box.left, box.right - frame.right, box.bottom - frame.bottom) > 2;
    const picture = shown('.lsqkit-picture img')[0]?.getBoundingClientRect();
    return {
        text: body.innerText.trim(),
        formulas: shown('mjx-container').map(node => node.textContent).join(),
        smallest: Math.min(99, ...sizes),
        overflows: boxes.some(box => box.width && outside(box))
            || body.scrollHeight > body.clientHeight + 1 || body.scrollWidth > body.clientWidth + 1,
        picture: picture ? Math.max(picture.width / innerWidth, picture.height / innerHeight) : 0,
        image: shown('.lsqkit-picture img')[0]?.naturalWidth ?? 0,
        live: shown('.lsqkit-demo').length > 0,
        answer: shown('.lsqkit-answer').length > 0,
        progress: sheet.querySelector('progress').value,
    };
}"""


@pytest.fixture(scope="module")
def hall(tmp_path_factory):
    folder = tmp_path_factory.mktemp("hall")
    with lab.server(folder, defaults=True) as info, lab.browser(**WIDE) as page:
        lab.open_notebook(page, info)
        yield folder, page


@pytest.fixture
def present(hall):
    """Open a notebook that has never been run, and press Present, as the manual says."""
    _, page = hall

    def start(name):
        page.evaluate("[...jupyterapp.shell.widgets('main')].forEach(panel => panel.dispose())")
        page.evaluate("jupyterapp.serviceManager.sessions.shutdownAll()")
        page.set_viewport_size(WIDE)
        page.evaluate("path => jupyterapp.commands.execute('docmanager:open', {path}).then(p => p.revealed)", name)
        page.locator(".jp-NotebookPanel:visible .jp-NotebookPanel-toolbar").get_by_text("Present", exact=True).click()
        page.locator(".lsqkit-slides").wait_for()
        return page

    yield start
    page.keyboard.press("Escape")


def walk(page, keys, end):
    """Press the keys in turn until the progress bar reaches `end`, and return what was seen at each step."""
    seen = [page.evaluate(LOOK)]
    for key in itertools.cycle(keys):
        if folder := os.environ.get("SLIDE_PICTURES"):
            page.screenshot(path=Path(folder, f"{page.viewport_size['width']}_{len(seen):03}.png"))
        if end(seen[-1]):
            return seen
        page.keyboard.press(key)
        seen.append(page.evaluate(LOOK))
        assert seen[-1]["progress"] != seen[-2]["progress"], f"{key} did nothing at: {seen[-1]['text']}"


def forwards(page):
    return walk(page, FORWARD, lambda step: step["progress"] == 1)


def faults(steps, smallest):
    for before, step in zip([None, *steps], steps):
        where = step["text"][:50] + " … " + step["text"][-70:]
        if step["smallest"] < smallest:
            yield f"text of {step['smallest']} px: {where!r}"
        if step["overflows"]:
            yield f"overflows: {where!r}"
        if not (step["text"] or step["picture"]) or "could not be drawn" in step["text"]:
            yield f"blank: {where!r}"
        if 0 < step["picture"] < (0.42 if step["answer"] else 0.5):
            yield f"the picture spans only {step['picture']:.0%} of the screen: {where!r}"
        if before and all(before[face] == step[face] for face in ("text", "formulas", "picture", "image")):
            yield f"a key changed nothing: {where!r}"


def words(text):
    return set(re.findall(r"[A-Za-z]{4,}", text))


def prose(book):
    """The words of each cell that belongs on the slides, without its formulas, links and tags."""
    for cell in book.cells:
        if cell.cell_type == "markdown" and cell.metadata.slideshow.slide_type not in ("skip", "notes"):
            yield words(
                re.sub(r"\$\$.*?\$\$|\$.*?\$|\]\(.*?\)|</?[a-z][^<>]*>|```\w*|&\w+;", " ", cell.source, flags=re.S)
            )


@pytest.mark.parametrize("path", sorted(FOLDER.glob("*.ipynb")), ids=lambda path: path.stem)
def test_every_slide_can_be_read_from_the_back(path, present):
    page = present(path.name)
    wide = forwards(page)
    page.set_viewport_size(SQUARE)
    page.keyboard.press("Home")
    first = page.evaluate(LOOK)["progress"]
    page.keyboard.press("End")
    square = walk(page, BACK, lambda step: step["progress"] == first)
    found = [*faults(wide, smallest=22), *(f"at 1024×768, {fault}" for fault in faults(square, smallest=18))]
    assert not found, "\n".join(found)
    for steps in (wide, square):
        seen = words(" ".join(step["text"] for step in steps))
        assert not [missed for cell in prose(nbformat.read(path, 4)) if (missed := cell - seen)]
    assert any(step["live"] for step in wide)
    if path.stem == "lecture_demos":
        for question, picture, answer in zip(wide, wide[1:], wide[2:]):
            if answer["answer"] and not picture["answer"]:
                assert "?" in question["text"] and not question["picture"], question["text"]
                assert picture["live"] and picture["picture"] > 0.75, picture["text"]
                assert answer["live"], answer["text"]


def test_a_lecturers_own_notebook_with_no_slide_types(hall, present):
    rows = "\n".join(f"| row{k} | {k} |" for k in range(40))
    cells = [
        new_markdown_cell("# Title\n\n" + " ".join(f"Sentence number{k} goes on for a while." for k in range(120))),
        new_markdown_cell(f"| name | value |\n|---|---|\n{rows}\n\n$${' + '.join(['x^2'] * 30)}$$"),
        new_markdown_cell("|".join(f"column{k}" for k in range(25)) + "\n" + "---|" * 25 + "\n" + "1|" * 25),
        new_code_cell("for k in range(60):\n    print(f'<b>line{k}')"),
        new_markdown_cell("## A demo\n\nWhere will it go?"),
        new_code_cell("import lsqkit as lk\nlk.demos.guess_ahead([1, 2, 3], [1, 2, 4], at=5)"),
        new_markdown_cell("<details><summary>The answer</summary>Upwards.</details>"),
    ]
    kernel = {"kernelspec": {"name": "python3", "display_name": "Python 3"}}
    nbformat.write(new_notebook(cells=cells, metadata=kernel), hall[0] / "own.ipynb")
    page = present("own.ipynb")
    steps = forwards(page)
    assert not list(faults(steps, smallest=22))
    seen = re.findall(r"number\d+|row\d+|column\d+|<b>line\d+", " ".join(step["text"] for step in steps))
    counts = {"number": 120, "row": 40, "column": 25, "<b>line": 60}
    expected = [f"{name}{k}" for name, count in counts.items() for k in range(count)]
    assert list(dict.fromkeys(seen)) == expected
    assert ["Upwards" in step["text"] for step in steps[-2:]] == [False, True] and steps[-1]["live"]

    fill = page.locator(".lsqkit-slides .noUi-handle").evaluate("handle => getComputedStyle(handle).backgroundColor")
    assert min(map(int, re.findall(r"\d+", fill)[:3])) < 128, "the handle would be lost on a white screen"
    score = page.locator(".lsqkit-slides .lsqkit-score")
    for grip in (".lsqkit-grip", ".noUi-handle"):  # the demo is live, and a slider with the focus takes no key
        said = score.inner_text()
        page.locator(f".lsqkit-slides {grip}").hover()
        box = page.locator(f".lsqkit-slides {grip}").bounding_box()
        page.mouse.down()
        page.mouse.move(box["x"] + 80, box["y"] - 60, steps=3)
        page.mouse.up()
        score.filter(has_not_text=said).wait_for()
    back = walk(page, BACK, lambda step: step["progress"] == steps[0]["progress"])
    assert [step["progress"] for step in back] == [step["progress"] for step in reversed(steps)]

    for key in ["d", "d", "b", *["PageDown"] * (len(steps) - 2)]:  # faster than the slides can be drawn
        page.keyboard.press(key)
    assert page.evaluate(LOOK)["progress"] == steps[-2]["progress"]
    page.set_viewport_size(SQUARE)
    page.keyboard.press("Escape")
    notebook = "window.jupyterapp.shell.currentWidget.content"
    assert page.evaluate(f"[{notebook}.activeCellIndex, {notebook}.model.cells.length]") == [4, len(cells)]
    assert not page.locator(".lsqkit-slides").count()
    page.locator(".jp-NotebookPanel:visible .jp-NotebookPanel-toolbar").get_by_text("Present", exact=True).click()
    assert "Where will it go?" in page.evaluate(LOOK)["text"]
