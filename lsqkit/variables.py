"""One column of the user's data: how its numbers, dates, quantities or groups become floats, and come back."""

import re
from collections.abc import Collection, Iterator, MappingView
from datetime import UTC, date, datetime, timedelta, tzinfo
from itertools import compress, count
from typing import Any, NamedTuple

import numpy as np

from . import text
from .common import Array, FitError, Names, quietly

DAY = np.timedelta64(1, "D")
SECOND = np.timedelta64(1, "s")
GAPS = ("None", "nan", "NaT", "<NA>", "--")  # how Python, NumPy and pandas print a missing value
ZONED = r":\d\d(\.\d+)? ?(Z|[-+][\d:]+)$"  # the end of a timestamp that gives its offset from UTC
NOT_A_DATE = "not a date. Write it as '2025-03-01' or '2025-03-01 14:30'."
WANTS_DATES = "must be given as dates, such as '2025-03-01', since this fit was made with dates."
WANTS_NUMBERS = "holds dates, but must be given as numbers here. Subtract a starting date from it."
NOT_A_NUMBER = (
    "not a number. Correct or remove it. "
    "For groups or several predictors, give x as a list of column names, and their table as data=."
)


class Variable(NamedTuple):
    """What a column is called, and what its floats stand for."""

    name: str
    unit: str = ""
    origin: np.datetime64 | None = None  # dates count days from this moment, which is in UTC if they have a zone
    zone: tzinfo | None = None
    levels: Names = ()  # groups are numbered in this order

    @property
    def label(self) -> str:
        unit = self.unit if self.origin is None else f"days since {self.show(0)}"
        return f"{self.name} ({unit})" if unit else self.name

    @property
    def any_unit(self) -> str:
        """The unit, even if it is part of the name, as in "Extension (cm)"."""
        return self.unit or "".join(re.findall(r"(?: \(| ?\[| ?（)([^(\[（]+)[)\]）]$", self.name))

    def from_user(self, values: Any) -> Array:
        """New values as floats, keeping their shape."""
        return self.encode(self.array(values))

    def array(self, values: Any, difference: bool = False) -> Array:
        """Anything array-like as groups, as floats with NaN for gaps, or as datetime64.

        Quantities are converted to the unit. A difference ignores where zero is: 1 K is then 1 °C.
        """
        values = listed(values)
        if self.levels:
            return np.vectorize(_word, "U")(np.where(np.ma.getmask(values), "", np.asarray(values, object)))
        if unit_of(values):
            values = self._in_unit(values, difference)
        try:
            array = np.asarray(values)
        except (ValueError, TypeError):
            raise FitError(
                f"{self.name} holds lists of different lengths, or separate quantities. Give one number for each "
                "point, with any unit on the whole array."
            ) from None
        if array.dtype.kind in "OUST" or (self.zone and not zone_of(values)):
            items = list(map(self._item, array.flat, count(1)))
            kinds = set(map(type, items))
            if {float, np.datetime64} <= kinds:
                raise FitError(f"{self.name} mixes dates and numbers. Give one or the other.")
            array = np.array(items, "M8" if np.datetime64 in kinds else float).reshape(array.shape)
        kind = array.dtype.kind
        if kind in "biuf":
            array = array.astype(float, copy=False)
        elif kind == "M":
            for tick in ("ms", "us"):  # the coarsest that loses nothing, since finer ticks cover fewer centuries
                coarse = array.astype(f"M8[{tick}]")
                if not (array > coarse).any():
                    array = coarse
                    break
        elif array.dtype in ("m8[Y]", "m8[M]"):
            raise FitError(f"{self.name} counts months or years, which vary in length. Give numbers: .astype(int).")
        elif kind == "m":
            array = array / SECOND
        else:
            raise FitError(f"{self.name} holds {array.dtype} values. Give real numbers.")
        if hasattr(values, "filled"):  # a masked array
            return np.where(np.ma.getmask(values), np.array(None, array.dtype), array)
        return array

    def _in_unit(self, values: Any, difference: bool) -> Any:
        try:
            converted = values.to(self.unit)
            if difference:
                converted = converted - (values - values).to(self.unit)
        except (TypeError, ValueError, AttributeError):
            wanted = self.unit or "plain numbers"
            raise FitError(f"{self.name} is in {unit_of(values)}, which cannot be turned into {wanted}.") from None
        return getattr(converted, "magnitude", converted)  # Astropy's is an array already

    def _item(self, item: Any, number: int) -> Any:
        """One element of a mixed list: a float, a datetime64, or None for a gap. Text is a date if the data were."""
        if str(item) in GAPS:
            return None
        dated = self.origin is not None
        try:
            if isinstance(item, date | np.datetime64) or (dated and isinstance(item, str)):
                return self._moment(item)
            return item.total_seconds() if isinstance(item, timedelta) else float(item)
        except (TypeError, ValueError, OverflowError):
            what = f"the text {str(item)!r:.60}" if isinstance(item, str) else f"a value of type {type(item).__name__}"
            problem = NOT_A_DATE if dated else NOT_A_NUMBER
            raise FitError(f"{self.name} holds {what} (point {number}), {problem}") from None

    def _moment(self, item: Any) -> np.datetime64:
        """A date or time, in UTC if a zone is known. One with no zone of its own is in that of the data."""
        if isinstance(item, str) and re.search(ZONED, item):
            item = datetime.fromisoformat(item)
        zoned = getattr(item, "tzinfo", None)
        if zoned:
            item = item.astimezone(UTC).replace(tzinfo=None)
        moment = np.datetime64(getattr(item, "asm8", item))  # a pandas timestamp keeps its nanoseconds in `asm8`
        if self.zone and not zoned:
            moment -= np.timedelta64(self.zone.utcoffset(moment.astype("M8[us]").item()))
        return moment

    def with_values(self, array: Array) -> "Variable":
        """Keep the levels that a complete column holds, or take the origin from it."""
        if self.levels:
            return self._replace(levels=tuple(compress(self.levels, np.isin(self.levels, array))))
        if array.dtype.kind == "M":
            return self._replace(origin=array.min())
        return self

    def encode(self, array: Array) -> Array:
        """Number the groups, or count the days."""
        if self.levels:
            found, places = np.unique(array, return_inverse=True)
            for level in set(found.tolist()).difference(self.levels):
                problem = f"has no level {level!r} in the data" if level else "has a missing value"
                raise FitError(f"{self.name} {problem}. Its levels are {text.listing(map(repr, self.levels), 20)}.")
            return np.fromiter(map(self.levels.index, found), float)[places]
        if (array.dtype.kind == "M") == (self.origin is None):
            raise FitError(f"{self.name} {WANTS_NUMBERS if self.origin is None else WANTS_DATES}")
        return array if self.origin is None else (array - self.origin) / DAY

    @quietly
    def to_user(self, values: Array) -> Any:
        """Undo `from_user`."""
        if self.levels:
            return np.take(self.levels, values.astype(int))
        if self.origin is None:
            return values
        tick = np.ones((), (self.origin - self.origin).dtype)
        moments = self.origin + np.round(values * (DAY / tick)) * tick  # NaT where a value is not finite
        if self.zone is None:
            return moments
        seconds = np.nan_to_num((moments - np.datetime64("1970-01-01")) / SECOND)
        offsets = [datetime.fromtimestamp(second, self.zone).utcoffset() for second in seconds.flat]
        return moments + np.array(offsets, "m8[s]").reshape(seconds.shape)

    def show(self, value: float) -> str:
        if self.origin is not None:
            return np.datetime_as_string(self.to_user(np.array(value)), "auto")
        return self.levels[int(value)] if self.levels else f"{value:.15g}"

    def show_span(self, values: Array) -> str:
        return f"{self.show(values.min())} to {self.show(values.max())}"


