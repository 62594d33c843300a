"""Other libraries' arrays as NumPy's. The extension comes here only for what it does not know."""

from typing import Any

import numpy as np
from numpy.typing import NDArray


def adopt(source: Any, is_mask: bool) -> NDArray[Any] | None:
    """`source` as an array, on the same memory where that can be. None if it is no array."""
    if not _is_array_like(source):
        return None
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


def _has_missing(source: Any) -> bool:
    """Whether there are nulls, which NumPy would turn into NaN, NaT or objects."""
    # Attributes are looked up on the class, since pandas offers an object's labels as attributes.
    kind = type(source)
    if hasattr(kind, "get_columns"):  # a Polars frame
        return any(map(_has_missing, source.get_columns()))
    if hasattr(kind, "column_names"):  # an Arrow table or batch
        return any(map(_has_missing, source.columns))
    if hasattr(kind, "iterrows"):  # a pandas frame
        return any(_has_missing(column) for _, column in source.items())
    if callable(getattr(kind, "null_count", None)):  # a Polars series
        if source.null_count() or not source.dtype.is_nested() or source.is_empty():
            return bool(source.null_count())
        is_struct = hasattr(source.dtype, "fields")
        return _has_missing(source.struct.unnest() if is_struct else source.explode())
    if hasattr(kind, "null_count"):  # an Arrow array, whose nulls may also be in its dictionary
        is_encoded = hasattr(getattr(source, "type", None), "index_type")
        return bool((source.cast(source.type.value_type) if is_encoded else source).null_count)
    # In pandas and xarray only an extension dtype has nulls. With NumPy's dtypes, NaN is a value.
    if hasattr(getattr(source, "dtype", None), "na_value"):
        return bool((source.isna() if hasattr(kind, "isna") else source.isnull()).any())
    return False


def _without_missing(mask: Any) -> Any:
    """The mask with False for its nulls, as SQL's WHERE reads them."""
    kind = type(mask)
    dtype = mask.dtype if hasattr(kind, "dtype") else mask.type if hasattr(kind, "type") else None
    if str(dtype).lower() in ("bool", "boolean", "bool[pyarrow]"):
        return mask.fill_null(False) if hasattr(kind, "fill_null") else mask.fillna(False)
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
