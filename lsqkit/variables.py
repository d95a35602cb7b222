"""One column of the user's data: how its numbers, dates, quantities or groups become floats, and come back."""

import datetime
import re
from collections.abc import Iterator, KeysView, ValuesView
from typing import Any, NamedTuple
from zoneinfo import ZoneInfo

import numpy as np

from . import text
from .common import Array, FitError

DAY = np.timedelta64(1, "D")
SECOND = np.timedelta64(1, "s")
GAPS = ("None", "nan", "NaT", "<NA>", "--")  # how Python, NumPy and pandas print a missing value
ZONED = re.compile(r":\d\d(\.\d+)? ?(Z|[-+][\d:]+)$")  # the end of a timestamp that gives its offset from UTC


class Variable(NamedTuple):
    """What a column is called, and what its floats stand for."""

    name: str
    unit: str = ""
    origin: np.datetime64 | None = None  # dates count days from this moment, which is in UTC if they have a zone
    zone: datetime.tzinfo | None = None
    levels: tuple[str, ...] = ()  # groups are numbered in this order

    @property
    def label(self) -> str:
        unit = self.unit if self.origin is None else f"days since {self.show(0)}"
        return f"{self.name} ({unit})" if unit else self.name

    @property
    def any_unit(self) -> str:
        """The unit, even if it is part of the name, as in "Extension (cm)"."""
        bracket = re.search(r"(?: \(| ?\[| ?（)([^(\[（]+)[)\]）]$", self.name)
        return self.unit or (bracket[1] if bracket else "")

    def with_values(self, array: Array) -> "Variable":
        """Take the levels or the origin from a complete column."""
        if array.dtype.kind == "U":
            present = dict.fromkeys(np.unique(array).tolist())
            ordered = dict.fromkeys(self.levels) | present  # a categorical's own order comes first
            return self._replace(levels=tuple(level for level in ordered if level in present))
        if array.dtype.kind == "M":
            return self._replace(origin=array.min())
        return self

    def encode(self, array: Array) -> Array:
        if self.levels:
            unknown = array[~np.isin(array, self.levels)].tolist()
            if unknown:
                known = text.listing(map(repr, self.levels), 20)
                problem = f"has no level {unknown[0]!r} in the data" if unknown[0] else "has a missing value"
                raise FitError(f"{self.name} {problem}. Its levels are {known}.")
            order = np.argsort(self.levels)
            return order[np.searchsorted(self.levels, array, sorter=order)].astype(float)
        if (array.dtype.kind == "M") != (self.origin is not None):
            kind = "numbers" if self.origin is None else "dates, such as '2025-03-01'"
            raise FitError(f"This fit was made with {kind}, so {self.name} must be given in that form.")
        return array if self.origin is None else (array - self.origin) / DAY

    def from_user(self, values: Any) -> Array:
        """New values as floats, keeping their shape. A time with no zone is in the zone of the data."""
        if self.levels:
            return self.encode(as_words(values))
        values = in_unit(values, self.unit, self.name)
        return self.encode(as_array(values, self.name, self.origin is not None, self.zone))

    def to_user(self, values: Array) -> Any:
        """Undo `from_user`."""
        if self.levels:
            return np.array(self.levels)[values.astype(int)]
        if self.origin is None:
            return values
        tick = self.origin + 1 - self.origin
        ticks = np.where(np.isfinite(values), np.round(values * (DAY / tick)), np.nan)
        moments = self.origin + ticks.astype(tick.dtype)
        if self.zone is None:
            return moments
        utc = np.where(np.isnat(moments), self.origin, moments).astype("M8[s]").astype(int)
        offsets = [datetime.datetime.fromtimestamp(second, self.zone).utcoffset() for second in utc.ravel().tolist()]
        return moments + np.array(offsets, "m8[s]").reshape(utc.shape)

    def show(self, value: float) -> str:
        shown = self.to_user(np.array(value))
        if self.origin is not None:
            return np.datetime_as_string(shown, "auto")
        return str(shown) if self.levels else f"{value:.15g}"


def unit_of(values: Any) -> str:
    """The unit of a pint or Astropy quantity, and otherwise ""."""
    if hasattr(values, "magnitude") and hasattr(values, "to"):
        return f"{values.units:~P}"
    return str(values.unit) if hasattr(values, "to_value") else ""


def in_unit(values: Any, unit: str, name: str, difference: bool = False) -> Any:
    """A quantity as plain numbers in that unit. A difference ignores where zero is: 1 K is then 1 °C."""
    if not unit_of(values):
        return values
    try:
        converted = values.to(unit) - (values - values).to(unit) if difference else values.to(unit)
    except (TypeError, ValueError, AttributeError):
        wanted = unit or "plain numbers"
        raise FitError(f"{name} is in {unit_of(values)}, which cannot be turned into {wanted}.") from None
    return converted.magnitude if hasattr(converted, "magnitude") else converted.value


