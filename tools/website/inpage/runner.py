"""Run a learner's cell among the names that the cells above it make."""

import ast
import contextlib
import copy
import io
import json
import linecache
import symtable
import traceback
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any, TypeGuard

import numpy as np

from lsqkit.exercises.checking import Exercise
from lsqkit.exercises.messages import Message
from website.inpage import libraries
from website.inpage.markup import as_html, reworded

CELL = "<your code>"
KEPT_FILES = "my_*.txt"  # the guess and the first forecast, which the page keeps between visits
MOST_PRINTED = 20_000  # characters: a loop that prints for ever must not fill the memory
# What a phone's keyboard types, and what Python needs in its place.
LOOK_ALIKES = {"“”„": '"', "‘’": "'", "−–": "-", "（": "(", "）": ")", "，": ",", "：": ":", "\N{NO-BREAK SPACE}": " "}
ONLY_SHOW = {"demos", "lk", "plt", "print"}  # a statement that is just a call of one of these makes nothing


class Printed(io.StringIO):
    def write(self, words: str) -> int:
        room = MOST_PRINTED - self.tell()
        if room > 0:
            super().write(words if len(words) < room else f"{words[:room]}\n… and more, which is not shown.")
        return len(words)


class Lesson:
    """The names made by a lesson's first cells. A statement that fails here leaves its names unmade."""

    def __init__(self) -> None:
        self.done: list[str] = []
        self.names: dict[str, Any] = {"__name__": "__main__"}
        self.lacking: dict[str, str] = {}  # a name that could not be made -> the library that it needs

    def advance(self, sources: list[str]) -> None:
        for source in sources[len(self.done) :]:
            for statement in ast.parse(source).body:
                if not _only_shows(statement):
                    self._execute(statement)
            self.done.append(source)

    def _execute(self, statement: ast.stmt) -> None:
        libraries.refused.clear()
        try:
            with contextlib.redirect_stdout(Printed()), warnings.catch_warnings(action="ignore"):
                exec(compile(ast.Module([statement], []), "<lesson>", "exec"), self.names)
        except Exception as error:
            library = self.library_behind(error)
            for name in _names_made(ast.unparse(statement)):
                self.names.pop(name, None)  # or an earlier value would pass for this one
                self.lacking[name] = library

    def library_behind(self, error: BaseException | None) -> str:
        if libraries.refused:
            return libraries.refused[0]
        return self.lacking.get(error.name or "", "") if isinstance(error, NameError) else ""


_lesson = Lesson()


def run(source: str, above: list[str]) -> dict[str, Any]:
    """Return what the cell "printed", its "error", its messages as "html", its "verdicts" and what it "lacks"."""
    printed = Printed()
    messages: list[Message] = []
    verdicts: dict[str, str] = {}
    lesson = Lesson()
    failure = None
    try:
        lesson = _lesson_for(source, above)
        libraries.refused.clear()
        libraries.calls.clear()
        with contextlib.redirect_stdout(printed), contextlib.redirect_stderr(printed), _listening(messages, verdicts):
            value = _evaluate(source, {name: _own_copy(value) for name, value in lesson.names.items()})
            if value is not None and not isinstance(value, Message | libraries.Idle):
                print(repr(value))
    except BaseException as error:  # `exit()` too
        failure = error
    lacks = "" if "right" in verdicts.values() else lesson.library_behind(failure)
    notes = [message.markdown for message in messages]
    if lacks:
        notes = [f"That needs {lacks}, which this page lacks. Do without it, or work in the lesson's notebook."]
        verdicts = {}
    elif libraries.calls and not failure:
        notes.append("Plots are not drawn on this page. They are in the lesson's notebook.")
    return {
        "printed": reworded(printed.getvalue()),
        "error": _described(failure) if failure else "",
        "html": "".join(map(as_html, notes)),
        "verdicts": verdicts,
        "lacks": lacks,
    }


def answer(request: str) -> str:
    """`run`, for the worker: JSON in and out, with the files that the page keeps."""
    asked = json.loads(request)
    for path in Path().glob(KEPT_FILES):
        path.unlink()
    for name, content in asked["files"].items():
        Path(name).write_text(content, encoding="utf-8")
    result = run(_as_meant(asked["source"]), [_as_meant(source) for source in asked["above"]])
    files = {path.name: path.read_text(encoding="utf-8", errors="replace") for path in Path().glob(KEPT_FILES)}
    return json.dumps(result | {"files": files})


