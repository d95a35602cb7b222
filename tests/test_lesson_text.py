"""The conventions of a lesson's text, on which the site and the slides rely."""

import itertools
import re

import nbformat
import pytest
from cells import FOLDER

each_lesson = pytest.mark.parametrize("path", sorted(FOLDER.glob("[0-9]*.ipynb")), ids=lambda p: f"lesson{p.stem}")

MOST_WORDS = 1600  # in a sitting of 45 minutes, which also has demos and exercises
JUPYTER_WORDS = re.compile(r"Shift ?\+ ?Enter|Run All|Restart Kernel|run (this|the|its) cell|in a new cell", re.I)


def cells_of(path):
    return nbformat.read(path, 4).cells


def tags(cell):
    return cell.metadata.get("tags", [])


@each_lesson
def test_every_guess_is_answered_by_a_tagged_output_or_a_fold(path):
    waiting = None
    for cell in cells_of(path):
        is_prose = cell.cell_type == "markdown"
        if is_prose and (cell.source.startswith("#") or "Guess first" in cell.source):
            assert waiting is None, waiting
        if is_prose and "Guess first" in cell.source:
            assert "**Guess first.**" in cell.source
            waiting = cell.source
        if "answer" in tags(cell) or "<details>" in cell.source:
            waiting = None
    assert waiting is None, waiting


@each_lesson
def test_every_figure_has_a_description(path):
    for cell in cells_of(path):
        if any("image/png" in output.get("data", {}) for output in cell.get("outputs", [])):
            assert cell.metadata.get("alt"), cell.source


@each_lesson
def test_advice_on_jupyter_is_kept_apart(path):
    for cell in cells_of(path):
        if cell.cell_type == "markdown" and "notebook-only" not in tags(cell):
            assert not JUPYTER_WORDS.search(cell.source), cell.source


@each_lesson
def test_a_guess_has_one_fold(path):
    for cell, following in itertools.pairwise(cells_of(path)):
        assert not (cell.source.startswith("<details>") and following.source.startswith("<details>")), following.source


@pytest.mark.parametrize(
    ("lesson", "question", "giveaway"),
    [
        ("13", "As the diamond shrinks", "the zeros"),
        ("14", "nearer to 0.3, 3 or 30 kg", "close fit does not"),
        ("14", "A floor of *zero*", "negative floor"),
        ("15", "Under which law", "midrange"),
        ("15", "will the factor stay inside", "can fail"),
    ],
)
def test_open_prose_nearby_does_not_answer_a_guess(lesson, question, giveaway):
    cells = cells_of(next(FOLDER.glob(f"{lesson}_*.ipynb")))
    asked = next(i for i, cell in enumerate(cells) if question in cell.source)
    for cell in cells[asked + 1 : asked + 9]:
        assert cell.source.startswith("<details>") or giveaway not in cell.source, cell.source


@each_lesson
def test_a_sitting_is_short_enough(path):
    prose = "\n".join(cell.source for cell in cells_of(path) if cell.cell_type == "markdown")
    for part in re.split(r"^## ", re.sub(r"\$\$.*?\$\$", "", prose, flags=re.S), flags=re.M):
        assert len(part.split()) <= MOST_WORDS, part[:50]