def listed(values: Any) -> Any:
    """An iterator or a dict's keys or values as a list, since NumPy would take the whole for a single value."""
    return [*values] if isinstance(values, (Iterator, MappingView)) else values  # type: ignore[misc]


def unit_of(values: Any) -> str:
    """The unit of a pint or Astropy quantity, and otherwise ""."""
    if hasattr(values, "magnitude") and hasattr(values, "to"):
        return f"{values.units:~P}"
    return str(values.unit) if hasattr(values, "to_value") else ""


def zone_of(values: Any) -> tzinfo | None:
    """The time zone of a column from pandas or polars, or of a list or an array of datetimes."""
    if isinstance(values, Collection) and getattr(values, "ndim", True):
        for item in getattr(values, "flat", values):
            if str(item) not in GAPS:
                return getattr(item, "tzinfo", None)
    return None


def levels_of(values: Any) -> Names:
    """The groups in a pandas categorical, in its own order, or in a column of text, sorted. Numbers have none."""
    dtype: Any = getattr(values, "dtype", None)
    if str(dtype) == "category":
        return tuple(dict.fromkeys(map(_word, dtype.categories)))  # "a" and "a " are one
    if unit_of(values):
        return ()
    array = np.asarray(values, None if dtype else object)
    if array.dtype.kind in "OUT" and {isinstance(item, str) for item in array.flat if str(item) not in GAPS} == {True}:
        return tuple(sorted(set(map(_word, array.flat))))  # `with_values` drops the "" of a gap
    return ()


def _word(item: Any) -> str:
    """A group as text, or "" for a gap. 5.0 is the group 5, since pandas turns whole numbers into floats at will."""
    if isinstance(item, str):  # even "None" may be a level
        return item.strip()
    if str(item) in GAPS:
        return ""
    if isinstance(item, float | np.floating):
        return f"{item:z.0f}" if item.is_integer() else f"{item:.15g}"
    return str(item)
