"""`lsqkit mark`: from a download to marks in nbgrader's gradebook."""

import hashlib
import os
import re
import warnings
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from pathlib import Path, PurePosixPath
from typing import Any

import nbformat
from nbgrader import utils
from nbgrader.api import Gradebook
from nbgrader.preprocessors import SaveAutoGrades

from lsqkit.homework import copies, downloads, feedback, handins, ids, marker, roster, sandbox
from lsqkit.homework.classroom import Classroom, Record, write
from lsqkit.homework.handins import HandIn
from lsqkit.homework.judge import Result, judge
from lsqkit.homework.layout import Refusal
from lsqkit.homework.sheet import Sheet, name_of, role

STAGES = ("submitted", "autograded", "feedback")


def mark(folder: Path, name: str, source: Path, roster_path: Path | None, *, sandboxed: bool) -> None:
    room = Classroom(folder)
    with room.gradebook() as gradebook:
        sheet = room.sheet(name.rstrip("/\\"), gradebook)
        students = roster.read(roster_path) if roster_path else []
        batch = _collect(room, sheet, source, students)
        private = [room.root, Path(room.course.root), source, *filter(None, [roster_path])]
        launcher = sandbox.launcher(private) if sandboxed else sandbox.Launcher(())
        room.keep_guides_out_of_feedback()
        records = room.records.setdefault(sheet.name, {})
        _place(batch, room, sheet, gradebook, students)
        summaries = {}
        try:
            for handin, outcome in _judged(batch, sheet, launcher, room.seconds):
                summaries[handin.folder] = _store(handin, outcome, room, sheet, gradebook)
                _say(f"{_label(handin.folder, records[handin.folder]):<44} {summaries[handin.folder]}")
        finally:
            copies.flag(records)
            room.save()
    _report(records, list(summaries), room)


def _collect(room: Classroom, sheet: Sheet, source: Path, students: list[roster.Student]) -> list[HandIn]:
    if room.root.is_relative_to(source.resolve()):
        raise Refusal(f"{source} holds the class folder itself. Give the download, or a folder with only hand-ins.")
    is_submitted = source.resolve() == Path(room.course.root, room.course.submitted_directory).resolve()
    files = downloads.read(source)
    if is_submitted:
        files = [file for file in files if file.path.split("/")[1:-1][:1] == [sheet.name]]
    batch = handins.collect(files, sheet, students, by_folder=is_submitted)
    if not batch:
        raise Refusal(f"there are no hand-ins in {source}.")
    if len(batch) > 1 and all("not the sheet" in handin.record.failure for handin in batch):
        raise Refusal(f"none of the hand-ins in {source} is the sheet {sheet.name}. Check the sheet's name.")
    return batch


def _place(
    batch: list[HandIn], room: Classroom, sheet: Sheet, gradebook: Gradebook, students: list[roster.Student]
) -> None:
    """Settle each hand-in's folder. Where a roster has corrected an ID, the marks given so far follow it."""
    records = room.records[sheet.name]
    known = [*room.names, *(student.id for student in gradebook.students)]
    spelling = {ids.plain(folder): folder for folder in known}
    for student in students:
        folder = ids.folder(student.id)
        room.names[spelling.get(ids.plain(folder), folder)] = student.name
    marked = {submission.student_id for submission in gradebook.assignment_submissions(sheet.name)}
    handins.recall_ids(batch, records)
    handins.assign_folders(batch, records, [*known, *room.names], marked)
    before = {record.owner: folder for folder, record in records.items()}
    moves = {before[one.record.owner]: one.folder for one in batch if one.record.owner in before}
    moves = {old: new for old, new in moves.items() if old != new}
    for handin in batch:
        earlier = records.get(handin.folder)
        is_new = handin.record.owner not in before and handin.folder not in moves
        if is_new and handin.record.owner.startswith("submitted ") and earlier:
            for part in ("owner", "name", "platform", "reply"):  # the feedback still goes back to the same account
                setattr(handin.record, part, getattr(earlier, part))
        elif is_new and earlier and not earlier.failure:
            handin.record.flags.append(f"replaces an earlier hand-in with this ID, {earlier.path}")
    paths = {handin.record.path for handin in batch}
    for folder in [folder for folder in records if folder.startswith(handins.NO_ID) and folder not in moves]:
        if records[folder].path in paths:  # it is here again, perhaps with its ID filled in
            del records[folder]
    # In two steps, since two students may be changing places.
    for old in moves:
        _move(old, f"{old}~0", room, sheet, gradebook)
    for old, new in moves.items():
        _move(f"{old}~0", new, room, sheet, gradebook)
    room.save()
    others = [*room.names, *(student.id for student in gradebook.students)]
    handins.choose_data(batch, [ids.of_folder(folder) for folder in others])


