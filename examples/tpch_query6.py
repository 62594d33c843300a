"""Run query 6 of TPC-H on an Arrow table.

    SELECT sum(l_extendedprice * l_discount) FROM lineitem
    WHERE l_shipdate >= '1994-01-01' AND l_shipdate < '1995-01-01'
      AND l_discount BETWEEN 0.05 AND 0.07 AND l_quantity < 24

Give it the lineitem.parquet that `tpchgen-cli` makes, or no argument for a million made-up rows.
"""

import sys
from datetime import date
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

import lanewise as lw


def revenue(lineitem: pa.Table) -> Decimal:
    # Each condition reads only the rows that the ones before it have left.
    year = date(1994, 1, 1), date(1995, 1, 1)
    keep = lw.between(lineitem["l_shipdate"], *year, closed="left", packed=True)
    discounts = Decimal("0.05"), Decimal("0.07")
    lw.between(lineitem["l_discount"], *discounts, within=keep, out=keep)
    lw.compare(lineitem["l_quantity"], "<", 24, within=keep, out=keep)

    kept = lw.filter(lineitem.select(["l_extendedprice", "l_discount"]), keep)
    return Decimal(pc.sum(pc.multiply(*kept.columns), min_count=0).as_py())


def make_lineitem(rows: int) -> pa.Table:
    """The four columns of the query. Unlike in TPC-H, one value in a hundred is null."""
    rng = np.random.default_rng(0)

    def integers(low: int, high: int, dtype: str = "i8") -> pa.Array:
        return pa.array(rng.integers(low, high, rows).astype(dtype), mask=rng.random(rows) < 0.01)

    def hundredths(counts: pa.Array) -> pa.Array:
        return counts.cast(pa.decimal128(19)).cast(pa.decimal128(15)).view(pa.decimal128(15, 2))

    return pa.table(
        {
            "l_quantity": hundredths(pc.multiply(integers(1, 51), 100)),
            "l_extendedprice": hundredths(integers(90_000, 10_500_000)),
            "l_discount": hundredths(integers(0, 11)),
            "l_shipdate": integers(8036, 10562, "M8[D]"),
        }
    )


if __name__ == "__main__":
    table = pq.read_table(sys.argv[1]) if len(sys.argv) > 1 else make_lineitem(1_000_000)
    print(f"revenue {revenue(table)} from {table.num_rows} rows")
