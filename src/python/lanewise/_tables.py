"""What pyarrow, Polars and pandas each need around filter and take. It imports none of them."""

import functools
import sys
from importlib.util import find_spec
from typing import Any

import numpy as np
from numpy.typing import NDArray

# As `Family` in tables.cpp.
_OTHER, _PYARROW, _PYARROW_READER, _POLARS, _PANDAS = range(5)
_CLASSES = [
    (_PYARROW, "pyarrow", ("Array", "ChunkedArray", "RecordBatch", "Table")),
    (_PYARROW_READER, "pyarrow", ("RecordBatchReader",)),
    (_POLARS, "polars", ("Series", "DataFrame")),
    (_PANDAS, "pandas", ("Series", "DataFrame")),
]
_WIDE_FRAME = 50


@functools.lru_cache(maxsize=64)
def _family_of(kind: type) -> int:
    for number, library, names in _CLASSES:
        module = sys.modules.get(library)
        if module and issubclass(kind, tuple(getattr(module, name) for name in names)):
            return number
    return _OTHER


def family(data: Any) -> int:
    """Which library's object the result has to be. Refuses what that library exports unsafely."""
    kind: type = type(data)
    number = _family_of(kind)
    if number == _POLARS:
        dtypes = data.dtypes if hasattr(kind, "dtypes") else [data.dtype]
        # They are exported as bare pointers, which would not keep the objects alive.
        if any(dtype.is_object() for dtype in dtypes):
            raise TypeError("has dtype Object, which is no type of Arrow's")
    return number


def is_pandas(data: Any) -> bool:
    kind: type = type(data)
    return _family_of(kind) == _PANDAS


def holds_arrow(source: Any) -> bool:
    """Whether an object that can export Arrow data is better read that way than through NumPy."""
    kind: type = type(source)
    if _family_of(kind) == _OTHER:
        # xarray and Pillow export their arrays too, but without their shape.
        return not hasattr(kind, "ndim") and not hasattr(kind, "__array_interface__")
    if not is_pandas(source):
        return True
    if source.ndim != 1 or isinstance(source.dtype, np.dtype | sys.modules["pandas"].SparseDtype):
        return False
    # Other dtypes may fail to export, or become mere integers, as periods do.
    is_plain = source.dtype.kind in "biufM" or hasattr(source.dtype, "pyarrow_dtype")
    return is_plain and find_spec("pyarrow") is not None


def widened(indices: Any) -> NDArray[np.int32]:
    return np.asarray(memoryview(indices) if isinstance(indices, bytes) else indices).astype("i4")


def to_pyarrow(data: Any, addresses: list[int]) -> Any:
    pa = sys.modules["pyarrow"]
    if isinstance(data, pa.RecordBatch | pa.Table):
        schema = data.schema
        batches = [pa.RecordBatch._import_from_c(address, schema) for address in addresses]
        return pa.Table.from_batches(batches, schema) if isinstance(data, pa.Table) else batches[0]
    arrays = [pa.Array._import_from_c(address, data.type) for address in addresses]
    return arrays[0] if isinstance(data, pa.Array) else pa.chunked_array(arrays, data.type)


def to_class_of(data: Any, result: Any) -> Any:
    """`result`, which exports Arrow data, as the pyarrow reader or Polars object that `data` is."""
    kind: type = type(data)
    if _family_of(kind) == _PYARROW_READER:
        return sys.modules["pyarrow"].RecordBatchReader.from_stream(result)
    return kind(result)


def check_labels(data: Any, mask: Any) -> None:
    """Rows meet the mask by position, so one that pandas would first align by label is refused."""
    if is_pandas(mask) and len(mask) == len(data) and not mask.index.equals(data.index):
        raise ValueError(
            "has another index than data; pass mask.reindex(data.index), or mask.to_numpy()"
        )


def pandas_rows(data: Any, positions: NDArray[Any]) -> Any:
    """`data.iloc[positions]`. pandas itself moves only the index, objects and its own arrays."""
    pd, take = sys.modules["pandas"], sys.modules["lanewise"].take
    # pandas moves columns a block at a time, and warns of a frame with over 100 separate ones.
    if data.ndim == 2 and data.shape[1] > _WIDE_FRAME:
        return data.take(positions)
    index = data.index.take(positions)

    def rows_of(column: Any) -> Any:
        dtype, array = column.dtype, column.array
        if isinstance(dtype, np.dtype) and not dtype.hasobject:
            values = take(column.to_numpy(), positions)
        elif isinstance(array, pd.arrays.ArrowExtensionArray):
            values = dtype.__from_arrow__(take(array.__arrow_array__(), positions))
        else:
            values = array.take(positions)
        return pd.Series(values, dtype=dtype, copy=False)

    if data.ndim == 1:
        result = data._constructor(rows_of(data), copy=False)
    else:
        columns = dict(enumerate(rows_of(column) for _, column in data.items()))
        result = data._constructor(columns, index=pd.RangeIndex(len(index)), copy=False)
        result.columns = data.columns
    result.index = index
    return result.__finalize__(data)