def _as_meant(source: str) -> str:
    """Straighten curly quotes and their like, unless the code is Python as it stands."""
    try:
        ast.parse(source)
    except SyntaxError:
        return source.translate({ord(mark): meant for marks, meant in LOOK_ALIKES.items() for mark in marks})
    return source


def _lesson_for(source: str, above: list[str]) -> Lesson:
    """Most cells read only `np` and `lk`. Then the imports are enough, and the lesson's simulations can be left out."""
    global _lesson
    statements = [statement for cell in above for statement in ast.parse(cell).body]
    imports = [ast.unparse(s) for s in statements if isinstance(s, ast.Import | ast.ImportFrom)]
    work = "\n".join(ast.unparse(s) for s in statements if not isinstance(s, ast.Import | ast.ImportFrom))
    if not _names_taken(source) & _names_made(work):
        bare = Lesson()
        bare.advance(list(dict.fromkeys(imports)))
        return bare
    if above[: len(_lesson.done)] != _lesson.done:
        _lesson = Lesson()
    _lesson.advance(above)
    return _lesson


def _names_made(source: str) -> set[str]:
    symbols = symtable.symtable(source, CELL, "exec").get_symbols()
    return {symbol.get_name() for symbol in symbols if symbol.is_assigned() or symbol.is_imported()}


def _names_taken(source: str) -> set[str]:
    """The global names that a cell may read before it has made them itself."""
    made: set[str] = set()
    taken: set[str] = set()
    for statement in ast.parse(source, CELL).body:
        code = ast.unparse(statement)
        names = {node.id for node in ast.walk(statement) if isinstance(node, ast.Name)}
        if isinstance(statement, ast.FunctionDef):
            names -= {argument.arg for argument in statement.args.args}
            names -= {node.id for node in ast.walk(statement) if _is_stored(node)}
            names |= {node.id for node in ast.walk(statement.args) if isinstance(node, ast.Name)}
        elif isinstance(statement, ast.Assign):
            names = {node.id for node in ast.walk(statement) if isinstance(node, ast.Name) and not _is_stored(node)}
        taken |= names - made
        if isinstance(statement, ast.Assign | ast.FunctionDef):
            made |= _names_made(code)
    return taken


def _is_stored(node: ast.AST) -> TypeGuard[ast.Name]:
    return isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)


def _only_shows(statement: ast.stmt) -> bool:
    if not isinstance(statement, ast.Expr):
        return False
    if not isinstance(statement.value, ast.Call):
        return True
    return ast.unparse(statement.value.func).partition(".")[0] in ONLY_SHOW


def _own_copy(value: Any) -> Any:
    """So that a cell which changes an array in place starts afresh at the next try."""
    return copy.copy(value) if isinstance(value, np.ndarray | list | np.random.RandomState) else value


@contextlib.contextmanager
def _listening(messages: list[Message], verdicts: dict[str, str]) -> Iterator[None]:
    """Collect what the checker would show in a notebook, and each exercise's verdict."""
    show = Message.show
    check = Exercise.check

    def noted(exercise: Exercise, given: Any) -> Any:
        verdict = check(exercise, given)
        verdicts[exercise.id] = verdict.status
        return verdict

    Message.show = lambda message: messages.append(message)  # type: ignore[method-assign, assignment]
    Exercise.check = noted  # type: ignore[method-assign, assignment]
    try:
        yield
    finally:
        Message.show = show  # type: ignore[method-assign]
        Exercise.check = check  # type: ignore[method-assign]


def _evaluate(source: str, names: dict[str, Any]) -> Any:
    """Run a cell, and return the value of its last line."""
    linecache.cache[CELL] = (len(source), None, source.splitlines(keepends=True), CELL)  # for quoting a failed line
    program = ast.parse(source, CELL)
    last: Any = program.body.pop() if program.body and isinstance(program.body[-1], ast.Expr) else None
    exec(compile(program, CELL, "exec"), names)
    return last and eval(compile(ast.Expression(last.value), CELL, "eval"), names)


def _described(error: BaseException) -> str:
    """Python's message, under the learner's own line."""
    own = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename == CELL]
    where = [f"Line {frame.lineno}: {frame.line}\n" for frame in own[-1:]]
    return "".join([*where, *traceback.format_exception_only(error)]).strip()[:MOST_PRINTED]
