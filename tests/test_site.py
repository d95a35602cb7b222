"""The built site, used in Chromium at a desktop's size and a phone's. `python3 course.py site` builds it."""

import base64
import functools
import io
import json
import re

import nbformat
import numpy as np
import pytest
from cells import FOLDER, as_in_a_notebook, run_cell
from lab import CHROMIUM
from PIL import Image
from playwright.sync_api import expect
from website.inpage.markup import reworded
from website.trying import CHECK, solved_cell
from website.visiting import SITE, SIZES, Visit, chromium, served

import lsqkit as lk
from lsqkit.exercises import of_lesson
from lsqkit.showing.dragging import stops
from lsqkit.showing.sliders import Demo

NOTEBOOKS = sorted(FOLDER.glob("*.ipynb"))
LESSONS = [path for path in NOTEBOOKS if path.name[0].isdigit()]
COMPARED_WIDTH = 150  # pixels: pictures are compared in blocks, since two renderers smooth an edge differently
MOST_DIFFERENCE = 48  # of 255, in any block. Like frames differ by up to 30, and unlike ones by 80 or more
MOST_UNANSWERABLE = 0.06  # the share of the exercises that may need a library which the page lacks

pytestmark = [
    pytest.mark.skipif(not CHROMIUM, reason="Chromium is not installed"),
    pytest.mark.skipif(not (SITE / "python").exists(), reason="the site is not built: run `python3 course.py site`"),
]


def each(paths):
    return pytest.mark.parametrize("path", paths, ids=lambda path: f"site{path.stem}")


def page_of(path):
    copy = SITE / "notebooks" / path.name
    if not copy.exists() or copy.read_bytes() != path.read_bytes():
        pytest.skip(f"the site is older than {path.name}: run `python3 course.py site`")
    return f"notebooks/{path.stem}.html"


def lesson(number):
    return page_of(LESSONS[number])


@pytest.fixture(scope="module")
def new_visit():
    expect.set_options(timeout=60_000)
    with served() as address, chromium() as browser:
        yield functools.partial(Visit, browser, address)


@pytest.fixture(scope="module")
def visits(new_visit):
    return {size: new_visit(size) for size in SIZES}


@pytest.fixture(scope="module")
def solver(new_visit):
    """One tab, and so one Python, for every exercise."""
    visit = new_visit("desktop")
    visit.open(lesson(1))
    return visit


@pytest.fixture(autouse=True)
def nothing_fails_or_leaves_the_site(visits, solver):
    yield
    for visit in [*visits.values(), solver]:
        found = visit.strays + visit.faults
        visit.requests.clear()
        visit.faults.clear()
        assert not found


# Demos


def demos_of(path):
    """The kernel's own demos, in order."""
    names = {}
    with as_in_a_notebook():
        shown = [run_cell(cell.source, names) for cell in nbformat.read(path, 4).cells if cell.cell_type == "code"]
    return [value for value in shown if isinstance(value, Demo)]


def blocks(picture):
    size = COMPARED_WIDTH, round(COMPARED_WIDTH * 0.4)
    return np.asarray(Image.open(io.BytesIO(picture)).convert("RGB").resize(size, Image.Resampling.BILINEAR), float)


def painted(demo):
    """The background and the canvas as the player holds them, in one PNG."""
    url = demo.evaluate("""async (demo) => {
        const [background, layer] = demo.querySelectorAll(".picture > :is(img, canvas)");
        await background.decode();
        const whole = Object.assign(document.createElement("canvas"), { width: layer.width, height: layer.height });
        const context = whole.getContext("2d");
        context.imageSmoothingQuality = "high";
        for (const part of [background, layer]) context.drawImage(part, 0, 0, whole.width, whole.height);
        return whole.toDataURL();
    }""")
    return base64.b64decode(url.partition(",")[2])


def move_every_control(demo):
    for control in demo.locator("input, select").all():
        kind = control.get_attribute("type")
        if kind == "range":
            at_end = control.input_value() == control.get_attribute("max")
            for key in ["Home"] if at_end else ["PageUp", "PageUp"]:
                control.press(key)
        elif kind == "checkbox":
            control.press("Space")
        else:
            control.select_option(index=control.evaluate("menu => (menu.selectedIndex + 1) % menu.length"))


