"""Keeping a fitted function as it was, when the variables that it reads move on.

Python looks up the k of `lambda x, a: a * x**k` at each call, so every fit made in a loop over k would end up
predicting with the last k. `frozen` prevents that, and `watched` catches the changes that no copy can prevent.
"""

import dis
from contextlib import suppress
from functools import partial
from types import CellType, FunctionType
from typing import Any

from lsqkit.common import Array, FitError, Map, largest, thinned

ASSIGNMENTS = {dis.opmap["STORE_GLOBAL"], dis.opmap["STORE_DEREF"]}  # what `global` and `nonlocal` compile to
SAME = 1e-9  # a function that sums in parallel may not repeat its last digits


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
    copies: dict[FunctionType, FunctionType] = {}

    def copy(g: Any) -> Any:
        if (
            type(g) is not FunctionType
            or g.__globals__ is not f.__globals__
            or ASSIGNMENTS & {*g.__code__.co_code[::2]}
        ):
            return g
        if g not in copies:
            cells = tuple(CellType() for _ in g.__code__.co_freevars)
            copies[g] = FunctionType(g.__code__, names, g.__name__, g.__defaults__, cells)
            copies[g].__kwdefaults__ = g.__kwdefaults__
            copies[g].__dict__ = g.__dict__
            for cell, original in zip(cells, g.__closure__ or ()):
                with suppress(ValueError):  # the variable has no value yet
                    cell.cell_contents = copy(original.cell_contents)
        return copies[g]

    names.update({name: copy(value) for name, value in names.items()})
    result = _Frozen(copy(f))
    result.original = f
    return result


def watched(curve: Map, x: Array) -> Map:
    """The same curve, which refuses to answer once its values at some of the data's x have changed."""
    x = thinned(x, 4)
    before = curve(x)

    def checked(at: Array) -> Array:
        if not largest(curve(x) - before) <= SAME * largest(before):
            raise FitError(
                "The function no longer gives the values that were fitted: a list, array or object that it reads has "
                "changed, or it draws random numbers. Give the function its own copy of what it reads, and fit again."
            )
        return curve(at)

    return checked
