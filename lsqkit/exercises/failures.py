"""An error in a learner's function, diagnosed by its cause: the operation that failed, and what it was given.

The wording of an error is never consulted. It changes between versions, and unlike faults share the same words.
"""

import ast
import dis
import linecache
from collections.abc import Iterator
from types import FrameType, TracebackType
from typing import Any

import numpy as np

from lsqkit import text
from lsqkit.common import FitError

ARITHMETIC = ("+", "-", "*", "/", "**", "+=", "-=", "*=", "/=")


class Failure:
    """An error that a function raised. It must be made where the error is caught, just above that function's frame."""

    def __init__(self, error: Exception) -> None:
        self.error = error
        entries = list(_entries(error.__traceback__))[1:]
        own = [entry for entry in entries if entry.tb_frame.f_globals is entries[0].tb_frame.f_globals]
        self._entry = own[-1] if own else None
        self._library = entries[entries.index(own[-1]) + 1 :] if own else []
        self._step = _instruction(own[-1]) if own else None

    @property
    def in_library(self) -> bool:
        """Whether a library refused a call. Otherwise an operation of the function's own failed."""
        return bool(self._library)

    @property
    def cause(self) -> tuple[Any, ...]:
        """Equal for two failures if the same operator, or the same line of a library, refused the same shapes."""
        if not self._library:
            return type(self.error), self._operation
        deepest = self._library[-1]
        return type(self.error), deepest.tb_frame.f_code, deepest.tb_lineno, _shapes(self._library[0].tb_frame)

    @property
    def quoted(self) -> str:
        """The learner's line, and Python's message."""
        return f"{self._line.strip()}\n{type(self.error).__name__}: {self.error}".strip()

    def advice(self) -> str:
        """What usually lies behind this kind of failure, if anything does."""
        error, operation = self.error, self._operation
        if isinstance(error, NameError):
            return (
                "A name has no value there. Is it misspelt, used before it is set, or a product without its `*`? "
                "Has the first cell of this sitting been run?"
            )
        if isinstance(error, FitError):  # it names its own cause
            return ""
        if self._library:
            return self._refused_call()
        if operation == "^":
            return "Python writes a power as `x**2`, not `x^2`."
        if operation in ("&", "|") and isinstance(error, TypeError):
            return f"`{operation}` acts before `<` and `>` do. Put brackets round each: `(a < b) {operation} (b < c)`."
        if operation == "truth" and isinstance(error, ValueError) and self._is_negation():
            return "`not` needs one truth value. To turn each entry of an array round, write `~a`."
        if operation == "truth" and isinstance(error, ValueError):
            return "`if`, `and`, `or` and `a < b < c` need one truth value. For arrays, write `(a < b) & (b < c)`."
        if operation == "@" and isinstance(error, ValueError):
            return f"`@` needs as many columns on its left as there are rows on its right.{self._operand_shapes()}"
        if operation == "**" and isinstance(error, ValueError) and self._has_whole_base():
            return "NumPy will not raise whole numbers to a negative power. Make them floats first, as in `1.0 * x`."
        if operation in ARITHMETIC and isinstance(error, ValueError):
            return f"`{operation}` works entry by entry, so its sides must match in shape.{self._operand_shapes()}"
        if operation == "unpack":
            return "The names on the left of `=` must be as many as the values on its right."
        if isinstance(error, TypeError) and self._calls_a_number():
            return "A number before a bracket needs a `*`, as in `a * (x + 1)`. An array is indexed as `x[i]`."
        if isinstance(error, IndexError):
            return "An index does not fit its array. Indexes are whole numbers, from 0 up to `len(x) - 1`."
        return ""

    @property
    def _operation(self) -> str:
        if self._step is None:
            return ""
        name = self._step.opname
        if name == "BINARY_OP":
            return self._step.argrepr
        if "JUMP_IF" in name or "JUMP_FORWARD_IF" in name or name in ("TO_BOOL", "UNARY_NOT"):
            return "truth"
        if name.startswith("CALL") or name == "PRECALL":
            return "call"
        return "unpack" if name == "UNPACK_SEQUENCE" else name

    @property
    def _line(self) -> str:
        if self._entry is None:
            return ""
        return linecache.getline(self._entry.tb_frame.f_code.co_filename, self._entry.tb_lineno)

    def _expression(self) -> ast.expr | None:
        """The very expression that failed, if its source is at hand and stands on one line."""
        place = self._step and self._step.positions
        if not place or place.lineno != place.end_lineno:
            return None
        try:
            return ast.parse(self._line.encode()[place.col_offset : place.end_col_offset], mode="eval").body
        except SyntaxError:
            return None

    def _value(self, part: ast.expr) -> Any:
        """Work out a part of the failed expression again, among the names that it had."""
        frame: Any = self._entry and self._entry.tb_frame
        try:
            return eval(ast.unparse(part), {**frame.f_globals, **frame.f_locals})
        except Exception:
            return None

    def _operand_shapes(self) -> str:
        expression = self._expression()
        if not isinstance(expression, ast.BinOp):
            return ""
        sides = [self._value(expression.left), self._value(expression.right)]
        if not all(isinstance(side, np.ndarray) for side in sides):
            return ""
        return f" Here their shapes are {sides[0].shape} and {sides[1].shape}."

    def _has_whole_base(self) -> bool:
        expression = self._expression()
        return isinstance(expression, ast.BinOp) and np.asarray(self._value(expression.left)).dtype.kind == "i"

    def _is_negation(self) -> bool:
        expression = self._expression()
        return isinstance(expression, ast.UnaryOp) and isinstance(expression.op, ast.Not)

    def _calls_a_number(self) -> bool:
        expression = self._expression()
        return isinstance(expression, ast.Call) and isinstance(
            self._value(expression.func), np.ndarray | np.number | float | int
        )

    def _refused_call(self) -> str:
        frame = self._library[0].tb_frame
        shapes = _shapes(frame)
        if len(shapes) < 2 or not frame.f_code.co_name.isidentifier():
            return ""
        return f"`{frame.f_code.co_name}` could not work with its arrays, whose shapes are {text.listing(shapes)}."


def _entries(entry: TracebackType | None) -> Iterator[TracebackType]:
    while entry is not None:
        yield entry
        entry = entry.tb_next


def _instruction(entry: TracebackType) -> dis.Instruction:
    return [step for step in dis.get_instructions(entry.tb_frame.f_code) if step.offset <= entry.tb_lasti][-1]


def _shapes(frame: FrameType) -> list[tuple[int, ...]]:
    """The shapes of the arrays among a call's arguments."""
    arguments = [frame.f_locals.get(name) for name in frame.f_code.co_varnames[: frame.f_code.co_argcount]]
    return [argument.shape for argument in arguments if isinstance(argument, np.ndarray)]
