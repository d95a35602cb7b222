"""Named columns with units and notes."""

import re
from collections.abc import Collection, Mapping
from typing import Any

import numpy as np

from lsqkit.common import Array, ReadOnly, Strings, quietly
from lsqkit.text import DIGITS, Rows, html_table, listing, number, text_table

MOST_ROWS_SHOWN = 26  # about a screen
MOST_COLUMNS_SHOWN = 14
MOST_DECIMALS_ALIGNED = 6  # beyond this, padding a column's large numbers hides more than it shows
ROUNDING_NOISE = 1e-13  # neighbours that differ by less than this, relatively, count as equal
Shown = tuple[Rows, Strings]  # the rows of text, header first, and the notes


def find_column(names: Collection, wanted: Any) -> Any:
    """Return the one name that is `wanted`, whatever its letter case, its surrounding spaces or a bracketed unit."""
    if wanted in names:
        return wanted
    plain = {name: str(name).strip().casefold() for name in names}
    key = str(wanted).strip().casefold()
    alike = [name for name in plain if plain[name] == key]
    alike = alike or [name for name in plain if re.sub(r"\s*[(\[（].*[)\]）]$", "", plain[name]) == key]
    if len(alike) != 1:
        raise KeyError(f"There is no column {wanted!r}. The columns are {listing(map(repr, plain), 50)}.")
    return alike[0]


class _Labelled(Array):
    """Owns a column's memory, and knows its name and unit. The column is a plain array with this as its `base`."""

    label: tuple[str, str]


def label_of(values: Any) -> tuple[str, str] | None:
    """The name and unit of a table's column. Anything else has none, even an array computed from a column."""
    owner = getattr(values, "base", None)
    return owner.label if isinstance(owner, _Labelled) else None


class Table(ReadOnly):  # a dict, because pandas takes columns from no other kind of mapping
    """A read-only mapping from column name to array, which prints as a table.

    `units` maps each name to its unit ("" if it has none), and `notes` is text about the whole table.
    `table[table["load"] > 10]` is a table of just those rows.
    """

    def __init__(self, columns: Mapping, units: Mapping[str, str] | None = None, notes: str = ""):
        self.units = ReadOnly({name: (units or {}).get(name, "") for name in columns})
        self.notes = notes
        for name, values in columns.items():
            owner = np.atleast_1d(np.asarray(values)).view(_Labelled).copy()
            owner.label = name, self.units[name]
            owner.flags.writeable = False
            dict.__setitem__(self, name, np.asarray(owner))
        self._height, *others = set(map(len, self.values())) or {0}
        if others:
            lengths = listing(f"{name!r} has {len(values)}" for name, values in self.items())
            raise ValueError(f"The columns of a table must be equally long, but {lengths}.")

    def __getitem__(self, key: Any) -> Any:
        if key is None or np.isscalar(key):
            return super().__getitem__(find_column(self.units, key))
        mask = np.asarray(key)
        if mask.dtype != bool or mask.shape != (self._height,):
            raise ValueError(
                f"To choose rows, give True or False for each of the {self._height}, as in table[table['x'] > 0]. "
                f"This has shape {mask.shape} and holds {mask.dtype}."
            )
        return Table({name: values[mask] for name, values in self.items()}, self.units, self.notes)

    # A dict's own versions of these would bypass the methods here.
    __contains__ = Mapping.__contains__
    get = Mapping.get  # type: ignore[assignment]
    __ne__ = object.__ne__

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Table) or list(self) != list(other) or self.units != other.units:
            return False
        pairs = zip(self.values(), other.values())
        return all(np.array_equal(a, b, equal_nan=a.dtype.kind == b.dtype.kind in "fM") for a, b in pairs)

    def __reduce__(self) -> tuple:
        return type(self), (dict(self), self.units), vars(self)

    def __repr__(self) -> str:
        return text_table(*self._shown())

    def _repr_html_(self) -> str:
        return html_table(*self._shown())

    def _shown(self) -> Shown:
        """A large table shows only its two ends."""
        long = self._height > MOST_ROWS_SHOWN
        columns = []
        for name, unit in self.units.items():
            cells = _cells(self[name][np.r_[:8, -3:0]] if long else self[name])
            if long:
                cells.insert(8, "…")
            columns.append([f"{name} ({unit})" if unit else str(name), *cells])
        notes = self.notes.splitlines()
        wide = len(self) > MOST_COLUMNS_SHOWN
        if wide:
            columns[6:-2] = [["…"] * len(columns[0])]
        if long or wide:
            notes.insert(0, f"{self._height:,} rows{f' and {len(self):,} columns' if wide else ''}")
        return list(map(list, zip(*columns))) or [[]], notes


@quietly
def _cells(values: Array) -> Strings:
    """Show a number as it was typed if it is short. Round one that was computed, but keep it apart from the next."""
    if values.dtype == "M8[us]":
        values = np.datetime_as_string(values, "auto")
    if values.dtype.kind != "f" or values.ndim > 1:
        return list(map(str, values))
    values = values.astype(str).astype(float)  # by way of text, so that a float32 gains no false digits
    steps = abs(np.diff(values))
    steps = steps[np.isfinite(steps) & (steps > ROUNDING_NOISE * abs(values[1:]))]
    step = np.median(steps) if steps.size else np.inf
    cells = []
    for value in values:
        digits = 4
        if float(f"{value:.10g}") == value:
            digits = DIGITS
        elif abs(value) > 1000 * step:
            digits = 3 + int(np.log10(abs(value) / step))
        cells.append(number(value, digits))
    decimals = max((len(cell.partition(".")[2]) for cell in cells), default=0)
    if decimals > MOST_DECIMALS_ALIGNED or "e" in "".join(cells):
        return cells
    return [f"{value:z.{decimals}f}".replace("nan", "–") for value in values]
