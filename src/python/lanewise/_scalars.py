"""Scalars for the dtypes that the library cannot convert to.

NumPy's own assignment truncates, wraps and saturates in silence. Here a value is stored as it was
given, or rounded to the nearest float, or refused.
"""

import datetime
import functools
import math
import numbers
import sys
from collections.abc import Iterable
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray

_NAT = np.iinfo(np.int64).min
# The length of each unit of time, in months or else in attoseconds.
_MONTHS = {"Y": 12, "M": 1}
_LENGTHS = (
    _MONTHS
    | {unit: n * 10**18 for unit, n in {"W": 604800, "D": 86400, "h": 3600, "m": 60}.items()}
    | {unit: 1000**n for n, unit in enumerate(["as", "fs", "ps", "ns", "us", "ms", "s"])}
)
# The calendar repeats after 400 years.
_CYCLE_MONTHS, _CYCLE_DAYS = 4800, 146097


def real(value: Any, for_integers: bool, for_float64: bool = True) -> Any:
    """A rare kind of real number, such as a `longdouble`, as Python's. Otherwise None."""
    value = _unwrapped(value)
    if isinstance(value, int) and not _NAT <= value < 2**64:
        return float(value) if for_float64 else _rounded_to_odd(value)
    if not isinstance(value, np.longdouble):
        return value if isinstance(value, int | float) else None
    if abs(value) < 2.0**64 and value != 0 and value == int(value):
        return int(value) if value >= _NAT else float(value)
    rounded = float(value)
    if math.isinf(rounded) and np.isfinite(value):
        raise ValueError(f"is {value!s}, which overflows float64")
    if for_integers and rounded != value and rounded.is_integer() and abs(value) < 2.0**64:
        raise ValueError(f"is {value!s}, whose fraction a float64 cannot hold")
    return rounded


def stored(value: Any, dtype: np.dtype[Any]) -> NDArray[Any]:
    """`value` as an array of `dtype`, which has rank 0 unless the value is a list."""
    value = _unwrapped(value)
    if isinstance(value, list | range) or (isinstance(value, tuple) and dtype.names is None):
        return np.array([stored(item, dtype) for item in value], dtype)
    if dtype.names is not None:
        return _struct(value, dtype)
    if dtype.kind in "mM":
        count = None if value is None else _exact_ticks(value, dtype)
        if count is not None and not _is_tick(count):
            raise _inexact(value, dtype)
        native = dtype.newbyteorder("=")
        return np.array(_NAT if count is None else int(count), "i8").view(native).astype(dtype)
    if issubclass(dtype.type, np.flexible):
        return _text(value, dtype)
    if isinstance(value, str) and dtype.kind in "fc":
        value = np.longdouble(value) if dtype.kind == "f" else complex(value)
    _require_number(value, dtype)
    if dtype.itemsize == 1 and not issubclass(dtype.type, np.integer | np.bool_):
        return np.array(_nearest_byte(value, dtype), np.uint8).view(dtype)
    return _number(value, dtype)


def stored_for_torch(value: Any, dtype: Any) -> NDArray[Any]:
    """The same for a dtype that only PyTorch has, as the bits in an unsigned integer."""
    value = _unwrapped(value)
    _require_number(value, dtype)
    if str(dtype).startswith("torch.float8"):
        return np.array(_nearest_byte(value, dtype), np.uint8)
    if value != 0 or math.copysign(1, value.real) < 0:
        raise ValueError(f"is {value}, but for {dtype} needs to be 0 or a one-element tensor")
    return np.zeros((), f"u{dtype.itemsize}")


def ticks(value: Any, dtype: np.dtype[Any], is_bound: bool) -> float:
    """The number that compares with the ticks of `dtype` as `value` does with its times.

    A bound of a minimum or a maximum may become the result, so it cannot lie between two ticks.
    """
    count = _ticks_to_compare(value, dtype)
    if count is None:
        return math.nan
    if _is_tick(count):
        return int(count)
    if abs(count) > ~_NAT:
        return math.inf if count > 0 else -math.inf
    if is_bound or abs(count) >= 2**52:
        raise ValueError(f"{_inexact(value, dtype)}; round it to that unit")
    return math.floor(count) + 0.5  # Between two ticks, any fraction compares as the value does.


def members(values: Any, dtype: Any) -> Any:
    """An array of `dtype` whose items equal the same elements as `values` do in a comparison."""
    if isinstance(values, np.ndarray) and values.dtype.kind in "mM":
        items = list(values.ravel())
    elif hasattr(values, "reshape"):
        items = values.reshape(-1).tolist()
    elif isinstance(values, Iterable):
        items = list(values)
    else:
        raise _wrong_type(values, "an array, a list or a set")
    if isinstance(dtype, np.dtype) and dtype.kind in "mM":
        counts = (_ticks_to_compare(item, dtype) for item in items)
        held = [int(count) for count in counts if count is not None and _is_tick(count)]
        return np.array(held, "i8").view(dtype)
    items = [item if type(item) in (int, float) else _real_item(item) for item in items]
    if not isinstance(dtype, np.dtype):
        return sys.modules["torch"].tensor(items, dtype=dtype, device="cpu")
    if dtype.kind in "biu":
        low, high = (0, 1) if dtype.kind == "b" else (np.iinfo(dtype).min, np.iinfo(dtype).max)
        items = [int(item) for item in items if low <= item <= high and item == int(item)]
    with np.errstate(over="ignore"):
        return np.array(items, dtype)


