"""`Points`: the user's data once they have been checked, as arrays of floats. `check_points` makes them."""

import re
from collections.abc import Iterable, Mapping
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from .common import Array, FitError, largest, predictors_in, warn
from .tables.table import find_column, label_of
from .text import listing
from .variables import Variable, levels_of, listed, unit_of, zone_of

LARGEST = 1e140  # and its reciprocal the smallest, so that sums of squares still fit in a float
RESCALED = r"[pnµμumckMG]?(.+)\n[pnµμumckMG]?\1"  # two units, one to a line, that differ only by their SI prefixes
FEW = 200  # with more points than this, sorting by one key is much quicker than by several
Column = tuple[Any, Variable]


class Points(NamedTuple):
    """Checked data, in the user's order. With several predictors, x has a row for each point and a column for each."""

    x: Array
    y: Array
    sigma: Any = None  # an array, if there are error bars or weights
    predictors: tuple[Variable, ...] = (Variable("x"),)
    response: Variable = Variable("y")
    sigma_x: Any = None
    relative: bool = False  # sigma came from weights, so only its ratios count
    single_sigma: bool = False
    numbers: Array | None = None  # each point's place in the user's data, if some were left out or moved
    note: str = ""  # which were left out

    @property
    def n(self) -> int:
        return len(self.y)

    @property
    def several(self) -> bool:
        return self.x.ndim > 1

    @property
    def has_error_bars(self) -> bool:
        return self.sigma is not None and not self.relative

    @property
    def x_name(self) -> str:
        return listing(predictor.name for predictor in self.predictors)

    @property
    def y_unit(self) -> str:
        return self.response.any_unit

    @property
    def predictor(self) -> Variable:
        """The first, or the only one."""
        return self.predictors[0]

    def take(self, rows: Any) -> "Points":
        """Some of the points."""
        return Points._make([field[rows] if isinstance(field, Array) else field for field in self])

    def order(self) -> Array:
        """The rows by rising x, with ties settled by the other predictors, by y and then by sigma."""
        keys = [*predictors_in(self.x), self.y]
        if self.n > FEW:
            order = keys[0].argsort()
            if np.diff(keys[0][order]).all():  # one key is usually enough
                return order
        if self.sigma is not None:
            keys.append(self.sigma)
        return np.lexsort(keys[::-1])

    def in_order(self) -> "Points":
        """The points by rising x, each with the number that it had."""
        numbers = np.arange(self.n) + 1 if self.numbers is None else self.numbers
        return self._replace(numbers=numbers).take(self.order())

    def distinct(self, enough: int) -> int:
        """Count the distinct x, but stop at `enough`, so that a million points need no sorting."""
        if self.several:
            return self.n  # the solver finds the terms that repeated rows leave open
        if len(set(self.x[: 4 * enough].tolist())) >= enough:
            return enough
        return len(np.unique(self.x))

    def describe(self, axis: str, index: Any) -> str:
        """Name one value of "x" or "y" as the user knows it: "length = 7.25 (point 1)"."""
        shown = self.show(self.x[index]) if axis == "x" else f"{self.response.name} = {self.y[index]:.15g}"
        return f"{shown} (point {index + 1 if self.numbers is None else self.numbers[index]})"

    def show(self, x: Array) -> str:
        """Name the value of each predictor at one place."""
        return listing(f"{v.name} = {v.show(value)}" for v, value in zip(self.predictors, np.ravel(x)))

    def to_columns(self, x: Array) -> dict[str, Array]:
        """Several predictors as a user's function sees them: groups as text, and dates as days."""
        return {v.name: v.to_user(column) if v.levels else column for v, column in zip(self.predictors, x.T)}

    def locate(self, x: Any) -> tuple:
        """New x in the form of `self.x`, and the shape that the answers should have."""
        if not self.several:
            values = self.predictor.from_user(x)
            return values.ravel(), values.shape
        if hasattr(x, "iloc"):  # one row of a DataFrame serves too
            x = dict(x)
        if not _names(x):
            raise FitError(f"This fit has several predictors. Give a dict or a table with the columns {self.x_name}.")
        columns = [predictor.from_user(_column(predictor.name, "x", x)[0]) for predictor in self.predictors]
        try:
            table = np.array(np.broadcast_arrays(*columns))
        except ValueError:
            raise FitError(f"The columns {self.x_name} must be equally long, or single values.") from None
        return table.reshape(len(table), -1).T, table.shape[1:]