def copy_setting(demo, own):
    """Put the kernel's sliders where the page's are, and check that the page's readouts say so."""
    shown = demo.evaluate("({ player }) => player.controls.map((c, k) => [c.name, c.places[player.setting[k]]])")
    values = {}
    for name, place in shown:
        slider = own.sliders[name]
        values[name] = bool(place) if isinstance(slider.value, bool) else stops(slider, 10**6)[place]
    for forget in own.on_reset:
        forget()
    own.set(values)
    sliders = [slider for slider in own.sliders.values() if hasattr(slider, "readout")]
    for slider, readout in zip(sliders, demo.locator(".readout").all_text_contents(), strict=True):
        if hasattr(slider, "label"):
            assert readout == slider.label.replace("-", "−")
        else:
            assert float(readout.replace("−", "-")) == pytest.approx(slider.value, rel=1e-3, abs=1e-9)


def check_demo(visit, demo, own):
    first = blocks(painted(visit.live(demo)))
    first_score = demo.locator(".lsqkit-score").text_content()
    move_every_control(demo)
    copy_setting(demo, own)
    moved = blocks(painted(demo))
    assert np.any(moved != first)
    assert demo.locator(".lsqkit-score").text_content() == own.score
    difference = np.abs(moved - blocks(bytes(own.image.value))).max()
    assert difference < MOST_DIFFERENCE, own.alt
    demo.get_by_role("button", name="Reset").click()
    assert demo.locator(".lsqkit-score").text_content() == first_score


@each(NOTEBOOKS)
def test_a_page_reads_well_and_every_demo_shows_the_kernels_frame(path, visits):
    name = page_of(path)
    demos = demos_of(path)
    recordable = [demo for demo in demos if type(demo) is Demo]
    for visit in visits.values():
        page = visit.open(name)
        assert page.locator(".demo").count() == len(recordable)
        assert page.get_by_text("This demo is only a picture here").count() == len(demos) - len(recordable)
        assert page.locator("details[open]").count() == 0
        for demo, own in zip(page.locator(".demo").all(), recordable):
            check_demo(visit, demo, own)
        check_reading(page)


def check_reading(page):
    page.evaluate("document.querySelectorAll('details').forEach((fold) => (fold.open = true))")
    assert not re.search(r"Shift ?\+ ?Enter|[Rr]un (this|the) cell", page.locator("article").text_content())
    assert page.locator("article [data-mjx-error]").count() == 0
    for alt in page.locator("article img.figure").evaluate_all("images => images.map((image) => image.alt)"):
        assert len(alt.split()) > 3
    assert page.evaluate("document.documentElement.scrollWidth") <= page.viewport_size["width"]
    page.wait_for_function("""() => [...document.querySelectorAll("article :is(div.math, .rich, .table-wrapper)")]
        .every((box) => box.scrollWidth <= box.clientWidth + 2 || box.nextElementSibling?.matches(".cue"))""")


def test_the_coarser_steps_still_meet_the_challenge_of_lesson_01(visits):
    page = visits["desktop"].open(lesson(1))
    goal = float(re.search(r"Can you get .*? below ([\d.]+)\?", LESSONS[1].read_text(encoding="utf-8"))[1])
    demo = visits["desktop"].live(page.locator(".demo").nth(1))
    scores = demo.evaluate("({ player }) => player.recording.frames.map((frame) => frame[1])")
    assert min(float(score.split()[2]) for score in scores) < goal


def centre(locator):
    box = locator.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def drag(visit, size, start, end):
    if size == "desktop":
        visit.page.mouse.move(*start)
        visit.page.mouse.down()
        visit.page.mouse.move(*end, steps=3)
        visit.page.mouse.up()
        return
    screen = visit.context.new_cdp_session(visit.page)
    for kind, places in [("touchStart", [start]), ("touchMove", [end]), ("touchEnd", [])]:
        screen.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [{"x": x, "y": y} for x, y in places]})