def _rounded_to_odd(value: int) -> float:
    """A float that rounds to a narrower one as `value` would, and is no integer of 64 bits."""
    magnitude = min(abs(value), 2**1023)
    step = 1 << magnitude.bit_length() - 53
    steps, rest = divmod(magnitude, step)
    return float((steps | bool(rest)) * (step if value > 0 else -step))


def _real_item(item: Any) -> Any:
    number = real(item, for_integers=False)
    if number is None:
        raise TypeError(f"holds {type(item).__name__}, needs real numbers")
    return number


def _unwrapped(value: Any) -> Any:
    """The Python or NumPy value within another library's scalar."""
    if isinstance(value, np.ndarray):
        if np.ma.is_masked(value):
            raise ValueError("is masked, so it has no value")
        value = value[()] if value.ndim == 0 else [*value]
    if isinstance(value, bytearray):
        return bytes(value)
    if hasattr(value, "as_py"):  # Arrow
        value = value.as_py()
    if isinstance(value, datetime.date | datetime.timedelta) and hasattr(value, "to_numpy"):
        return value.to_numpy()  # pandas, whose nanoseconds NumPy would drop
    kept = np.longdouble | np.clongdouble | np.datetime64 | np.timedelta64 | np.void
    return value.item() if isinstance(value, np.generic) and not isinstance(value, kept) else value


def _wrong_type(value: Any, needed: str) -> TypeError:
    return TypeError(f"got {type(value).__name__}, needs {needed}")


def _require_number(value: Any, dtype: Any) -> None:
    if not isinstance(value, numbers.Number) or isinstance(value, np.timedelta64):
        raise _wrong_type(value, f"a number for {dtype}")
    is_complex = dtype.kind == "c" if isinstance(dtype, np.dtype) else dtype.is_complex
    if isinstance(value, complex | np.complexfloating) and not is_complex:
        raise _wrong_type(value, f"a real number for {dtype}")


def _overflow(value: Any, dtype: Any) -> ValueError:
    return ValueError(f"is {value!s}, which overflows {dtype}; it needs to be nearer to 0")


def _inexact(value: Any, dtype: Any) -> ValueError:
    return ValueError(f"is {value}, which {dtype} cannot hold exactly")


def _number(value: Any, dtype: np.dtype[Any]) -> NDArray[Any]:
    native = dtype.newbyteorder("=")
    if dtype.kind in "biu":
        limits = (0, 1) if dtype.kind == "b" else (np.iinfo(native).min, np.iinfo(native).max)
        if not (limits[0] <= value <= limits[1] and value == int(value)):
            needed = f"an integer from {limits[0]} to {limits[1]}"
            raise ValueError(f"is {value}, but for {dtype} needs to be {needed}")
        return np.array(int(value), dtype)
    with np.errstate(all="ignore"):
        result = np.array(value, native)
    for given, kept in (value.real, result.real), (value.imag, result.imag):
        if not np.isfinite(kept) and given == given and abs(given) != math.inf:
            raise _overflow(value, dtype)
    return result.astype(dtype)


@functools.cache
def _values_of(dtype: Any) -> list[Any]:
    """What each byte means in a dtype of one byte, such as a float8."""
    if isinstance(dtype, np.dtype):
        return [item.item() for item in np.arange(256, dtype=np.uint8).view(dtype)]
    torch = sys.modules["torch"]
    return list(torch.arange(256, dtype=torch.uint8, device="cpu").view(dtype).float().tolist())


@functools.cache
def _finite_values_of(dtype: Any) -> NDArray[np.float64]:
    return np.unique([value for value in _values_of(dtype) if math.isfinite(value)]).astype(float)


def _nearest_byte(value: Any, dtype: Any) -> int:
    """Looks among all the values, since casts to these dtypes saturate or round twice."""
    values, finite = _values_of(dtype), _finite_values_of(dtype)
    nearest = [float(value)]
    if math.isfinite(value) and isinstance(values[0], float):
        if not 1.5 * finite[0] - finite[1] / 2 < value < 1.5 * finite[-1] - finite[-2] / 2:
            raise _overflow(value, dtype)
        distances = abs(finite - float(value))
        nearest = finite[distances == distances.min()].tolist()
    if math.isnan(value):
        found = [byte for byte, held in enumerate(values) if math.isnan(held)][-1:]
    else:
        found = [values.index(held) for held in nearest if held in values]
    if not found:
        raise ValueError(f"is {value}, which {dtype} cannot hold")
    byte = min(found, key=lambda byte: byte % 2)  # ties go to even
    if values[byte] == 0 and math.copysign(1, value) < 0:
        zeros = (byte for byte, held in enumerate(values) if str(held) == "-0.0")
        return next(zeros, byte)
    return byte