def check_points(
    x: Any, y: Any, sigma: Any = None, data: Any = None, weights: Any = None, sigma_x: Any = None
) -> Points:
    """Check the user's data. A point with a missing value is left out, with a warning."""
    terms = terms_of(x, data)
    names = dict.fromkeys(chain(*terms))
    predictors = [_predictor(str(name), x if _names(x) else data) for name in names] or [_column(x, "x", data)]
    options = {"sigma": sigma, "weights": weights, "sigma_x": sigma_x}
    noise = {role: _column(values, role, data) for role, values in options.items() if values is not None}
    given, variables = zip(*predictors, _column(y, "y", data), *noise.values())
    check_indexes(given)

    k = len(predictors)  # so y comes next, and then the noise
    response = variables[k]
    arrays = list(map(flat, given[: k + 1], variables))
    n = len(arrays[0])
    for role, column in noise.items():
        arrays.append(_noise_values(role, *column, variables[0] if role == "sigma_x" else response, n))
    numbers, note = _complete_points(variables, arrays, n)
    if note:
        arrays = [array[numbers - 1] for array in arrays]
    variables = *map(Variable.with_values, variables[:k], arrays), *variables[k:]
    table = np.array(list(map(Variable.encode, variables, arrays)))  # a copy, which the user cannot change
    table.flags.writeable = False

    y, *bars = table[k:]
    if terms and any(column[0] == y[0] and (column == y).all() for column in table[:k]):  # the first test is quick
        raise FitError(f"{response.name} is among its own predictors. Leave it out of x.")
    by_role = dict(zip(noise, bars))
    if weights is not None:
        by_role["sigma"] = by_role.pop("weights") ** -0.5
    return Points(
        x=table[:k].T if terms else table[0],
        y=y,
        predictors=variables[:k],
        response=response,
        relative=weights is not None,
        single_sigma="sigma" in noise and not np.ndim(given[k + 1]),
        numbers=numbers,
        note=note,
        **by_role,
    )


def terms_of(x: Any, data: Any) -> list[list]:
    """With several predictors, the columns that are multiplied in each term. With one predictor, nothing."""
    if len(_names(x)) > 1:
        return [[name] for name in _names(x)]
    if data is not None and isinstance(x, list | tuple) and all(isinstance(term, str) for term in x):
        return [[term] if term in _names(data) else re.split(r"\s*:\s*", term.strip()) for term in x]
    return []


def _names(data: Any) -> list:
    """The columns of a dict, a `Table` or a DataFrame. Anything else has none."""
    return list(data if isinstance(data, Mapping) else getattr(data, "columns", ()))


def _predictor(name: str, data: Any) -> Column:
    """One of several predictors may hold groups. It keeps the name by which the user asked for it."""
    values, found = _column(name, "x", data)
    unit = found.unit if found.name == name else found.any_unit
    return values, found._replace(name=name, unit=unit, levels=levels_of(values))


def _column(values: Any, role: str, data: Any) -> Column:
    """Look up a column if it is given by name or as a table of one, and find what it is called and its unit."""
    if len(_names(values)) == 1:
        data = values
        values = str(*_names(data))
    name = getattr(values, "name", None)
    if isinstance(values, str) or (role in ("x", "y") and isinstance(values, int) and _names(data)):
        if not _names(data):
            raise FitError(f"To use the column {values!r}, pass its table too, as in data=lsqkit.read('my_file.csv').")
        try:
            name = find_column(_names(data), values)
        except KeyError as error:
            hint = ' Write a product as "a:b".' if "*" in str(values) else ""
            raise FitError(error.args[0] + hint) from None
        values = data[name]
    values = listed(values)
    kind = getattr(getattr(values, "dtype", None), "kind", "")
    name, unit = label_of(values) or (name, "s" if kind == "m" else unit_of(values))
    zone = None if kind == "f" else zone_of(values)
    return values, Variable(name if name and isinstance(name, str) else role, unit, zone=zone)


