"""Keeping a fitted function as it was, when the variables that it reads move on.

Python looks up the k of `lambda x, a: a * x**k` at each call, so every fit made in a loop over k would end up
predicting with the last k. `frozen` prevents that. `Function.report` catches what no copy can prevent.
"""

from contextlib import suppress
from dis import opmap
from functools import partial
from types import CellType, FunctionType
from typing import Any

ASSIGNMENTS = {opmap["STORE_GLOBAL"], opmap["STORE_DEREF"]}  # what `global` and `nonlocal` compile to


class _Frozen(partial):
    """Calls the copy. Only the original can be pickled, since a function is pickled by its name."""

    original: Any

    def __reduce__(self) -> tuple:
        return frozen, (self.original,)

    def __deepcopy__(self, _: Any) -> "_Frozen":
        return self


def frozen(f: Any) -> Any:
    """A copy of a function in which outer variables keep today's values. So do those of the helpers that it calls.

    Anything else is returned as it is. A function that assigns to outer variables, say to count calls, is not copied.
    """
    if not isinstance(f, FunctionType):
        return f
    names = dict(f.__globals__)
    copies: dict = {}  # by their originals, since functions may call each other

    def copy(g: Any) -> Any:
        if (
            type(g) is not FunctionType
            or g.__globals__ is not f.__globals__
            or ASSIGNMENTS & {*g.__code__.co_code[::2]}
        ):
            return g
        if g not in copies:
            cells = tuple(CellType() for _ in g.__code__.co_freevars)
            copies[g] = duplicate = FunctionType(g.__code__, names, g.__name__, g.__defaults__, cells)
            duplicate.__kwdefaults__ = g.__kwdefaults__
            duplicate.__dict__ = g.__dict__
            for cell, original in zip(cells, g.__closure__ or ()):
                with suppress(ValueError):  # the variable has no value yet
                    cell.cell_contents = copy(original.cell_contents)
        return copies[g]

    for name in names:
        names[name] = copy(names[name])
    result = _Frozen(copy(f))
    result.original = f
    return result