def _text(value: Any, dtype: np.dtype[Any]) -> NDArray[Any]:
    if isinstance(value, np.void) and value.dtype.names is None:
        value = value.item()
    if isinstance(value, int | float) and dtype.kind != "V" and math.isfinite(value):
        value = str(value)
    if not isinstance(value, str | bytes) or (dtype.kind == "V" and isinstance(value, str)):
        raise _wrong_type(value, f"{'a string' if dtype.kind == 'U' else 'bytes'} for {dtype}")
    width = dtype.itemsize // 4 if dtype.kind == "U" else dtype.itemsize
    if len(value) > width:
        raise ValueError(
            f"is {value!r}, of width {len(value)}, but {dtype} has width {width}; "
            f'widen the array with astype("{dtype.kind}{len(value)}")'
        )
    return np.array(value, dtype)


def _struct(value: Any, dtype: np.dtype[Any]) -> NDArray[Any]:
    names = dtype.names or ()
    if isinstance(value, np.void) and value.dtype.names is not None:
        value = tuple(value[name] for name in value.dtype.names)
    fields = value if isinstance(value, tuple) else (value,) * len(names)
    if len(fields) != len(names):
        raise ValueError(f"has {len(fields)} fields, needs {len(names)} for {dtype}")
    result = np.zeros((), dtype)
    for name, field in zip(names, fields, strict=True):
        base = dtype[name].base
        result[name] = stored(math.nan if field is None and base.kind in "fc" else field, base)
    return result


def _is_tick(count: Fraction) -> bool:
    return count.denominator == 1 and abs(count) <= ~_NAT


def _ticks_to_compare(value: Any, dtype: np.dtype[Any]) -> Fraction | None:
    value = _unwrapped(value)
    if dtype.kind == "M" and isinstance(value, int | float) and value == value:
        raise TypeError(f"got {value}, needs a date, such as np.datetime64('2030-01-31')")
    return _exact_ticks(value, dtype)


def _exact_ticks(value: Any, dtype: np.dtype[Any]) -> Fraction | None:
    """`value` in ticks of `dtype`, or None for NaT. NumPy's own casts wrap around."""
    given = _count_and_unit(value, dtype)
    if given is None:
        return None
    count, unit = Fraction(given[0]), given[1]
    if unit == "generic":
        return count
    wanted, step = np.datetime_data(dtype)
    needs_calendar = (unit in _MONTHS) != (wanted in _MONTHS)
    if wanted == "generic" or (needs_calendar and dtype.kind == "m"):
        raise ValueError(f"is {value}, whose unit does not convert to that of {dtype}")
    length = count * _LENGTHS[unit]
    if needs_calendar and unit in _MONTHS:
        length = Fraction(_first_day(int(length)) * _LENGTHS["D"])
    elif needs_calendar:
        length = _months(length / _LENGTHS["D"])
    return length / (_LENGTHS[wanted] * step)


def _first_day(month: int) -> int:
    cycles, month = divmod(month, _CYCLE_MONTHS)
    return cycles * _CYCLE_DAYS + int(np.datetime64(month, "M").astype("M8[D]").astype("i8"))


def _months(days: Fraction) -> Fraction:
    """Both count from 1970. Any time after the start of a month is half way through it."""
    cycles, day = divmod(math.floor(days), _CYCLE_DAYS)
    month = cycles * _CYCLE_MONTHS + int(np.datetime64(day, "D").astype("M8[M]").astype("i8"))
    return month + Fraction(days != _first_day(month), 2)


def _count_and_unit(value: Any, dtype: np.dtype[Any]) -> tuple[int, str] | None:
    """`value` in its own unit, or None for NaT. An integer has the generic unit."""
    make: Any = dtype.type
    is_date = dtype.kind == "M"
    if isinstance(value, np.datetime64 | np.timedelta64):
        if np.isnat(value):
            return None
        if value.dtype.kind == dtype.kind:
            unit, step = np.datetime_data(value.dtype)
            return int(value.astype("i8")) * step, unit
    elif isinstance(value, int | float) and (value != value or value == _NAT):
        return None
    elif isinstance(value, int) or (isinstance(value, float) and value.is_integer()):
        return int(value), "generic"
    elif isinstance(value, str | bytes) and value.lower() in ("nat", b"nat", "", b""):
        # NumPy 2.5 would warn that these have no unit.
        return None
    elif isinstance(value, str | bytes) and not is_date:
        return _count_and_unit(np.array(value, dtype)[()], dtype)
    elif isinstance(value, str | bytes):
        time = make(value)
        # Many digits choose a fine unit, whose range may be too short.
        if np.isnat(time) or time.astype("M8[D]") == make(value, "D"):
            return _count_and_unit(time, dtype)
        raise _overflow(value, time.dtype)
    elif isinstance(value, datetime.date) and is_date:
        return _count_and_unit(make(value), dtype)
    elif isinstance(value, datetime.timedelta) and not is_date:
        return value // datetime.timedelta(microseconds=1), "us"
    raise _wrong_type(value, f"a {'date' if is_date else 'duration'} for {dtype}")
