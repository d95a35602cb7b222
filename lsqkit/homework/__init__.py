"""What a homework sheet needs besides nbgrader: each student's own data, and fair comparisons. It holds no keys.

A student's kernel imports only this file and `ids.py`. The other files are the teacher's: start at `commands.py`.
"""

import builtins
import contextlib
import copy
import hashlib
import inspect
import io
import math
import os
import textwrap
import types
import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

import lsqkit
from lsqkit.exercises import answers
from lsqkit.homework import ids

SHARE_OF_ERROR = 1 / 20  # of the standard error: allowed for an answer that rests on rounded results
LEAST_SLACK = 1e-12  # with none, `answers` would want a key that happens to be a whole number to be met exactly
FUNCTION_DIGITS = answers.Relative(5e-4)  # four significant digits, which any sound method reaches
LONGEST_QUOTE = 80  # characters of an answer that a message repeats

_STARTED_IN = Path.cwd()  # nbgrader marks in autograded/<id>/<sheet>; note it before a student's code can move
_data: dict[str, Any] = {}


class Typed(NamedTuple):
    """A typed answer as it was marked, beside its key."""

    answer: list[Any]
    key: list[Any]  # rounded as the problem asks
    is_choice: bool
    is_right: bool
    is_known_mistake: bool


typed: list[Typed] = []  # since `begin`; marking shows them to the marker, and looks for copies among them


class Feedback(AssertionError):
    """A failed check. A notebook shows its message with no traceback, and nbgrader gives the cell no marks."""

    def _render_traceback_(self) -> list[str]:
        return textwrap.wrap(f"✗ {self}", 90)


def begin(sheet: str, typed_id: object, make_data: Callable[[np.random.RandomState], Mapping[str, Any]]) -> None:
    """Make a student's data. During marking the ID is that of the submission, whatever was typed."""
    _data.clear()
    typed.clear()
    student = ids.of_folder(_STARTED_IN.parent.name) if _marking() else typed_id
    if not isinstance(student, str) or not student.strip():
        raise Feedback('Type your ID in quotes, such as student_id = "00123". Run that cell, and then this one.')
    digest = hashlib.sha256(f"{sheet}\n{ids.plain(student)}".encode()).digest()
    random = np.random.RandomState(np.frombuffer(digest, "<u4"))
    neighbours = {name: value for name, value in make_data.__globals__.items() if not hasattr(builtins, name)}
    _data.update(_isolated(make_data, neighbours)(random))
    print(f"These are the data of student {student.strip()!r}.")
    if ids.plain(typed_id) != ids.plain(student):
        has = f"it has {typed_id!r}" if typed_id else "it has none"
        print(f"The ID in this notebook differs: {has}.\nAnswers worked out from other data are marked wrong.")


def data(name: str) -> Any:
    """A fresh copy of one part of the student's data, whatever has been done to earlier copies."""
    if not _data:
        raise Feedback("There are no data yet. Type your ID at the top, and run the cells from there down.")
    return copy.deepcopy(_data[name])


def check(test: Callable[..., None]) -> None:
    """Run a test at once, on the answers that its arguments name. It sees nothing else of the student's."""
    given = {name: test.__globals__.get(name) for name in inspect.signature(test).parameters}
    for name, answer in given.items():
        if answer is ... or answer is None:
            raise Feedback(f"Not answered: give {name} a value, and run its cell.")
    # nbgrader would take even a harmless warning for a failure.
    with warnings.catch_warnings(action="ignore"), contextlib.redirect_stderr(io.StringIO()):
        try:
            _isolated(test, {})(**given)
        except NameError as error:
            error.add_note("A test sees only its arguments, np, lk, models and homework. Define the rest inside it.")
            raise
    print("✓ Right." if _marking() else "✓ The answer has the right form. Its value is checked when it is marked.")


def numbers(answer: Any, count: int = 1) -> np.ndarray:
    """Insist on so many finite numbers, and return them."""
    values = answers.flat(answer)
    if len(values) != count or not all(isinstance(value, float) and math.isfinite(value) for value in values):
        wanted = "one number" if count == 1 else f"{count} numbers"
        raise Feedback(f"The answer must be {wanted}, with no units, but it is {_quoted(answer)}.{_parts(answer)}")
    return np.array(values)


def one_of(answer: Any, options: Iterable[Any]) -> None:
    """Insist on one of the options. Capitals and spaces do not matter."""
    options = list(options)
    if not any(answers.agree(answer, option) for option in options):
        raise Feedback(f"The answer must be one of {', '.join(map(repr, options))}, but it is {_quoted(answer)}.")