@pytest.mark.parametrize("size", SIZES)
def test_a_handle_follows_the_mouse_and_the_finger(size, visits):
    visit = visits[size]
    demo = visit.live(visit.open(lesson(1)).locator(".demo").nth(1))
    for grip, (right, down) in [
        (demo.locator(".lsqkit-ringed"), (40, 30)),
        (demo.locator(".lsqkit-grip").nth(16), (0, -20)),
    ]:
        before = demo.locator(".readout").all_text_contents()
        x, y = centre(grip)
        drag(visit, size, (x, y), (x + right, y + down))
        expect(demo.locator(".readout")).not_to_have_text(before)
        assert centre(grip) == pytest.approx((x + right, y + down), abs=6)


@pytest.mark.parametrize("size", SIZES)
def test_a_demo_fills_the_screen(size, visits):
    page = visits[size].open(lesson(0))
    demo = visits[size].live(page.locator(".demo"))
    demo.get_by_role("button", name="Fill the screen").click()
    page.wait_for_function("document.fullscreenElement")
    assert demo.locator(".picture").bounding_box()["width"] > 0.85 * page.viewport_size["width"]
    expect(demo.locator(".lsqkit-score")).to_be_in_viewport(ratio=1)
    demo.get_by_role("button", name="Back to the page").click()
    expect(page.locator(".filling")).to_have_count(0)


def test_nothing_heavy_loads_until_it_is_wanted(visits):
    visits["phone"].open(lesson(2))
    assert not [url for url in visits["phone"].requests if "/recordings/" in url or "/python/" in url]


def test_demos_and_search_work_from_a_disk(new_visit):
    visit = new_visit("desktop")
    visit.address = f"{SITE.as_uri()}/"
    page = visit.open(lesson(0))
    visit.live(page.locator(".demo"))
    assert "web server" in answer(page.locator(".exercise"), "1")
    expect(visit.open("search.html?q=spline").locator("#search-results h2").first).to_contain_text("Splines")
    visit.context.close()


# Exercises


def turn_to(visit, name):
    """Put another lesson's text in the tab. Opening its page would start Python again, which takes seconds."""
    html = (SITE / name).read_text(encoding="utf-8")
    visit.page.evaluate(
        """(html) => {
        const other = new DOMParser().parseFromString(html, "text/html");
        document.querySelector("article").replaceWith(other.querySelector("article"));
        editors.splice(0, Infinity, ...document.querySelectorAll("form.editor"));
        editors.forEach(setUpEditor);
        localStorage.clear();
    }""",
        html,
    )
    return visit.page


def answer(form, source):
    """Type a cell, press its button, and return what the page then says."""
    form.locator("textarea").fill(source)
    form.locator(".run").press("Enter")
    return form.evaluate("""async (form) => {
        while (form.matches(".busy")) await new Promise((go) => setTimeout(go, 10));
        return form.querySelector(".result").textContent;
    }""")


@each(LESSONS)
def test_every_exercise_tells_right_from_wrong(path, solver):
    page = turn_to(solver, page_of(path))
    for number, exercise in of_lesson(int(path.name[:2])).items():
        form = page.locator(f'form[data-key="{number}"]')
        if not form.count():
            note = page.locator(f'[data-needs="{number}"]')
            expect(note).to_contain_text(re.compile("needs (SciPy|Matplotlib|scikit-learn)"))
            assert "Solution" in note.locator("+ .help").text_content()
            continue
        assert f"{number}: not attempted" in answer(form, form.locator("textarea").input_value())
        wrong = f'for mistake, _ in lk.exercise("{number}").mistakes:\n    lk.exercise("{number}").check(mistake)'
        diagnoses = " ".join(re.sub(r"\$.*?\$|\]\(.*?\)", "", diagnosis) for _, diagnosis in exercise.mistakes)
        for size in SIZES.values():
            page.set_viewport_size(size["viewport"])
            said = answer(form, wrong)
            assert said.count(f"{number}: not right yet") == len(exercise.mistakes), said
            assert not [word for word in re.findall(r"[A-Za-z]{4,}", reworded(diagnoses)) if word not in said], said
            assert f"{number}: right." in answer(form, solved_cell(number))
        assert "Solved" in form.locator(".buttons").text_content()


