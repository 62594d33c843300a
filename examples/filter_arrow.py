"""Filter a nullable Arrow batch of fixed-width columns by two comparisons.

Arrow's buffers are read where they lie, at a slice's offset too, and the results become Arrow's
buffers as they are.
"""

from typing import Any, Literal

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

import lanewise as lw


def bitmap(column: pa.Array, index: int) -> lw.Bits:
    """Buffer 0 is a column's validity, and buffer 1 a boolean column's values."""
    return lw.Bits(column.buffers()[index], len(column), column.offset)


def values(column: pa.Array, dtype: np.dtype[Any]) -> NDArray[Any]:
    return np.frombuffer(column.buffers()[1], dtype, len(column), column.offset * dtype.itemsize)


def satisfies(column: pa.Array, op: Literal["<", ">="], bound: float) -> lw.Bits:
    """The rows of a numeric column where `value op bound` holds. A null fails."""
    numbers = values(column, np.dtype(column.type.to_pandas_dtype()))
    holds = lw.compare(numbers, op, bound, packed=True)
    return holds & bitmap(column, 0) if column.null_count else holds


def filter_column(column: pa.Array, keep: lw.Bits) -> pa.Array:
    if pa.types.is_boolean(column.type):
        data = lw.compress(bitmap(column, 1), keep).buffer
    else:
        # Moving values takes only their width, so decimals and timestamps go the same way.
        data = lw.compress(values(column, np.dtype(f"V{column.type.byte_width}")), keep)
    valid = pa.py_buffer(lw.compress(bitmap(column, 0), keep).buffer) if column.null_count else None
    return pa.Array.from_buffers(column.type, lw.count(keep), [valid, pa.py_buffer(data)])


def cheap_bulk_orders(orders: pa.RecordBatch) -> pa.RecordBatch:
    """SELECT * FROM orders WHERE price < 25.0 AND quantity >= 10"""
    keep = satisfies(orders["price"], "<", 25.0) & satisfies(orders["quantity"], ">=", 10)
    columns = [filter_column(column, keep) for column in orders.columns]
    return pa.RecordBatch.from_arrays(columns, schema=orders.schema)


def make_orders(rows: int) -> pa.RecordBatch:
    rng = np.random.default_rng(0)

    def nullable(data: NDArray[Any]) -> pa.Array:
        return pa.array(data, mask=rng.random(rows) < 0.1)

    return pa.record_batch(
        {
            "id": pa.array(np.arange(rows)),
            "price": nullable(rng.uniform(0, 100, rows).astype(np.float32)),
            "quantity": nullable(rng.integers(1, 20, rows, np.int16)),
            "placed": nullable(rng.integers(0, 10**9, rows).astype("datetime64[s]")),
            "tax": nullable(rng.integers(0, 500, rows, np.int32)).cast(pa.decimal128(12, 2)),
            "gift": nullable(rng.random(rows) < 0.5),
        }
    )


if __name__ == "__main__":
    orders = make_orders(1_000_000).slice(13)
    kept = cheap_bulk_orders(orders)
    print(f"kept {kept.num_rows} of {orders.num_rows} rows, starting with")
    print(*kept.slice(0, 3).to_pylist(), sep="\n")
