"""How far a learner has come, read from the verdicts in their saved notebooks. Nothing here runs or changes them."""

import json
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from lsqkit.exercises import of_lesson
from lsqkit.exercises.messages import OPENINGS

RIGHT = re.compile(re.escape(OPENINGS["right"]).replace(r"\{\}", r"(\d+\.\d+)"))


@dataclass(frozen=True)
class Saved:
    """What one saved notebook shows."""

    path: Path
    solved: set[str]
    begun: bool  # some cell has been run
    ended: bool  # the last code cell has been run


def report(folder: Path) -> str:
    """Which exercises are solved, for each lesson that has been begun."""
    notebooks = _read_all(folder)
    solved = _solved(notebooks)
    begun = {_lesson(saved.path) for saved in notebooks if saved.begun} | {int(id.split(".")[0]) for id in solved}
    lessons = sorted({_lesson(saved.path) for saved in notebooks} | begun)
    exercises = {lesson: list(of_lesson(lesson)) for lesson in lessons if lesson >= 0}
    everything = {id for ids in exercises.values() for id in ids}
    lines = [f"You have solved {len(solved & everything)} of the {len(everything)} exercises."]
    for lesson, ids in exercises.items():
        if lesson in begun and ids:
            done = ", ".join(id for id in ids if id in solved) or "none"
            left = ", ".join(id for id in ids if id not in solved) or "none"
            lines.append(f"  Lesson {lesson:02}. Solved: {done}. Left: {left}.")
    return "\n".join(lines)


def where_left_off(folder: Path) -> str:
    """The name of the lesson that was last worked on or, if that one is finished, of the next that is not.

    Of two copies of that lesson it is the newer, so that one who renames theirs to get a fresh copy is given it.
    """
    notebooks = _read_all(folder)
    solved = _solved(notebooks)
    lessons = [saved for saved in notebooks if _lesson(saved.path) >= 0]
    begun = [saved for saved in lessons if saved.begun]
    if not begun:
        return lessons[0].path.name if lessons else ""
    number = _lesson(max(begun, key=_recency).path)
    latest = max((saved for saved in lessons if _lesson(saved.path) == number), key=_recency)
    for saved in [latest, *(saved for saved in lessons if _lesson(saved.path) > number)]:
        if not (saved.ended and solved.issuperset(of_lesson(_lesson(saved.path)))):
            return saved.path.name
    return latest.path.name


def _recency(saved: Saved) -> tuple[float, str]:
    return saved.path.stat().st_mtime, saved.path.name


def _read_all(folder: Path) -> list[Saved]:
    """Every notebook counts, so that a lesson's verdicts outlive its renaming."""
    return [_read(path) for path in sorted(folder.glob("*.ipynb"))]


def _read(path: Path) -> Saved:
    try:
        cells = json.loads(path.read_bytes())["cells"]
        code = [cell for cell in cells if cell["cell_type"] == "code" and "".join(cell["source"]).strip()]
        shown = [_markdown(output) for cell in code for output in cell["outputs"]]
        run = [bool(cell["execution_count"] or cell["outputs"]) for cell in code]
    except (OSError, ValueError, LookupError, TypeError, AttributeError):  # a damaged file must not stop the start
        return Saved(path, set(), begun=False, ended=False)
    solved = {verdict[1] for verdict in map(RIGHT.match, shown) if verdict}
    return Saved(path, solved, begun=any(run), ended=any(run[-1:]))


def _markdown(output: dict[str, Any]) -> str:
    return "".join(output.get("data", {}).get("text/markdown", ""))


def _solved(notebooks: list[Saved]) -> set[str]:
    return {id for saved in notebooks for id in saved.solved}


def _lesson(path: Path) -> int:
    """The lesson that a file's name begins with, as in 03_parabola_fit, or else -1."""
    number = re.match(r"(\d\d)[^\d]", path.name)
    return int(number[1]) if number and of_lesson(int(number[1])) else -1