def test_few_exercises_cannot_be_answered():
    pages = "".join((SITE / page_of(path)).read_text(encoding="utf-8") for path in LESSONS)
    code = [cell.source for path in LESSONS for cell in nbformat.read(path, 4).cells if cell.cell_type == "code"]
    assert pages.count("data-needs=") <= MOST_UNANSWERABLE * len(list(filter(CHECK.search, code)))


def test_a_beginners_mistakes_are_explained(solver):
    form = turn_to(solver, lesson(1)).locator('form[data-key="1.3"]')
    check = '\nlk.exercise("1.3").check(slope)'
    assert "SyntaxError" in answer(form, "def slope(x, y)\n    return 1" + check)
    assert "Line 2: print(slop)" in answer(form, "slope = 1\nprint(slop)" + check)
    assert "x**2" in answer(form, "def slope(x, y):\n    return np.sum(1.5 * x ^ 2)" + check)
    assert "(a < b) & (b < c)" in answer(form, "def slope(x, y):\n    return 0 < x < 1" + check)
    assert "Do without it" in answer(form, "from scipy import stats" + check)
    assert "Plots are not drawn" in answer(form, "plt.plot([1, 2])\nslope = ..." + check)
    assert "Nothing was checked" in answer(form, "slope = 1")
    assert "SystemExit" in answer(form, "raise SystemExit")
    assert len(answer(form, "for k in range(100_000):\n    print(k)")) < 30_000


def test_a_phones_curly_quotes_and_minus_signs_are_understood(solver):
    page = turn_to(solver, lesson(12))
    for number, typed in [("12.2", "−6"), ("12.3", "“c”")]:  # the first is run again before the second
        form = page.locator(f'form[data-key="{number}"]')
        assert f"{number}: right" in answer(form, f'lk.exercise("{number}").check({typed})')
    assert "“−”" in answer(form, 'print("“−”")')


def test_a_cell_has_the_lessons_names_and_cannot_spoil_them(solver):
    form = turn_to(solver, lesson(0)).locator(".exercise")
    assert "0.1: right" in answer(form, 'lk.exercise("0.1").check(3 * people[-1] - 2 * people[-2])')
    assert answer(form, "year = year * 0\npeople[:] = 0\nprint(people[-1])").startswith("0.0")
    assert "1990.0 248.7" in answer(form, "print(year[-1], people[-1])")
    kernels = repr(lk.fit("load", "length", data=lk.dataset("spring")))
    assert kernels in answer(form, 'lk.fit("load", "length", data=lk.dataset("spring"))')


def test_a_learners_text_stays_text(solver):
    form = turn_to(solver, lesson(1)).locator('form[data-key="1.3"]')
    words = "<b id=bold>$x$ *y*</b>"
    check = '\nlk.exercise("1.3").check(slope)'
    for source in [
        f"print({words!r})",
        f"raise ValueError({words!r})",
        f"def slope(x, y):\n    return {words!r}{check}",
    ]:
        assert words in answer(form, source)
        assert form.locator("#bold, mjx-container, em").count() == 0


def test_the_envelope_scores_only_the_first_try(solver):
    form = turn_to(solver, lesson(9)).locator(".blank")
    assert "Still sealed" in answer(form, form.locator("textarea").input_value())
    assert "Your interval missed it" in answer(form, "demos.open_envelope(9000, 8900, 9100)")
    assert "Only your first try counts: 9000" in answer(form, "demos.open_envelope(13000, 12000, 14000)")