def _move(old: str, new: str, room: Classroom, sheet: Sheet, gradebook: Gradebook) -> None:
    records = room.records[sheet.name]
    if old in records:
        records[new] = records.pop(old)
    for submission in gradebook.assignment_submissions(sheet.name):
        if submission.student_id == old:
            submission.student = gradebook.update_or_create_student(new)
            gradebook.db.commit()
            former = gradebook.find_student(old)
            if not former.submissions and not former.last_name:  # it was never more than a typed ID
                gradebook.remove_student(old)
    for stage in STAGES:
        source = room.folder(stage, old, sheet.name)
        for file in [path for path in source.rglob("*") if path.is_file()]:
            write(room.folder(stage, new, sheet.name) / file.relative_to(source), file.read_bytes())
        if source.exists():
            utils.rmtree(str(source))
            if not any(source.parent.iterdir()):
                source.parent.rmdir()


def _judged(
    batch: list[HandIn], sheet: Sheet, launcher: sandbox.Launcher, seconds: float
) -> Iterator[tuple[HandIn, Result | None]]:
    """Run the hand-ins on all the cores, and yield them in the order of their IDs."""
    batch = sorted(batch, key=lambda handin: handin.folder)
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    pool = ProcessPoolExecutor(min(cores, len(batch), 61))  # Windows allows no more
    try:
        jobs = [
            None
            if handin.record.failure
            else pool.submit(_best, handin.book, sheet, handin.data_ids, launcher, seconds)
            for handin in batch
        ]
        for handin, job in zip(batch, jobs):
            try:
                result = job.result() if job else None
            except Refusal:
                raise
            except Exception as error:
                handin.record.failure = f"marking failed with {type(error).__name__}: {error}"
                result = None
            yield handin, result
    finally:
        pool.shutdown(cancel_futures=True)


def _best(book: Any, sheet: Sheet, data_ids: list[str], launcher: sandbox.Launcher, seconds: float) -> Result:
    def score(result: Result) -> float:
        return sum(utils.determine_grade(cell)[0] for cell in result.book.cells if role(cell) == "test")

    return max((judge(book, sheet, student, launcher, seconds) for student in data_ids), key=score)


def _store(handin: HandIn, result: Result | None, room: Classroom, sheet: Sheet, gradebook: Gradebook) -> str:
    """Keep the files and the marks, and return a summary."""
    records = room.records[sheet.name]
    record = handin.record
    submitted = room.folder("submitted", handin.folder, sheet.name) / f"{sheet.notebook}.ipynb"
    earlier = submitted.read_bytes() if submitted.is_file() else b""
    for attempt in handin.attempts:
        _keep_original(attempt.file.path, attempt.file.content, handin, room, sheet)
    if handin.folder not in records:
        _keep_original(submitted.name, earlier, handin, room, sheet)
    if result is None:
        if room.folder("autograded", handin.folder, sheet.name).exists():
            record = records.setdefault(handin.folder, replace(record, failure=""))
            record.flags = [f"its earlier marks stand, since {handin.record.failure}"]
            return record.flags[0]
        records[handin.folder] = record
        return f"not marked: {record.failure}"

    gradebook.update_or_create_student(handin.folder)
    with warnings.catch_warnings(action="ignore"):  # SQLAlchemy remarks on the order in which nbgrader does this
        gradebook.update_or_create_submission(sheet.name, handin.folder)
    entry = gradebook.find_submission_notebook(sheet.notebook, sheet.name, handin.folder)
    by_hand = {grade.name: grade.needs_manual_grade for grade in entry.grades if grade.manual_score is not None}
    _save_grades(result.book, handin.folder, sheet, gradebook)
    changed = _changed(earlier, handin.book)
    for grade in entry.grades:
        if grade.name in by_hand:  # nbgrader would ask for every one of them to be looked at again
            grade.needs_manual_grade = by_hand[grade.name] or grade.name in changed
            if grade.needs_manual_grade:
                record.flags.append(f"{grade.name} has changed since it was marked by hand")
    gradebook.db.commit()

    view = marker.view(result, sheet)
    view.metadata["lsqkit"] = {"notes": _notes(handin)}
    write(submitted, nbformat.writes(handin.book).encode())
    write(room.folder("autograded", handin.folder, sheet.name) / submitted.name, nbformat.writes(view).encode())
    record.flags += result.flags
    record.typed = result.typed
    record.code = copies.fingerprints(handin.book, sheet)
    records[handin.folder] = record
    grades = entry.grades
    summary = f"{sum(grade.score for grade in grades):>4g} / {sum(grade.max_score for grade in grades):g}"
    return f"{summary}, written answer to mark" if any(map(feedback.is_waiting, grades)) else summary