def zone_of(values: Any) -> datetime.tzinfo | None:
    """The time zone of a column from pandas or polars, or of the first in a list or an array of datetimes."""
    dtype = getattr(values, "dtype", None)
    if name := getattr(dtype, "time_zone", None):
        return ZoneInfo(name)
    if getattr(dtype, "char", "") == "O":
        values = np.ravel(values)[:1].tolist()
    first = values[0] if isinstance(values, list | tuple) and values else None
    return getattr(dtype, "tz", getattr(first, "tzinfo", None))


def is_categorical(values: Any) -> bool:
    """Is this a pandas categorical?"""
    return str(getattr(values, "dtype", "")) == "category"


def is_groups(values: Any) -> bool:
    """Is this a column of text, or a categorical one?"""
    if is_categorical(values):
        return True
    array = np.asarray(values, None if hasattr(values, "dtype") else object)
    if array.dtype.kind not in "OUT":
        return False
    return {isinstance(item, str) for item in array.flat if str(item) not in GAPS} == {True}


def as_words(values: Any) -> Array:
    """Groups as text, with "" for gaps. 5.0 is the group 5, since pandas turns whole numbers into floats at will."""
    items = np.asarray(values, object)
    words = np.strings.mod("%.15g", items) if np.asarray(values).dtype.kind == "f" else items.astype(str)
    words = np.array(np.strings.strip(words))
    suspects = np.isin(words, GAPS)
    words[suspects] = [item if isinstance(item, str) else "" for item in items[suspects]]  # "None" may be a level
    return words


def as_array(values: Any, name: str, dates: bool = False, zone: datetime.tzinfo | None = None) -> Array:
    """Anything array-like as float64, with NaN for gaps, or as datetime64.

    `dates` lets text stand for dates. A time that gives no zone of its own is taken to be in `zone`.
    """
    if isinstance(values, Iterator | KeysView | ValuesView):
        values = list(values)
    try:
        array = np.asarray(values)
    except (ValueError, TypeError):
        raise FitError(
            f"{name} holds lists of different lengths, or separate quantities. Give one number for each point, with "
            "any unit on the whole array."
        ) from None
    if array.dtype.kind in "OUST" or (zone and not zone_of(values)):
        items = [_item(item, name, i, dates, zone) for i, item in enumerate(array.flat)]
        kinds = {isinstance(item, np.datetime64) for item in items if item is not None}
        if len(kinds) > 1:
            raise FitError(f"{name} mixes dates and numbers. Give one or the other.")
        array = np.array(items, "M8" if True in kinds else float).reshape(array.shape)
    if array.dtype.kind == "M":
        array = _in_coarsest_ticks(array)
    elif array.dtype.kind == "m":
        if np.datetime_data(array.dtype)[0] in ("Y", "M"):
            raise FitError(f"{name} counts months or years, which vary in length. Give plain numbers: .astype(int).")
        array = array / SECOND
    elif array.dtype.kind in "biuf":
        array = array.astype(float, copy=False)
    else:
        raise FitError(f"{name} holds {array.dtype} values. Give real numbers.")
    if hasattr(values, "_mask") and isinstance(values, np.ma.MaskedArray):
        array = array.copy()
        array[np.ma.getmaskarray(values)] = None
    return array


def _in_coarsest_ticks(moments: Array) -> Array:
    """Milliseconds if they lose nothing, since finer ticks cover fewer centuries."""
    for tick in ("ms", "us"):
        coarse = moments.astype(f"M8[{tick}]")
        if not (moments > coarse).any():
            return coarse
    return moments.copy()


def _item(item: Any, name: str, index: int, dates: bool, zone: datetime.tzinfo | None) -> Any:
    """One element of a mixed list: a float, a datetime64, or None for a gap."""
    if str(item) in GAPS:
        return None
    try:
        if isinstance(item, datetime.date | np.datetime64) or (dates and isinstance(item, str)):
            return _moment(item, zone)
        return item.total_seconds() if isinstance(item, datetime.timedelta) else float(item)
    except (TypeError, ValueError, OverflowError):
        what = f"the text {str(item)!r:.60}" if isinstance(item, str) else f"{item!r:.60}"
        problem = (
            "not a number. Correct or remove it. "
            "For groups or several predictors, give x as a list of column names, and their table as data=."
        )
        if dates:
            problem = "not a date. Write it as '2025-03-01' or '2025-03-01 14:30'."
        raise FitError(f"{name} holds {what} (point {index + 1}), {problem}") from None


def _moment(item: Any, zone: datetime.tzinfo | None) -> np.datetime64:
    """A date or time, in UTC if its zone is known."""
    if isinstance(item, str) and ZONED.search(item):
        item = datetime.datetime.fromisoformat(item)
    offset = None
    if getattr(item, "tzinfo", None):
        offset = item.utcoffset()
        item = item.replace(tzinfo=None)
    moment = np.datetime64(getattr(item, "asm8", item))  # a pandas timestamp keeps its nanoseconds in `asm8`
    if offset is None and zone:
        offset = zone.utcoffset(moment.astype("M8[us]").item())
    return moment - np.timedelta64(offset) if offset else moment