def call(function: Any, *arguments: Any) -> Any:
    """Call a student's function on copies of the arguments, with lists as arrays."""
    if not callable(function):
        raise Feedback(f"The answer must be a function, but it is {_quoted(function)}.")
    try:
        result = function(*(np.array(item) if isinstance(item, list | np.ndarray) else item for item in arguments))
    except Exception as error:
        raise Feedback(f"Your function raised {type(error).__name__}: {error}\n{_given(arguments)}") from None
    if result is None or result is ...:
        raise Feedback("Not answered: your function returns nothing.")
    return result


def mark_value(answer: Any, key: Any, mistakes: Mapping[str, Any], *, decimals: int, se: float = 0) -> None:
    """Allow one unit in the last decimal asked for, and a twentieth of the standard error for earlier rounding."""
    keys = answers.flat(key)
    values = numbers(answer, len(keys)).tolist()
    digits = answers.Decimals(decimals, slack=max(SHARE_OF_ERROR * float(np.max(se)), LEAST_SLACK))
    is_right = answers.agree(values, keys, digits)
    causes = [why for why, wrong in mistakes.items() if answers.nearest(values, [answers.flat(wrong)], digits) == 0]
    typed.append(Typed(values, [digits.round(value) for value in keys], False, is_right, bool(causes)))
    if not is_right:
        right = ", ".join(f"{value:.{decimals}f}" for value in keys)
        raise _wrong(causes, f"The right answer is {right}.")


def mark_choice(answer: Any, keys: Sequence[Any], mistakes: Mapping[str, Any]) -> None:
    """Accept any of the keys. There are several only when the data leave a tie."""
    is_right = any(answers.agree(answer, key) for key in keys)
    causes = [why for why, wrong in mistakes.items() if answers.agree(answer, wrong)]
    typed.append(Typed(answers.flat(answer), answers.flat(keys[0]), True, is_right, bool(causes)))
    if not is_right:
        raise _wrong(causes, f"The right answer is {keys[0]}.")


def mark_function(answer: Any, key: Any, mistakes: Mapping[str, Any], *, inputs: Sequence[tuple[Any, ...]]) -> None:
    """Compare a function with the key on each tuple of arguments, to four significant digits."""
    expected = np.array([answers.flat(call(key, *arguments)) for arguments in inputs])
    results = np.array([numbers(call(answer, *arguments), expected.shape[1]) for arguments in inputs])
    if answers.agree(results, expected, FUNCTION_DIGITS):
        return

    def agrees(mistake: Any) -> bool:
        values = [answers.flat(call(mistake, *arguments)) for arguments in inputs]
        return answers.agree(results, values, FUNCTION_DIGITS)

    causes = [why for why, mistake in mistakes.items() if agrees(mistake)]
    worst = np.abs(results - expected).max(axis=1).argmax()
    right = expected[worst].squeeze().round(4)
    found = results[worst].squeeze().round(4)
    raise _wrong(causes, f"Your function should return {right}, and not {found}. {_given(inputs[worst])}")


def _quoted(answer: Any) -> str:
    return textwrap.shorten(repr(answer), LONGEST_QUOTE, placeholder=" …")


def _parts(answer: Any) -> str:
    """Advice for one who gives the whole result of `f_test`, `derive` or `predict`."""
    names = [f".{name}" for name in ("statistic", "p_value", "value", "stderr", "low", "high") if hasattr(answer, name)]
    return f" Take what is asked for from it: {', '.join(names)}." if names else ""


def _given(arguments: Sequence[Any]) -> str:
    """It comes last in a message, since feedback is cut short and the arguments may be long."""
    listed = [item.tolist() if isinstance(item, np.ndarray) else item for item in arguments]
    return f"It was given {', '.join(map(repr, listed))}."


def _wrong(causes: list[str], right: str) -> Feedback:
    return Feedback(f"{' Or else: '.join(causes) or 'That is wrong.'} {right}")


def _marking() -> bool:
    return os.environ.get("NBGRADER_EXECUTION") == "autograde"


def _isolated(function: Callable[..., Any], neighbours: dict[str, Any]) -> Callable[..., Any]:
    """The same function with names of its own, so that a student's `sum = 0` or `np = 5` cannot break it."""
    names = {**neighbours, "np": np, "lk": lsqkit, "models": lsqkit.models, "homework": lsqkit.homework}
    names["__builtins__"] = builtins
    isolated = types.FunctionType(function.__code__, names, None, function.__defaults__, function.__closure__)
    isolated.__kwdefaults__ = function.__kwdefaults__
    return isolated
