"""Other libraries' arrays as NumPy's. The extension comes here only for what it does not know."""

from typing import Any

import numpy as np
from numpy.typing import NDArray


def adopt(source: Any, is_mask: bool) -> NDArray[Any] | None:
    """`source` as an array, on the same memory where that can be. None if it is no array."""
    if not _is_array_like(source):
        return None
    if hasattr(type(source), "__dask_graph__") and source.__dask_graph__() is not None:
        source = source.compute()  # Its `__array__` would drop the mask of a `numpy.ma` array.
    if not is_mask:
        _require_one_dtype(source)
    if _has_missing(source):
        if not is_mask:
            raise ValueError(
                "has missing entries, which are no values; "
                "replace them with fillna(value) or fill_null(value), or drop them"
            )
        source = _without_missing(source)
    array = _to_numpy(source)
    return _to_bools(array) if is_mask and array.dtype == object else array


def has_masked_entries(array: NDArray[Any]) -> bool:
    if not isinstance(array, np.ma.MaskedArray) or array.mask is np.ma.nomask:
        return False
    # The mask of a struct is a struct of bools.
    return bool(np.ravel(array.mask, "K").view(bool).any())


def _has_numpy_interface(source: Any) -> bool:
    names = "__array__", "__array_interface__", "__array_struct__"
    return any(hasattr(source, name) for name in names)


def _has_buffer(source: Any) -> bool:
    try:
        memoryview(source)
    except TypeError:
        return False
    return True


def _is_array_like(source: Any) -> bool:
    if isinstance(source, type):
        return False
    return _has_numpy_interface(source) or hasattr(source, "__dlpack__") or _has_buffer(source)


def _to_numpy(source: Any) -> NDArray[Any]:
    # DLPack comes last because it has the fewest dtypes.
    if _has_numpy_interface(source):
        array: NDArray[Any] = np.asanyarray(source)
        return array
    if _has_buffer(source):
        return np.asarray(memoryview(source))
    try:
        return np.from_dlpack(source)
    except (BufferError, RuntimeError) as error:
        raise TypeError(f"is a DLPack array that NumPy cannot read: {error}") from error


def _columns(source: Any) -> list[Any]:
    """Those of a frame or a table, which NumPy would stack. Anything else has none."""
    # Attributes are looked up on the class, since pandas offers an object's labels as attributes.
    kind = type(source)
    if hasattr(kind, "get_columns"):  # a Polars frame
        return list(source.get_columns())
    if hasattr(kind, "column_names"):  # an Arrow table or batch
        return list(source.columns)
    if hasattr(kind, "iterrows"):  # a pandas frame
        return [column for _, column in source.items()]
    if hasattr(kind, "null_count") and hasattr(getattr(source, "dtype", None), "fields"):
        return _columns(source.struct.unnest())  # a Polars series of structs
    return []


def _dtype_of(column: Any) -> Any:
    kind = type(column)
    return column.dtype if hasattr(kind, "dtype") else getattr(column, "type", None)


def _require_one_dtype(source: Any) -> None:
    dtypes = [_dtype_of(column) for column in _columns(source)]
    for dtype in dtypes:
        if dtype != dtypes[0]:
            cast = "astype" if hasattr(type(source), "astype") else "cast"
            raise TypeError(
                f"has columns of {dtypes[0]} and of {dtype}, but needs one dtype; "
                f"pass one column at a time, or give them one dtype with its {cast}()"
            )


def _has_missing(source: Any) -> bool:
    """Whether there are nulls, which NumPy would turn into NaN, NaT or objects."""
    kind = type(source)
    if columns := _columns(source):
        return any(map(_has_missing, columns))
    if hasattr(kind, "null_count") and hasattr(kind, "dtype"):  # a Polars series
        if source.null_count() or not source.dtype.is_nested() or source.is_empty():
            return bool(source.null_count())
        return _has_missing(source.explode())
    if hasattr(kind, "null_count") and hasattr(kind, "type"):
        return _has_arrow_nulls(source)
    # In pandas and xarray only an extension dtype has nulls. With NumPy's dtypes, NaN is a value,
    # and `Series.array` merely wraps one of those.
    dtype = getattr(source, "dtype", None)
    if hasattr(dtype, "na_value") and type(dtype).__name__ not in ("NumpyEADtype", "PandasDtype"):
        return bool((source.isna() if hasattr(kind, "isna") else source.isnull()).any())
    return False


def _has_arrow_nulls(array: Any) -> bool:
    """The `null_count` of an encoded array leaves out the nulls among its values."""
    if hasattr(array, "chunks"):
        return any(map(_has_arrow_nulls, array.chunks))
    if hasattr(array, "storage"):
        return _has_arrow_nulls(array.storage)
    if hasattr(array, "run_ends"):
        runs = array.find_physical_offset(), array.find_physical_length()
        return _has_arrow_nulls(array.values.slice(*runs))
    return bool((array.dictionary_decode() if hasattr(array, "indices") else array).null_count)


def _without_missing(mask: Any) -> Any:
    """The mask with False for its nulls, as SQL's WHERE reads them."""
    kind = type(mask)
    if str(_dtype_of(mask)).lower() in ("bool", "boolean", "bool[pyarrow]"):
        return mask.fill_null(False) if hasattr(kind, "fill_null") else mask.fillna(False)
    if str(_dtype_of(mask)) == "Null":  # Polars, which would give NumPy NaN
        return np.zeros(len(mask), bool)
    array = _to_numpy(mask)
    if array.dtype != object:
        raise ValueError(
            "has missing entries and is not boolean; replace them with fillna(0) or fill_null(0)"
        )
    return array


def _to_bools(objects: NDArray[Any]) -> NDArray[Any]:
    """Bools among None, NaN and NA, as pandas' string methods give them. Others stay objects."""
    bools = np.zeros(objects.size, bool)
    for index, item in enumerate(objects.flat):
        if isinstance(item, bool | np.bool_):
            bools[index] = item
        elif not (item is None or type(item).__name__ == "NAType" or _is_nan(item)):
            return objects
    return bools.reshape(objects.shape)


def _is_nan(item: Any) -> bool:
    return isinstance(item, float) and item != item
