"""Filter, take and query 6 on TPC-H's lineitem, each library on its own form of the table."""

from __future__ import annotations

import datetime
import subprocess
import sysconfig
import tempfile
from collections.abc import Callable, Iterator
from decimal import Decimal
from functools import cache, partial
from pathlib import Path
from typing import Any

import arro3.compute
import arro3.core
import duckdb
import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from peer_contest import ARROW, ARROW_RS, DUCKDB, NUMPY, POLARS, Contest, Peer
from peer_rows import Data, Goal, Row

import lanewise as lw

# It takes the turn, and allocates its result.
Spelling = Callable[[int], Any]

BATCH_ROWS = 8192
# Together they are larger than the cache, as the batches of a scan are.
BATCHES = 64
MOST_TAKEN_ROWS = 2**20
FILTER_MEAN_TARGET = 1.5

YEAR = datetime.date(1994, 1, 1), datetime.date(1995, 1, 1)
DISCOUNTS = Decimal("0.05"), Decimal("0.07")
QUANTITY = 24
PRODUCT = ["l_extendedprice", "l_discount"]
QUERY6_COLUMNS = ["l_shipdate", "l_quantity", *PRODUCT]


def write_lineitem(folder: Path, scale: float) -> Path:
    program = Path(sysconfig.get_path("scripts")) / "tpchgen-cli"
    options = "--tables", "lineitem", "--scale-factor", str(scale), "--output-dir", str(folder)
    subprocess.run([program, "parquet", *options], check=True, capture_output=True)
    return folder / "lineitem.parquet"


@cache
def lineitem(path: Path | None) -> pa.RecordBatch:
    """In one piece, with 32-bit offsets. Without a path, it is made at scale 1."""
    with tempfile.TemporaryDirectory() as folder:
        table = pq.read_table(path or write_lineitem(Path(folder), 1))
    return with_strings(table, pa.string()).combine_chunks().to_batches()[0]


def with_strings(data: Any, kind: pa.DataType) -> Any:
    texts = pa.string(), pa.large_string(), pa.string_view()
    return data.cast(pa.schema((f.name, kind if f.type in texts else f.type) for f in data.schema))


def parts_of(path: Path | None, size: str, columns: list[str] | None = None) -> list[Any]:
    """What the turns of a row work on: the whole table, or a batch each."""
    table = lineitem(path).select(columns) if columns else lineitem(path)
    if size == "table":
        return [table]
    starts = range(0, len(table) - BATCH_ROWS + 1, BATCH_ROWS)[:BATCHES]
    # A slice would still refer to the strings of the whole table.
    return [table.take(np.arange(start, start + BATCH_ROWS)) for start in starts]


def same_rows(got: Any, wanted: Any) -> bool:
    def plain(result: Any) -> pl.DataFrame:
        if not isinstance(result, pa.Array | pl.Series | arro3.core.Array):
            return pl.DataFrame(result)
        series = pl.Series(result).alias("column")
        return series.struct.unnest() if series.dtype == pl.Struct else series.to_frame()

    return plain(got).equals(plain(wanted))


def contest_of(parts: list[Any], ours: Spelling, peers: dict[str, Spelling]) -> Contest:
    def peer(library: str, call: Spelling) -> Peer:
        return Peer(library, lambda turn, _: call(turn), allocates=True)

    calls = [peer(*item) for item in peers.items()]
    return Contest(
        lambda turn, _: ours(turn), None, calls, len(parts), same=same_rows, elements=len(parts[0])
    )


def selection(parts: list[Any], selectors: list[Any], has_views: bool = False) -> Contest:
    """A filter if the selectors are bools, and otherwise a take."""
    is_filter = selectors[0].dtype == bool
    if has_views:
        parts = [with_strings(part, pa.string_view()) for part in parts]
    arrays = [pa.array(selector) for selector in selectors]
    frames, series = [pl.DataFrame(part) for part in parts], [pl.Series(a) for a in arrays]
    # arro3 takes a batch as an array of structs.
    structs = [arro3.core.Array.from_arrow(part) for part in parts]
    rust_arrays = [arro3.core.Array.from_arrow(array) for array in arrays]
    rust: Any = arro3.compute.filter if is_filter else arro3.compute.take
    ours: Any = lw.filter if is_filter else lw.take
    given = [lw.pack(mask) for mask in selectors] if is_filter else selectors
    polars: Any = pl.DataFrame.filter if is_filter else pl.DataFrame.__getitem__
    arrow: Any = pc.filter if is_filter else partial(pc.take, boundscheck=False)
    peers: dict[str, Spelling] = {
        POLARS: lambda t: polars(frames[t], series[t]),
        ARROW_RS: lambda t: rust(structs[t], rust_arrays[t]),
    }
    if not has_views:  # pyarrow has no kernel for them
        peers[ARROW] = lambda t: arrow(parts[t], arrays[t])
    return contest_of(parts, lambda t: ours(parts[t], given[t]), peers)


def filter_rows(path: Path | None, size: str, strings: str, percent: int, d: Data) -> Contest:
    parts = parts_of(path, size)
    masks = [d.random.random(len(part)) < percent / 100 for part in parts]
    return selection(parts, masks, strings == "views")


def indices_for(parts: list[Any], order: str, count: int, d: Data) -> list[Any]:
    drawn = [d.random.integers(0, len(part), count, np.uint32) for part in parts]
    return [np.sort(indices) for indices in drawn] if order == "sorted" else drawn


