"""A class folder: nbgrader's settings, folders and gradebook, and our own records of who handed in what."""

import contextlib
import json
import re
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import nbformat
from nbformat import NotebookNode
from nbgrader import utils
from nbgrader.api import Gradebook, MissingEntry
from nbgrader.coursedir import CourseDirectory
from traitlets.config import PyFileConfigLoader

from lsqkit.homework.layout import CONFIG, Refusal, packaged
from lsqkit.homework.sheet import Sheet, name_of

RECORDS = "handins/records.json"
DEFAULT_SECONDS = 60  # for each cell, if the settings name no limit
SHORT_FEEDBACK = "lsqkit.homework.plugins.ShortFeedback"
FEEDBACK_SETTINGS = f"""

# Added by `lsqkit mark`. The notebooks in autograded/ hold the marking guide, which nbgrader's own page would show.
c.GenerateFeedback.exporter_class = "{SHORT_FEEDBACK}"
c.GenerateFeedback.preprocessors = []
"""
GUIDE_CODE = re.compile(r"^```python\n(.*?)^```\s*", re.S | re.M)


@dataclass
class Record:
    """What is known of one student's hand-in for one sheet, besides its marks."""

    owner: str  # stays the same when the same hand-in is marked again, whatever its ID turns out to be
    name: str = ""
    path: str = ""  # within the download
    platform: str = ""  # "Moodle", "Canvas" or ""
    reply: str = ""  # the name under which that platform takes feedback back
    failure: str = ""  # why it is not marked
    flags: list[str] = field(default_factory=list)  # what needs the teacher's attention
    copies: list[str] = field(default_factory=list)  # likewise, from comparing it with the others
    typed_id: str = ""
    is_confirmed: bool = False  # whether its ID is from a roster or the teacher's own folder, and not merely typed
    typed: dict[str, Any] = field(default_factory=dict)  # `homework.Typed`, by test
    code: list[str] = field(default_factory=list)  # fingerprints


class Classroom:
    def __init__(self, folder: Path):
        self.root = folder.resolve()
        if not (self.root / CONFIG).is_file():
            raise Refusal(f"{folder} is not a class folder: it has no {CONFIG}. Make one with `lsqkit homework DIR`.")
        with contextlib.chdir(self.root):
            self.config = PyFileConfigLoader(CONFIG, ".").load_config()
            self.course = CourseDirectory(config=self.config)
            self.course.root = str(Path(self.course.root).resolve())
        self.seconds = self.config.Execute.get("timeout") or DEFAULT_SECONDS
        stored: dict[str, Any] = {"names": {}, "sheets": {}}
        if (self.root / RECORDS).exists():
            stored = json.loads((self.root / RECORDS).read_bytes())
        self.names: dict[str, str] = stored["names"]  # of everyone who has been on a roster, by folder
        self.records: dict[str, dict[str, Record]] = {
            sheet: {student: Record(**fields) for student, fields in records.items()}
            for sheet, records in stored["sheets"].items()
        }

    def save(self) -> None:
        sheets = {
            sheet: {student: asdict(record) for student, record in records.items()}
            for sheet, records in self.records.items()
        }
        write(self.root / RECORDS, json.dumps({"names": self.names, "sheets": sheets}).encode())

    def keep_guides_out_of_feedback(self) -> None:
        """Have nbgrader write our short feedback, as the settings of the first release did not. The rest are kept."""
        if self.config.GenerateFeedback.get("exporter_class") != SHORT_FEEDBACK:
            path = self.root / CONFIG
            write(path, path.read_bytes().rstrip() + FEEDBACK_SETTINGS.encode())
            print(f"Added to {CONFIG}, so that nbgrader's feedback does not show students the marking guide.")

    def gradebook(self) -> Gradebook:
        return Gradebook(self.course.db_url, self.course.course_id)

    def folder(self, stage: str, student: str, sheet: str) -> Path:
        """Such as submitted/00101/hw1_lines. For source and release, the student is "."."""
        return Path(self.course.format_path(getattr(self.course, f"{stage}_directory"), student, sheet))

    def sheet(self, name: str, gradebook: Gradebook) -> Sheet:
        """A sheet as it was released, with the hidden tests that the gradebook holds for it."""
        try:
            notebooks = gradebook.find_assignment(name).notebooks
        except MissingEntry:
            known = ", ".join(sorted(assignment.name for assignment in gradebook.assignments))
            raise Refusal(f"No sheet called {name!r} has been released. There are: {known}.") from None
        if len(notebooks) != 1:
            raise Refusal(f"{name} has {len(notebooks)} notebooks, and a sheet has one. Use `nbgrader autograde`.")
        stored = notebooks[0]
        release = self.folder("release", ".", name)
        path = release / f"{stored.name}.ipynb"
        if not path.is_file():
            raise Refusal(f"{path} is missing. Make it with `nbgrader generate_assignment {name} --force`.")
        others = [file for file in release.rglob("*") if file.is_file() and file.suffix != ".ipynb"]
        return Sheet(
            name=name,
            notebook=stored.name,
            blank=nbformat.read(path, 4),
            full_text={cell.name: cell.source for cell in stored.source_cells},
            guides=self._guides(name, stored.name),
            files={file.relative_to(release).as_posix(): file.read_bytes() for file in others},
        )

    def _guides(self, sheet: str, notebook: str) -> dict[str, tuple[str, str]]:
        """The prose of each marking guide, and its code. One of ours from before guides had code is lent today's."""
        path = self.folder("source", ".", sheet) / f"{notebook}.ipynb"
        guides = _guides_in(nbformat.read(path, 4)) if path.is_file() else {}
        ours = packaged() / f"{notebook}.ipynb"
        if ours.is_file():
            for name, (prose, code) in _guides_in(nbformat.reads(ours.read_text("utf-8"), 4)).items():
                if guides.get(name) == (prose, ""):
                    guides[name] = (prose, code)
        return guides


def _guides_in(book: NotebookNode) -> dict[str, tuple[str, str]]:
    cells = [cell for cell in book.cells if cell.cell_type == "markdown" and utils.is_solution(cell)]
    return {
        name_of(cell): (GUIDE_CODE.sub("", cell.source).strip(), "".join(GUIDE_CODE.findall(cell.source)))
        for cell in cells
    }


def write(path: Path, content: bytes) -> None:
    """Replace a file whole or not at all, even one that nbgrader has made read-only."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.part")
    draft.write_bytes(content)
    try:
        if path.exists():
            draft.chmod(path.stat().st_mode | 0o200)
            path.chmod(path.stat().st_mode | 0o200)  # Windows would not replace it otherwise
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
