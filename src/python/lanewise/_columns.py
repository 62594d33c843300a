"""Scalars against Arrow columns. Apart from floats, a column stores integers that count some unit.

A scalar becomes an exact ratio of that unit, and each comparison a range of the stored integers.
"""

import datetime
import math
from collections.abc import Iterable
from decimal import Decimal
from fractions import Fraction
from typing import Any

import numpy as np

from lanewise._arrays import _has_missing
from lanewise._scalars import _LENGTHS, _MONTHS, _unwrapped

# The kind of value, NumPy's letter and the bytes of what is stored, the scale of a decimal, the
# nanoseconds of a tick, and whether there is a time zone.
_Type = tuple[str, str, int, int, int, bool]
# A numerator and a positive denominator, or None for NaN and NaT.
_Ratio = tuple[int, int] | None

# Past the ends of every column.
_FAR = 2**256
_DAY = 86_400 * 10**9
_EPOCH = datetime.datetime(1970, 1, 1)


def real(value: Any) -> float:
    """For a column of floats, to whose type the library rounds it."""
    number = _number(value)
    if isinstance(number, int) and -(2**63) <= number < 2**64:
        return number
    try:
        return float(number)
    except OverflowError:
        return math.inf if number > 0 else -math.inf


def satisfying(column: _Type, op: str, value: Any) -> tuple[int, int]:
    """The least and the greatest stored x for which `x op value` holds, or for "!=" does not."""
    ratio = _in_units(column, value)
    if ratio is None:
        return _FAR, -_FAR
    floor, rest = divmod(ratio[0], ratio[1])
    ceiling = floor + (rest != 0)
    if op[0] == "<":
        return -_FAR, floor if op == "<=" else ceiling - 1
    if op[0] == ">":
        return ceiling if op == ">=" else floor + 1, _FAR
    return ceiling, floor


def clamped(column: _Type, low: int, high: int) -> tuple[int, int] | bytes:
    """The same range with ends that the column can store. Those of over 64 bits come as bytes."""
    least, greatest = _limits(column)
    low, high = max(low, least), min(high, greatest)
    ends = (low, high) if low <= high else (1, 0)
    return ends if column[2] <= 8 else _stored(column, ends)


def members(column: _Type, values: Any) -> bytes:
    """What the column would store for each of `values` that it can hold. Nulls are left out."""
    kind, letter, size = column[:3]
    if isinstance(values, str | bytes) or not hasattr(values, "__iter__"):
        raise TypeError(f"got {type(values).__name__}, needs an array, a list or a set")
    if kind == "number" and hasattr(values, "__array__") and not _has_missing(values):
        array = np.asarray(values)
        if array.dtype == f"{letter}{size}":
            return array.tobytes()
        if array.dtype.kind in "iu" and letter != "f":
            stored = array.astype(f"{letter}{size}")
            return bytes(stored[(stored == array) & ((stored < 0) == (array < 0))])
    if isinstance(values, np.ndarray):
        values = values.ravel()
    elif getattr(getattr(values, "dtype", None), "time_unit", None) == "ns":
        values = values.drop_nulls().to_numpy()  # Polars, whose items would lose the nanoseconds
    items = [item for item in values if not _is_null(item)]
    if letter == "f":
        with np.errstate(over="ignore"):
            return np.array([real(item) for item in items], f"f{size}").tobytes()
    least, greatest = _limits(column)
    ranges = (satisfying(column, "==", item) for item in items)
    return _stored(column, (low for low, high in ranges if least <= low == high <= greatest))


def _is_null(item: Any) -> bool:
    return item is None or type(item).__name__ == "NAType" or not getattr(item, "is_valid", True)