def take_rows(path: Path | None, size: str, strings: str, order: str, d: Data) -> Contest:
    parts = parts_of(path, size)
    indices = indices_for(parts, order, min(len(parts[0]), MOST_TAKEN_ROWS), d)
    return selection(parts, indices, strings == "views")


def prices(path: Path | None, size: str) -> list[pa.Array]:
    return [part[0].cast(pa.float64()) for part in parts_of(path, size, ["l_extendedprice"])]


def take_column(path: Path | None, size: str, order: str, d: Data) -> Contest:
    columns = prices(path, size)
    indices = indices_for(columns, order, len(columns[0]), d)
    arrow = [(column, pa.array(rows)) for column, rows in zip(columns, indices, strict=True)]
    polars = [(pl.Series(column), pl.Series(rows)) for column, rows in arrow]
    rust = [(arro3.core.Array(column), arro3.core.Array(rows)) for column, rows in arrow]
    peers: dict[str, Spelling] = {
        POLARS: lambda t: pl.Series.gather(*polars[t]),
        ARROW_RS: lambda t: arro3.compute.take(*rust[t]),
        ARROW: lambda t: pc.take(*arrow[t], boundscheck=False),
    }
    return contest_of(columns, lambda t: lw.take(columns[t], indices[t]), peers)


def take_ndarray(path: Path | None, size: str, order: str, d: Data) -> Contest:
    arrays = [column.to_numpy() for column in prices(path, size)]
    indices = [rows.astype(np.intp) for rows in indices_for(arrays, order, len(arrays[0]), d)]
    # With the default mode, NumPy writes `out` through a copy.
    numpy = Peer(NUMPY, lambda t, out: arrays[t].take(indices[t], out=out, mode="wrap"))
    return Contest(
        lambda t, out: lw.take(arrays[t], indices[t], out=out),
        np.empty_like(arrays[0]),
        [numpy],
        len(arrays),
        elements=len(arrays[0]),
    )


def query6(path: Path | None, size: str, _: Data) -> Contest:
    parts = parts_of(path, size, QUERY6_COLUMNS)
    columns = [part.columns for part in parts]
    products = [part.select(PRODUCT) for part in parts]

    def ours(t: int) -> Any:
        date, quantity, _, discount = columns[t]
        keep = lw.between(date, *YEAR, closed="left", packed=True)
        lw.between(discount, *DISCOUNTS, within=keep, out=keep)
        lw.compare(quantity, "<", QUANTITY, within=keep, out=keep)
        return lw.filter(products[t], keep)

    decimal = parts[0]["l_discount"].type
    first, end = map(pa.scalar, YEAR)
    least, most, limit = (pa.scalar(Decimal(bound), decimal) for bound in (*DISCOUNTS, QUANTITY))

    def arrow_at_once(t: int) -> Any:
        date, quantity, _, discount = columns[t]
        keep = pc.and_(pc.greater_equal(date, first), pc.less(date, end))
        keep = pc.and_(
            keep, pc.and_(pc.greater_equal(discount, least), pc.less_equal(discount, most))
        )
        return pc.filter(products[t], pc.and_(keep, pc.less(quantity, limit)))

    frames = [pl.DataFrame(part).lazy() for part in parts]
    condition = (
        pl.col("l_shipdate").is_between(*YEAR, "left")
        & pl.col("l_discount").is_between(*DISCOUNTS)
        & (pl.col("l_quantity") < QUANTITY)
    )
    plans = [frame.filter(condition).select(PRODUCT) for frame in frames]

    # DuckDB is fastest on tables of its own.
    database = duckdb.connect(config={"threads": 1})
    for t, part in enumerate(parts):
        database.from_arrow(pa.table(part)).create(f"part{t}")
    where = (
        f"l_shipdate >= '{YEAR[0]}' AND l_shipdate < '{YEAR[1]}' AND l_quantity < {QUANTITY} "
        f"AND l_discount BETWEEN {DISCOUNTS[0]} AND {DISCOUNTS[1]}"
    )
    queries = [f"SELECT {', '.join(PRODUCT)} FROM part{t} WHERE {where}" for t in range(len(parts))]
    peers: dict[str, Spelling] = {
        ARROW: arrow_at_once,
        POLARS: lambda t: plans[t].collect(),
        DUCKDB: lambda t: database.sql(queries[t]).to_arrow_table(),
    }
    return contest_of(parts, ours, peers)


def table_rows(path: Path | None) -> Iterator[Row]:
    """Their elements are the rows of the input."""
    level = (Goal((POLARS, ARROW, ARROW_RS, NUMPY), 1.0),)
    for size in "batch", "table":
        for strings in "offsets", "views":
            for percent in 2, 50, 98:
                build = partial(filter_rows, path, size, strings, percent)
                name = f"tables/filter/{size}/{strings}/{percent}"
                yield Row(name, build, level, family="tables", family_target=FILTER_MEAN_TARGET)
        twice = (Goal((POLARS, DUCKDB, ARROW), 2.0),)
        yield Row(f"tables/query6/{size}", partial(query6, path, size), twice)
        for order in "random", "sorted":
            for strings in "offsets", "views":
                build = partial(take_rows, path, size, strings, order)
                yield Row(f"tables/take/{size}/{strings}/{order}", build, level)
            for name, take in ("column", take_column), ("ndarray", take_ndarray):
                yield Row(
                    f"tables/take/{size}/{name}/{order}", partial(take, path, size, order), level
                )