def flat(values: Any, variable: Variable, difference: bool = False) -> Array:
    """One value for each point, whether they come as a list, a row or a column."""
    array = variable.array(values, difference)
    if array.size not in (0, 1, *array.shape):
        raise FitError(
            f"{variable.name} has shape {array.shape}. Give one column. For several predictors, give x as a dict or a "
            "DataFrame of named columns; for a design matrix, use lsqkit.solve."
        )
    return array.ravel()


def _noise_values(role: str, values: Any, variable: Variable, measured: Variable, n: int) -> Array:
    """Error bars in the unit of what they measure, or weights. A single value serves for every point."""
    if role != "weights":
        ours = variable.any_unit
        theirs = measured.any_unit
        rescaled = ours == "%" or re.fullmatch(RESCALED, f"{ours}\n{theirs}")
        if rescaled and theirs not in (ours, "") and not unit_of(values):
            raise FitError(f"{role} is in {ours}, but {measured.label} is not. Convert the error bars to its unit.")
        variable = variable._replace(unit=measured.unit)
    array = variable.encode(flat(values, variable, role != "weights"))
    if not np.ndim(values):
        return check_positive(array, role).repeat(n)
    check_positive(np.nan_to_num(array, nan=1), role)
    return array


def check_positive(values: Array, role: str) -> Array:
    for i in np.flatnonzero(~(values >= 0 if role == "sigma_x" else values > 0)):
        remedy = "Leave a point out with data=table[mask]."
        if role == "sigma":
            remedy = 'Zero would give a point infinite weight. For counts, use criterion="poisson", with no sigma.'
        raise FitError(f"{role} must be positive, but {role} = {values.flat[i]:g} (point {i + 1}). {remedy}")
    return values


def check_indexes(columns: Iterable) -> None:
    indexes = [values.index for values in columns if hasattr(values, "iloc")]
    if not all(indexes[0].equals(index) for index in indexes):
        raise FitError("The pandas columns have different indexes, so rows may not match. Take them from one table.")


def gaps(values: Array, name: str) -> Array | None:
    """Mark the missing values, if there are any. Refuse values that cannot be squared."""
    if values.dtype.kind == "f":
        if LARGEST**-2 < np.vdot(values, values) < LARGEST**2:  # the usual case, in one quick pass
            return None
        if 0 < largest(values) < 1 / LARGEST:
            raise FitError(f"{name} is too small to compute with: at most {largest(values):g}. Use a smaller unit.")
        for i in np.flatnonzero(abs(values) >= LARGEST):
            problem = "is infinite. Remove that point" if np.isinf(values[i]) else "is too large. Use a larger unit"
            raise FitError(f"{name} = {values[i]:g} (point {i + 1}) {problem}.")
    missing = values == "" if values.dtype.kind == "U" else np.isnan(values)
    return missing if missing.any() else None


def _complete_points(variables: tuple, arrays: list, n: int) -> tuple:
    """If some of the n points have a missing value: the numbers of the others, and a note that names those left out."""
    missing: Any = False  # or a mask, once a column has gaps
    for variable, array in zip(variables, arrays):
        if len(array) != n:
            raise FitError(
                f"{variables[0].name} has {n} values but {variable.name} has {len(array)}. Their lengths must be equal."
            )
        if not n:
            raise FitError("There are no points to fit: the data are empty.")
        if (mask := gaps(array, variable.name)) is not None:
            missing |= mask
    if missing is False:
        return None, ""
    if missing.all():
        raise FitError("There are no points to fit: every one has a missing value.")
    left_out = np.flatnonzero(missing) + 1
    note = f"Left out for a missing value: {'points' if len(left_out) > 1 else 'point'} {listing(left_out)}."
    warn(note)
    return np.flatnonzero(~missing) + 1, note
