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
from typing import Any

import numpy as np
from numpy.typing import NDArray

_NAT = np.iinfo(np.int64).min


def real(value: Any, for_integers: bool) -> Any:
    """A rare kind of real number, such as a `longdouble`, as Python's. Otherwise None."""
    value = _unwrapped(value)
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
        result, is_exact = _time(value, dtype)
        if not is_exact:
            raise ValueError(f"is {value}, which {dtype} cannot hold exactly")
        return result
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


def ticks(value: Any, dtype: np.dtype[Any]) -> float:
    """The number that compares with the ticks of `dtype` as `value` does with its times."""
    value = _unwrapped(value)
    if dtype.kind == "M" and isinstance(value, int):
        raise TypeError(f"got {value}, needs a date, such as np.datetime64('2030-01-31')")
    result, is_exact = _time(value, dtype)
    count = int(result.view(np.int64))
    if is_exact:
        return math.nan if count == _NAT else count
    # Between two ticks, any fraction compares as the value does.
    given = _as_time(value, dtype)
    if abs(count) < 2**52 and np.can_cast(dtype, given.dtype) and result < given < result + 1:
        return count + 0.5
    raise ValueError(f"is {value}, which {dtype} cannot hold exactly")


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
        counts = (ticks(item, dtype) for item in items)
        return np.array([count for count in counts if isinstance(count, int)], "i8").view(dtype)
    items = [item if type(item) in (int, float) else _real_item(item) for item in items]
    if not isinstance(dtype, np.dtype):
        return sys.modules["torch"].tensor(items, dtype=dtype, device="cpu")
    if dtype.kind in "biu":
        low, high = (0, 1) if dtype.kind == "b" else (np.iinfo(dtype).min, np.iinfo(dtype).max)
        items = [int(item) for item in items if low <= item <= high and item == int(item)]
    with np.errstate(over="ignore"):
        return np.array(items, dtype)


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
        result[name] = stored(field, dtype[name].base)
    return result


def _as_time(value: Any, dtype: np.dtype[Any]) -> Any:
    """`value` as a NumPy time in its own unit. An integer counts ticks of `dtype`."""
    make: Any = dtype.type
    is_date = dtype.kind == "M"
    if isinstance(value, np.datetime64 | np.timedelta64):
        if np.isnat(value):
            return np.array(_NAT).view(dtype)
        if value.dtype.kind == dtype.kind:
            return value
    elif isinstance(value, float) and math.isnan(value):
        return np.array(_NAT).view(dtype)
    elif isinstance(value, int) or (isinstance(value, float) and value.is_integer()):
        return np.array(int(value), np.int64).view(dtype)
    elif isinstance(value, str | bytes) and not is_date:
        return np.array(value, dtype)
    elif isinstance(value, str | bytes):
        time = make(value)
        # Many digits choose a fine unit, whose range may be too short.
        if np.isnat(time) or time.astype("M8[D]") == make(value, "D"):
            return _as_time(time, dtype)
        raise _overflow(value, time.dtype)
    elif isinstance(value, datetime.date if is_date else datetime.timedelta):
        time = make(value)
        if is_date or time.item() == value:
            return time
        raise _overflow(value, time.dtype)
    raise _wrong_type(value, f"a {'date' if is_date else 'duration'} for {dtype}")


def _time(value: Any, dtype: np.dtype[Any]) -> tuple[NDArray[Any], bool]:
    """`value` in the unit of `dtype`, and whether it reads back as it was given."""
    native = dtype.newbyteorder("=")
    given = np.array(_as_time(value, native))
    if not np.can_cast(given.dtype, native, "same_kind"):
        raise ValueError(f"is {value}, whose unit does not convert to that of {dtype}")
    if np.datetime_data(given.dtype)[0] == "generic":
        return given.view(native).astype(dtype), True
    result = given.astype(dtype)
    return result, result.astype(given.dtype).tobytes() == given.tobytes()
