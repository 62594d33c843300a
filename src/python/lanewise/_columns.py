"""Scalars against Arrow columns. Apart from floats, a column stores integers that count some unit.

A scalar becomes an exact ratio of that unit, and each comparison a range of the stored integers.
"""

import datetime
import math
import re
from collections.abc import Iterable
from decimal import Decimal
from fractions import Fraction
from typing import Any

import numpy as np

from lanewise._arrays import _columns, _has_missing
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
_NEEDS = {
    "number": "a real number",
    "decimal": "a real number",
    "date": "a date",
    "timestamp": "a date",
    "time": "a time with no zone",
    "duration": "a duration",
}
_ISO_DATE = re.compile(
    r"(?P<day>\d{4}-\d\d-\d\d)"
    r"([T ](?P<minute>\d\d:\d\d)(:(?P<second>\d\d)(\.(?P<fraction>\d{1,18}))?)?"
    r"(?P<zone>Z|(?P<sign>[+-])(?P<hours>\d\d)(:?(?P<minutes>\d\d))?)?)?"
)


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
    if _columns(values):  # Iterating over a pandas frame would give its labels.
        raise TypeError(f"got {type(values).__name__}, needs one of its columns")
    if isinstance(values, str | bytes) or not hasattr(values, "__iter__"):
        raise TypeError(f"got {type(values).__name__}, needs an array, a list or a set")
    if isinstance(values, np.ma.MaskedArray):
        values = values.compressed()
    if kind == "number" and hasattr(values, "__array__") and not _has_missing(values):
        array = np.asarray(values)
        if array.dtype == f"{letter}{size}":
            return array.tobytes()
        if array.dtype.kind in "iu" and letter != "f":
            stored = array.astype(f"{letter}{size}")
            return bytes(stored[(stored == array) & ((stored < 0) == (array < 0))])
    if isinstance(values, np.ndarray):
        values = values.ravel()
    items = [item for item in values if not _is_null(item)]
    if letter == "f":
        with np.errstate(over="ignore"):
            return np.array([real(item) for item in items], f"f{size}").tobytes()
    return _held(column, (_in_units(column, item) for item in items))


def members_of_column(column: _Type, other: _Type, stored: bytes) -> bytes:
    """`members` for the values of another column, given as it stores them."""
    kind, letter, size, scale, tick, has_zone = other
    if _NEEDS[kind] != _NEEDS[column[0]]:
        raise TypeError(f"holds {kind}s, but each needs to be {_NEEDS[column[0]]}")
    _check_zone(column, has_zone)
    if other == column:
        return stored
    if kind == "number":
        return members(column, np.frombuffer(stored, f"{letter}{size}"))
    counts = (
        int.from_bytes(stored[k : k + size], "little", signed=True)
        for k in range(0, len(stored), size)
    )
    if kind == "decimal":
        unit = Fraction(10) ** -scale
        return members(column, (count * unit for count in counts))
    return _held(column, ((count * tick, column[4]) for count in counts))


def _held(column: _Type, ratios: Iterable[_Ratio]) -> bytes:
    """Those that are integers which the column can store, as it would."""
    least, greatest = _limits(column)
    quotients = (divmod(ratio[0], ratio[1]) for ratio in ratios if ratio is not None)
    return _stored(column, (k for k, rest in quotients if rest == 0 and least <= k <= greatest))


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
    kind, _, _, scale, tick, _ = column
    if kind == "decimal":
        return _scaled(_number(_as_printed(value)), scale)
    if kind == "number":
        return _scaled(_number(value), scale)
    if kind == "duration" and not hasattr(value, "as_py") and isinstance(_plain(value), int):
        return int(value), 1
    attoseconds = _attoseconds(column, value)
    return None if attoseconds is None else (attoseconds, tick * 10**9)


def _as_printed(value: Any) -> Any:
    """A float as the decimal that it prints, since no float is exactly the 0.05 that was meant."""
    if hasattr(value, "as_py") and isinstance(number := value.as_py(), float):
        value = np.dtype(f"f{value.type.bit_width // 8}").type(number)
    elif getattr(value, "ndim", None) == 0:
        value = np.asanyarray(value)[()]
    return Decimal(str(value)) if isinstance(value, float | np.floating) else value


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


def _check_zone(column: _Type, is_aware: bool) -> None:
    if is_aware != column[5]:
        has, needs = ("a", "none") if is_aware else ("no", "one")
        raise TypeError(f"has {has} time zone, needs {needs}, like the column")


def _attoseconds(column: _Type, given: Any) -> int | None:
    """Since 1970 in UTC, since midnight, or of a duration. None for NaT."""
    kind = column[0]
    is_date = kind in ("date", "timestamp")
    if type(given).__name__ == "NaTType":
        return None
    # An Arrow scalar is read by its count, since `as_py` would lose nanoseconds and far years.
    if hasattr(given, "as_py") and given.is_valid and hasattr(given.type, "unit"):
        own_kind = str(given.type).partition("[")[0].rstrip("2346")  # as in "time64[ns]"
        if _NEEDS.get(own_kind) == _NEEDS[kind]:
            _check_zone(column, getattr(given.type, "tz", None) is not None)
            return int(given.value) * _LENGTHS[given.type.unit]
    value = _plain(given)
    # NumPy's times count as UTC. A pandas Timestamp becomes one, but has its own zone checked.
    zoned = given if isinstance(given, datetime.date) else value
    if is_date and isinstance(zoned, datetime.date):
        _check_zone(column, getattr(zoned, "tzinfo", None) is not None)
    if is_date and isinstance(value, str):
        return _of_text(column, value)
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
    raise TypeError(f"got {type(value).__name__}, needs {_NEEDS[kind]}")


def _of_text(column: _Type, text: str) -> int:
    """NumPy's parser reads "20200131" as a year, and wraps around for far dates in nanoseconds."""
    match = _ISO_DATE.fullmatch(text)
    if match is None:
        raise ValueError(f'is {text!r}, needs a form like "2030-01-31" or "2030-01-31T12:00:00.5Z"')
    _check_zone(column, match["zone"] is not None)
    parts = match.groupdict("00")
    local = f"{parts['day']}T{match['minute'] or '00:00'}:{parts['second']}"
    offset = datetime.timedelta(hours=int(parts["hours"]), minutes=int(parts["minutes"]))
    span = datetime.datetime.fromisoformat(local) - _EPOCH
    span += offset if parts["sign"] == "-" else -offset
    return _of_timedelta(span) + int(parts["fraction"].ljust(18, "0"))


def _of_numpy(time: Any) -> int | None:
    if np.isnat(time):
        return None
    if time.dtype.kind == "M" and np.datetime_data(time.dtype)[0] in _MONTHS:
        time = time.astype("M8[D]")
    unit, count = np.datetime_data(time.dtype)
    if unit in _MONTHS or unit not in _LENGTHS:
        raise ValueError(f"is {time}, whose unit has no fixed length")
    return int(time.view(np.int64)) * count * _LENGTHS[unit]