def _keep_original(path: str, content: bytes, handin: HandIn, room: Classroom, sheet: Sheet) -> None:
    if content:
        name = re.sub(r"[^\w. ()-]", "_", PurePosixPath(path).name)[-50:]
        digest = hashlib.sha256(content).hexdigest()[:6]
        write(room.root / "handins" / sheet.name / handin.folder / f"{digest} {name}", content)


def _save_grades(book: Any, student: str, sheet: Sheet, gradebook: Gradebook) -> None:
    """nbgrader's own last step, with the gradebook that is open already. It never touches a mark given by hand."""
    saver = SaveAutoGrades()
    saver.gradebook = gradebook
    saver.assignment_id = sheet.name
    saver.notebook_id = sheet.notebook
    saver.student_id = student
    for index, cell in enumerate(book.cells):
        saver.preprocess_cell(cell, {}, index)


def _changed(earlier: bytes, book: Any) -> set[str]:
    """The written answers and tests whose work differs from that of the earlier hand-in."""
    try:
        before = {name_of(cell): cell.source for cell in nbformat.reads(earlier.decode(), 4).cells}
    except Exception:  # there was none, or it was not a notebook
        return set()
    changed = set()
    answers_differ = False
    for cell in book.cells:
        if role(cell) in ("answer", "written") and before.get(name_of(cell), cell.source) != cell.source:
            answers_differ = True
        if role(cell) in ("test", "written"):
            if answers_differ:
                changed.add(name_of(cell))
            answers_differ = False
    return changed


def _notes(handin: HandIn) -> list[str]:
    typed = handin.record.typed_id
    if ids.plain(typed) == ids.plain(handin.id):
        return []
    note = f"The ID in this notebook differs: it has {repr(typed) if typed else 'none'}."
    return [note if len(handin.data_ids) > 1 else f"{note} Answers worked out from other data are marked wrong."]


def _report(records: dict[str, Record], students: list[str], room: Classroom) -> None:
    unmarked = sum(bool(records[student].failure) for student in students)
    print(f"\nMarked {len(students) - unmarked} of {len(students)}.")
    if absent := sorted(set(room.names) - set(records)):
        _say(f"No hand-in from: {', '.join(absent)}.")
    flagged = {student: record for student, record in records.items() if record.failure or record.flags + record.copies}
    print("\nNeeds attention:" if flagged else "Nobody needs attention.")
    for student, record in sorted(flagged.items()):
        reasons = [record.failure, *record.flags, *record.copies]
        _say(f"  {_label(student, record)}: {'; '.join(filter(None, reasons))}")
    print("\nNext, mark the written answers in Formgrader, and run `lsqkit export`.")


def _label(student: str, record: Record) -> str:
    return f"{student}  {record.name or record.path:.60}"


def _say(line: str) -> None:
    """Print a line that has a student's words in it, which must not steer the terminal."""
    print("".join(letter if letter.isprintable() else "?" for letter in line), flush=True)