def test_an_endless_loop_is_stopped_and_work_outlasts_a_reload(solver):
    page = solver.page
    form = turn_to(solver, lesson(0)).locator(".exercise")
    answer(form, "1")
    page.evaluate("python.patience = 1")
    assert "a loop that never ends" in answer(form, "while True:\n    pass")

    solver.open(lesson(0))
    assert form.locator("textarea").input_value() == "while True:\n    pass"
    form.get_by_role("button", name="Check").click()
    expect(form.locator("progress")).to_be_visible()
    page.wait_for_function("document.querySelector('progress').value > 0.9")
    expect(form.locator(".state")).to_have_text("Working…")
    assert any(url.endswith(".whl") for url in solver.requests)  # so the worker's requests are seen too
    solver.live(page.locator(".demo"))  # the page is not frozen
    form.get_by_role("button", name="Stop").click()
    expect(form.locator(".result")).to_have_text("Stopped.")
    assert "0.1: right." in answer(form, solved_cell("0.1"))

    solver.open(lesson(0))
    assert form.locator("textarea").input_value() == solved_cell("0.1")
    expect(form.locator(".tick")).to_be_visible()
    expect(page.locator(".sidebar-tree .tally")).to_have_text("✓ 1/1")


# Reading


@pytest.mark.parametrize("size", SIZES)
def test_lesson_09_scores_the_guess_as_the_notebook_does(size, visits):
    page = visits[size].open(lesson(0))
    page.get_by_label("Your guess for 2010").fill("295.5")
    page.get_by_role("button", name="Keep it").click()
    visits[size].open(lesson(9))
    expect(page.locator(".guess")).to_contain_text("Your guess of 295.5 million is kept.")
    printed, miss = notebooks_score(295.5)
    assert page.locator(".guess-score").text_content() in printed.splitlines()
    assert f"{miss:.1f}" in page.locator("tr", has_text="your guess").text_content()


@functools.cache
def notebooks_score(guess):
    names = {}
    printed = io.StringIO()
    code = [cell for cell in nbformat.read(LESSONS[9], 4).cells if cell.cell_type == "code"]
    end = next(k for k, cell in enumerate(code) if "No guess to score" in cell.source)
    start = max(k for k in range(end) if "sitting" in code[k].metadata.get("tags", []))
    with as_in_a_notebook():
        lk.demos.keep_guess(guess)
        for cell in code[start : end + 1]:
            run_cell(cell.source, names, printed)
    return printed.getvalue(), names["board"]["miss in 2010"][-1]


def test_the_answer_to_a_guess_waits_for_a_click(visits):
    page = visits["phone"].open(lesson(0))
    picture = page.get_by_alt_text("A line, a parabola and an exponential")
    expect(picture).to_be_hidden()
    page.get_by_text("Made your guess?").tap()
    expect(picture).to_be_visible()


def test_a_lesson_offers_its_notebook_and_data(visits):
    page = visits["desktop"].open(lesson(10))
    for name, original in [("Download the notebook", LESSONS[10]), ("dye.csv", FOLDER / "files/dye.csv")]:
        with page.expect_download() as download:
            page.locator(".downloads").get_by_role("link", name=name, exact=True).click()
        assert download.value.path().read_bytes() == original.read_bytes()


def test_every_link_to_a_file_leads_somewhere():
    for page in SITE.rglob("*.html"):
        for target in re.findall(r'<(?:a|img|script|link)\b[^>]* (?:href|src)="([^"#?]+)', page.read_text("utf-8")):
            assert "://" in target or (page.parent / target).exists(), (page, target)


def test_the_lecture_demos_are_not_listed_for_students(visits):
    page = visits["desktop"].open("index.html")
    assert page.locator('.sidebar-tree a[href*="notebooks/"]').count() == len(LESSONS)
    index = (SITE / "search-index.js").read_text(encoding="utf-8")
    searched = [entry["url"] for entry in json.loads(index[index.index("[") : index.rindex("]") + 1])]
    assert lesson(2) in searched and "notebooks/lecture_demos.html" not in searched


@pytest.mark.parametrize("size", SIZES)
def test_search_puts_the_lesson_that_teaches_a_term_first(size, visits):
    for query, title in [("p-value", "02"), ("P values", "02"), ("runge", "07"), ("Gauss-Newton", "05")]:
        first = visits[size].open(f"search.html?q={query}").locator("#search-results li").first
        expect(first.locator("h2")).to_contain_text(title)
        assert len(first.locator("p:has(mark)").first.text_content()) > 60
    page = visits[size].open("search.html?q=<b>(zzz*")
    expect(page.locator("#search-count")).to_have_text("No pages have “<b>(zzz*”.")