def _limits(column: _Type) -> tuple[int, int]:
    count = 1 << 8 * column[2]
    return (0, count - 1) if column[1] == "u" else (-count // 2, count // 2 - 1)


def _stored(column: _Type, integers: Iterable[int]) -> bytes:
    return b"".join(k.to_bytes(column[2], "little", signed=column[1] == "i") for k in integers)


def _plain(value: Any) -> Any:
    """The Python or NumPy value within another library's scalar."""
    if type(value) is datetime.date:
        return value
    if hasattr(value, "as_py") and value.is_valid and getattr(value.type, "unit", "") == "ns":
        kind = str(value.type)  # `as_py` would lose the nanoseconds
        if kind.startswith("timestamp"):
            return np.datetime64(value.value, "ns")
        if kind.startswith("duration"):
            return np.timedelta64(value.value, "ns")
    if getattr(value, "ndim", None) == 0 and not isinstance(value, np.ndarray | np.generic):
        value = np.asarray(value)
    return _unwrapped(value)


def _number(value: Any) -> Any:
    if type(value) in (int, float, Decimal):
        return value
    number = _plain(value)
    if not isinstance(number, int | float | Decimal | Fraction | np.longdouble):
        raise TypeError(f"got {type(number).__name__}, needs a real number")
    return number


def _in_units(column: _Type, value: Any) -> _Ratio:
    kind, _, _, scale, tick, has_zone = column
    if kind == "decimal" and isinstance(value, float | np.floating):
        value = Decimal(str(value))  # No float is exactly 0.05, but that is what was meant.
    if kind in ("number", "decimal"):
        return _scaled(_number(value), scale)
    if kind == "duration" and isinstance(count := _plain(value), int):
        return count, 1
    attoseconds = _attoseconds(kind, has_zone, value)
    return None if attoseconds is None else (attoseconds, tick * 10**9)


def _scaled(number: Any, scale: int) -> _Ratio:
    """`number * 10**scale`"""
    if isinstance(number, Decimal):
        if number.is_nan():
            return None
        # An exponent may be so far out that its power of ten would fill the memory.
        if number and number.is_finite() and abs(number.adjusted() + scale) > 100:
            sign = -1 if number < 0 else 1
            return (sign * _FAR, 1) if number.adjusted() + scale > 0 else (sign, 2)
    if number != number:
        return None
    try:
        numerator, denominator = number.as_integer_ratio()
    except OverflowError:
        return _FAR if number > 0 else -_FAR, 1
    if scale >= 0:
        return numerator * 10**scale, denominator
    return numerator, denominator * 10**-scale


def _of_timedelta(span: datetime.timedelta) -> int:
    return ((span.days * 86_400 + span.seconds) * 10**6 + span.microseconds) * 10**12


def _attoseconds(kind: str, has_zone: bool, given: Any) -> int | None:
    """Since 1970 in UTC, since midnight, or of a duration. None for NaT."""
    is_date = kind in ("date", "timestamp")
    if kind == "time" and str(getattr(given, "type", "")) == "time64[ns]" and given.is_valid:
        return int(given.value) * 10**9
    if type(given).__name__ == "NaTType":
        return None
    value = _plain(given)
    # NumPy's times count as UTC. A pandas Timestamp becomes one, but has its own zone checked.
    zoned = given if isinstance(given, datetime.date) else value
    is_aware = getattr(zoned, "tzinfo", None) is not None
    if is_date and isinstance(zoned, datetime.date | str) and is_aware != has_zone:
        has, needs = ("no", "one") if has_zone else ("a", "none")
        raise TypeError(f"has {has} time zone, needs {needs}, like the column")
    if is_date and isinstance(value, str):
        value = np.datetime64(value)
    if kind != "time" and isinstance(value, np.datetime64 if is_date else np.timedelta64):
        return _of_numpy(value)
    if is_date and isinstance(value, datetime.datetime):
        offset = value.utcoffset() or datetime.timedelta()
        return _of_timedelta(value.replace(tzinfo=None) - _EPOCH - offset)
    if is_date and isinstance(value, datetime.date):
        return (value.toordinal() - _EPOCH.toordinal()) * _DAY * 10**9
    if kind == "duration" and isinstance(value, datetime.timedelta):
        return _of_timedelta(value)
    if kind == "time" and isinstance(value, datetime.time) and value.tzinfo is None:
        return _of_timedelta(datetime.datetime.combine(_EPOCH, value) - _EPOCH)
    needed = "a date" if is_date else "a duration" if kind == "duration" else "a time with no zone"
    raise TypeError(f"got {type(value).__name__}, needs {needed}")


def _of_numpy(time: Any) -> int | None:
    if np.isnat(time):
        return None
    if time.dtype.kind == "M" and np.datetime_data(time.dtype)[0] in _MONTHS:
        time = time.astype("M8[D]")
    unit, count = np.datetime_data(time.dtype)
    if unit in _MONTHS or unit not in _LENGTHS:
        raise ValueError(f"is {time}, whose unit has no fixed length")
    return int(time.view(np.int64)) * count * _LENGTHS[unit]
