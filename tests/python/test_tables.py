"""Filter, take and comparisons of Arrow data, against pyarrow, Polars and pandas."""

import datetime as dt
import gc
import operator
import warnings
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
import pytest
from arrow_arrays import random_array, random_chunks, random_cuts, random_type
from hypothesis import given
from support import INTEGERS, Random, randoms

import lanewise as lw

OPS = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
}


def random_data(random):
    """An array, a chunked array, a batch or a table."""
    length = random.pick(0, 1, 9, 70, 70, 600)
    kinds = [random_type(random, 3 if length < 100 else 1) for _ in range(2)]
    make = random.pick(random_array, random_chunks)
    if random.pick(True, False):
        return make(random, kinds[0], length)
    schema = pa.schema(zip("xy", kinds, strict=True), {"made by": "a test"})
    columns = [make(random, kind, length) for kind in kinds]
    return (pa.record_batch if make is random_array else pa.table)(columns, schema=schema)


def in_chunks(random, array):
    chunks = [array.slice(*cut) for cut in random_cuts(random, len(array))]
    return random.pick(array, pa.chunked_array(chunks, array.type))


def any_mask(random, bools):
    if random.pick(True, False):
        return random.mask(bools)
    is_null = ~bools & random.bools(bools.shape)
    return in_chunks(random, pa.array(bools | is_null, mask=is_null))


def check_rows(result, data, positions):
    """pyarrow reads and validates every type, though it cannot filter or take some."""
    assert type(result) is type(data)
    try:
        result.validate(full=True)
    except pa.ArrowInvalid as error:
        # A result may share a child with its input. If that is empty and has an offset, pyarrow
        # imports its buffers with a size of 0 and then rejects them, as it does its own exports.
        if "(bytes): 0 isn't large enough for length: 0 and offset" not in str(error):
            raise
    rows, null = data.to_pylist(), None
    if isinstance(data, pa.RecordBatch | pa.Table):
        assert result.schema.equals(data.schema, check_metadata=True)
        null = dict.fromkeys(data.schema.names)
    else:
        assert result.type.equals(data.type, check_metadata=True)
    assert result.to_pylist() == [null if k is None else rows[k] for k in positions]


@given(randoms)
def test_filter_of_any_schema(tier, random):
    for _ in range(3):
        data = random_data(random)
        bools = random.bools((len(data),))
        check_rows(lw.filter(data, any_mask(random, bools)), data, np.flatnonzero(bools))


@given(randoms)
def test_take_of_any_schema(tier, random):
    for _ in range(3):
        data = random_data(random)
        count = random.pick(0, 3, 80) if len(data) else 0
        indices = random.rng.integers(0, min(len(data), 127) or 1, count)
        indices = random.pick(indices, np.sort(indices)).astype(random.pick(*INTEGERS))
        if random.pick(True, False):
            check_rows(lw.take(data, random.strided(indices)), data, indices)
        else:
            nullable = pa.array(indices, mask=random.bools(indices.shape))
            check_rows(lw.take(data, in_chunks(random, nullable)), data, nullable.to_pylist())


@pytest.mark.parametrize("density", [0.02, 0.5, 0.999])
def test_a_table_that_threads_share(density):
    rng, n = np.random.default_rng(0), 300_000
    numbers = pa.array(rng.integers(0, 10**9, n), mask=rng.random(n) < 0.1)
    texts = numbers.cast(pa.string())
    table = pa.table({"n": numbers, "s": texts, "list": pc.split_pattern(texts, "5")})
    mask, indices = pa.array(rng.random(n) < density), rng.integers(0, n, int(n * density))
    assert lw.filter(table, mask).equals(table.filter(mask))
    for rows in indices, np.sort(indices):
        assert lw.take(table, rows).equals(table.take(rows))


def test_polars_gets_its_own_classes_and_dtypes():
    frame = pl.DataFrame(
        {
            "n": [1, None, 3],
            "text": ["a", "longer than a view holds", None],
            "category": pl.Series(["x", "y", "x"], dtype=pl.Categorical),
            "enum": pl.Series(["hi", "lo", None], dtype=pl.Enum(["lo", "hi"])),
            "price": pl.Series([Decimal("1.5")] * 3, dtype=pl.Decimal(38, 2)),
            "nested": [[{"a": 1}], None, []],
            "struct": [{"a": 1}, None, {"a": None}],
            "nothing": [None] * 3,
        }
    )
    frame = pl.concat([frame, frame[::-1]], rechunk=False)
    mask, indices = pl.Series([True, True, None, False, True, True]), pl.Series([5, None, 1])
    for data in frame, *frame:
        for result, expected in [
            (lw.filter(data, mask), data.filter(mask)),
            (lw.filter(data, [False] * 6), data.clear()),
            (lw.take(data, indices), data[indices]),
        ]:
            assert type(result) is type(data)
            assert pl.DataFrame(result).schema == pl.DataFrame(expected).schema
            assert result.equals(expected)
    with pytest.raises(TypeError, match="data: has dtype Object"):
        lw.filter(pl.Series([object()]), [True])


def test_pandas_keeps_its_labels_and_dtypes():
    columns = {
        "nan": [1.0, np.nan, 3.0],
        "nullable": pd.array([1, None, 3]),
        "text": ["a", None, "c"],
        "objects": [(), 1, "x"],
        "category": pd.Categorical(["b", "a", "b"], ["b", "a"], ordered=True),
        "zoned": pd.date_range("2020", periods=3, tz="UTC"),
        7: pd.array([[1], None, []], pd.ArrowDtype(pa.list_(pa.int8()))),
    }
    frame = pd.DataFrame(columns, pd.Index(["r", "s", "r"], name="label"))
    mask = frame["nan"] > 0
    pd.testing.assert_frame_equal(lw.filter(frame, mask), frame[mask])
    pd.testing.assert_frame_equal(lw.take(frame, [2, 1, 1]), frame.iloc[[2, 1, 1]])
    for _, column in frame.items():
        pd.testing.assert_series_equal(lw.filter(column, [False, True, True]), column.iloc[1:])
    with pytest.raises(ValueError, match="mask: has another index"):
        lw.filter(frame, mask.reset_index(drop=True))
    with pytest.raises(ValueError, match="indices: has missing entries"):
        lw.take(frame, pa.array([0, None]))


def test_a_wide_pandas_frame_is_not_left_in_fragments():
    frame = pd.DataFrame(np.arange(600).reshape(3, 200))
    kept = lw.filter(frame, [True, False, True])
    pd.testing.assert_frame_equal(kept, frame.iloc[[0, 2]])
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        kept["new"] = 1


@pytest.mark.parametrize("make", [pa.array, pl.Series, pd.Series])
def test_a_mask_of_nulls_alone_drops_every_row(make):
    assert len(lw.filter(pa.array([1, 2]), make([None, None]))) == 0


class OnlyArray:
    def __init__(self, data):
        self.data = data

    def __arrow_c_array__(self, requested_schema=None):
        return self.data.__arrow_c_array__()


class OnlyStream:
    def __init__(self, data):
        self.data = data

    def __arrow_c_stream__(self, requested_schema=None):
        return self.data.__arrow_c_stream__()


BATCH = pa.record_batch({"n": [1, 2, 3], "s": ["a", None, "c"]}, metadata={"k": "v"})


def test_any_other_exporter_gets_one_back():
    kept = lw.filter(OnlyArray(BATCH), OnlyStream(pa.chunked_array([[False], [True, True]])))
    for _ in range(2):
        assert pa.record_batch(kept).equals(BATCH[1:], check_metadata=True)
    assert pa.record_batch(lw.take(OnlyStream(BATCH), [2])).equals(BATCH[2:])
    mask = np.array([True, False, False])
    stream = lw.filter(OnlyStream(BATCH), mask)
    mask[:] = True
    assert pa.table(stream).to_batches() == [BATCH[:1]]
    with pytest.raises(ValueError, match="only once"):
        pa.table(stream)


def test_a_filtered_stream_gives_its_schema_without_being_read():
    """DuckDB needs that to query it."""
    stream = lw.filter(OnlyStream(BATCH), [False, True, True])
    assert pa.schema(stream).equals(BATCH.schema, check_metadata=True)
    assert pa.table(stream).to_batches() == [BATCH[1:]]
    assert pa.schema(stream) == BATCH.schema


def test_a_reader_is_filtered_as_it_is_read():
    made = []

    def batches():
        for k in range(3):
            made.append(k)
            yield BATCH
        raise OSError("the disk is gone")

    reader = lw.filter(pa.RecordBatchReader.from_batches(BATCH.schema, batches()), [0, 1, 1] * 4)
    for count in range(3):
        assert len(made) == count
        assert reader.read_next_batch().equals(BATCH[1:])
    with pytest.raises(OSError, match="the disk is gone"):
        reader.read_next_batch()


def test_a_long_stream_is_held_a_batch_at_a_time():
    def batches():
        for _ in range(50):
            yield pa.record_batch({"n": pa.repeat(1, 10_000)})

    before = pa.total_allocated_bytes()
    reader = pa.RecordBatchReader.from_batches(pa.schema({"n": pa.int64()}), batches())
    held = [pa.total_allocated_bytes() - before for _ in lw.filter(reader, np.ones(500_000, bool))]
    assert len(held) == 50
    assert max(held) < 3 * 80_000


def strings_at(*offsets):
    """pyarrow checks the offsets, so they change afterwards."""
    memory = np.zeros(len(offsets), "i4")
    array = pa.StringArray.from_buffers(
        len(offsets) - 1, pa.py_buffer(memory), pa.py_buffer(b"abc")
    )
    memory[:] = offsets
    return array


@pytest.mark.parametrize(
    ("error", "message", "call"),
    [
        (ValueError, "mask has 2 entries", lambda t: lw.filter(t, [1, 0])),
        (ValueError, "mask has 4 entries", lambda t: lw.filter(t, [1, 0, 1, 0])),
        (ValueError, "at least 4 entries", lambda t: lw.filter(t, pa.chunked_array([[True] * 4]))),
        (ValueError, "to be 1-D", lambda t: lw.filter(t, [[1, 0, 1]])),
        (ValueError, r"indices\[1\] is 3", lambda t: lw.take(t, [0, 3])),
        (ValueError, r"indices\[0\] is -1", lambda t: lw.take(t, pa.array([-1, None], pa.int8()))),
        (TypeError, "compress and filter take masks", lambda t: lw.take(t, [True])),
        (TypeError, "needs integers", lambda t: lw.take(t, pa.array([0.5]))),
        (TypeError, "out: got ndarray", lambda t: lw.take(t, [0], out=np.empty(1))),
        (ValueError, "axis: got 1", lambda t: lw.take(t, [0], 1)),
        (TypeError, "compress takes arrays", lambda t: lw.filter(np.ones(1), [1])),
        (ValueError, "decrease from 2 to 1", lambda t: lw.filter(strings_at(0, 2, 1, 3), [1] * 3)),
        (TypeError, "no type of Arrow", lambda t: lw.take(pl.Series([1], dtype=pl.Int128), [0])),
    ],
)
@pytest.mark.parametrize("make", [pa.record_batch, pa.table])
def test_a_refusal_names_its_cause_and_holds_nothing(make, error, message, call):
    before = pa.total_allocated_bytes()
    with pytest.raises(error, match=message):
        call(make({"n": [1, 2, 3]}))
    if pa.total_allocated_bytes() > before:
        gc.collect()
    assert pa.total_allocated_bytes() <= before


def test_a_result_holds_only_what_it_shares():
    gc.collect()
    before = pa.total_allocated_bytes()
    table = pa.table({"n": range(10_000), "d": pa.array(["a", "b"] * 5000).dictionary_encode()})
    kept = lw.filter(table, np.arange(10_000) == 1)["d"]
    del table
    assert 0 < pa.total_allocated_bytes() - before < 10_000
    assert kept.to_pylist() == ["b"]
    del kept
    assert pa.total_allocated_bytes() == before


def test_ordered_dictionaries_keep_their_order():
    def chunk(*values):
        return pa.DictionaryArray.from_arrays(range(len(values)), values, ordered=True)

    taken = lw.take(pa.chunked_array([chunk("low", "high"), chunk("low", "mid", "high")]), [1, 3])
    assert taken.to_pylist() == ["high", "mid"]
    assert taken.chunk(0).dictionary.to_pylist() == ["low", "mid", "high"]


# Each type, and the Python value that a stored integer stands for.
UTC = dt.timezone.utc
COLUMNS = [
    *[(pa.from_numpy_dtype(dtype), int) for dtype in INTEGERS],
    *[(pa.from_numpy_dtype(dtype), float) for dtype in ["f2", "f4", "f8"]],
    (pa.decimal32(9, 2), lambda k: Decimal(k) / 100),
    (pa.decimal64(18, -3), lambda k: Decimal(k * 1000)),
    (pa.decimal128(15, 2), lambda k: Decimal(k - 4) / 100),
    (pa.decimal256(18, 2), lambda k: Decimal(k - 4) / 100),
    (pa.decimal128(38, 0), lambda k: Decimal((k - 4 << 62) + k)),
    (pa.decimal256(76, 0), lambda k: Decimal((k - 4 << 126) + k)),
    *[(kind, lambda k: dt.date(1969, 12, 20 + k)) for kind in (pa.date32(), pa.date64())],
    *[(kind, lambda k: dt.time(k, 1, 2)) for kind in (pa.time32("s"), pa.time64("ns"))],
    (pa.timestamp("s"), lambda k: dt.datetime(1965 + k, 1, 1, 12)),
    (pa.timestamp("ns", "UTC"), lambda k: dt.datetime(2020, 1, 1, k, tzinfo=UTC)),
    (pa.duration("ms"), lambda k: dt.timedelta(milliseconds=k - 4)),
]


@pytest.mark.parametrize(("kind", "value_of"), COLUMNS, ids=[str(kind) for kind, _ in COLUMNS])
def test_a_column_is_compared_and_its_nulls_are_not_selected(tier, kind, value_of):
    random = Random(len(str(kind)))
    values = [value_of(k) for k in range(9)]
    pool = pa.array(np.array(values, "f2") if kind == pa.float16() else values, kind)

    def column(n):
        ranks, is_null = random.rng.integers(0, 9, n + 3), random.rng.random(n + 3) < 0.1
        array = pool.take(pa.array(ranks, mask=is_null))[3:]
        return in_chunks(random, array), ranks[3:], ~is_null[3:]

    for n in 0, 70, 17_000:
        (a, ranks, is_valid), (b, other_ranks, other_is_valid) = column(n), column(n)

        def check(call, *arguments, expected, n=n, is_valid=is_valid):
            within = random.bools((n,))
            got = call(*arguments, packed=random.pick(True, False), within=any_mask(random, within))
            np.testing.assert_array_equal(lw.unpack(got), expected & is_valid & within)

        np.testing.assert_array_equal(lw.compare(a, ">", values[4]), (ranks > 4) & is_valid)
        for op, holds in OPS.items():
            check(lw.compare, a, op, random.pick(values[4], pool[4]), expected=holds(ranks, 4))
            check(lw.compare, values[4], op, a, expected=holds(4, ranks))
            check(lw.compare, a, op, b, expected=holds(ranks, other_ranks) & other_is_valid)
        for closed, low, high in ("both", 2, 6), ("left", 2, 5), ("right", 3, 6), ("none", 3, 5):
            inside = (low <= ranks) & (ranks <= high)
            check(lw.between, a, values[2], values[6], closed, expected=inside)
        for members in [values[1], None, values[7]] * 50, pool.take([7, None, 1]):
            check(lw.is_in, a, members, expected=np.isin(ranks, [1, 7]))
        check(lw.is_in, a, [], expected=False)


def selected(*arguments, call=lw.compare):
    return lw.nonzero(call(*arguments)).tolist()


def test_a_scalar_meets_a_column_by_its_exact_value():
    prices = pa.array([Decimal("0.05"), Decimal("0.07"), None], pa.decimal128(15, 2))
    assert selected(prices, 0.05, 0.07, call=lw.between) == [0, 1]
    for seven in np.float32(0.07), np.array(0.07), pa.scalar(0.07), pa.scalar(0.07, pa.float32()):
        assert selected(prices, "==", seven) == [1]
    assert selected(prices, ">", Decimal("0.0501")) == selected(prices, ">", Fraction(1, 19)) == [1]
    assert selected(prices, "<", Decimal("1e999999")) == selected(prices, "!=", np.nan) == [0, 1]
    assert selected(prices, "<", -np.inf) == selected(prices, "==", Decimal("0.051")) == []
    small = pa.array([0, 255, None], pa.uint8())
    assert selected(small, ">", -1) == selected(small, "<", 2**70) == [0, 1]
    assert selected(small, np.array([-1, 256, 0]), call=lw.is_in) == [0]
    assert selected(pa.array([np.nan, 1, None]), "!=", 1) == [0]
    times = pa.array([1, 2], pa.timestamp("ns"))
    assert selected(times, ">", pd.Timestamp(1)) == selected(times, "==", times[1]) == [1]
    assert selected(pa.array([dt.date(2020, 1, 1)]), "<", "2020-01-01T00:01") == [0]
    for series in pl.Series([1, None, 3]), pd.Series([1, None, 3], dtype="Int64"):
        assert selected(series, "!=", 1) == [2]


def test_a_date_may_be_a_string():
    times = pa.array([0, 1, 1_500_000_000], pa.timestamp("ns", "Asia/Tokyo"))
    for zero in "1970-01-01T00:00Z", "1970-01-01 05:30:00+05:30", "1969-12-31T23:00-01":
        assert selected(times, "==", zero) == [0]
    assert selected(times, "==", "1970-01-01T00:00:00.000000001Z") == [1]
    assert selected(times, "==", "1970-01-01T00:00:01.5+0000") == [2]
    assert selected(times, "<", "9999-12-31T23:59:59.999999999Z") == [0, 1, 2]


CENTS = pa.array([Decimal("-1.00"), Decimal("2.50"), None], pa.decimal128(15, 2))
TICKS = pa.array([1000, 1001, None])


@pytest.mark.parametrize(
    ("x", "values", "expected"),
    [
        (TICKS, OnlyArray(pa.array([None, 1001], pa.int16())), [1]),
        (TICKS, OnlyStream(pa.chunked_array([[7, None], [], [1000]], pa.int64())), [0]),
        (TICKS, np.ma.array([1000, 1001], mask=[True, False]), [1]),
        (CENTS, CENTS[1:].cast(pa.decimal256(50, 30)), [1]),
        (CENTS, pa.array([-1, 2]), [0]),
        (pa.array([-1, 2]), CENTS, [0]),
        (pa.array([2.5, 2]), CENTS, [0]),
        (TICKS.cast(pa.time64("ns")), pl.Series([1001]).cast(pl.Time), [1]),
        (TICKS.cast(pa.duration("ms")), pa.array([1], pa.duration("s")), [0]),
        (pa.array([1, 2], pa.date32()), pa.array([86_400, 172_801], pa.timestamp("s")), [0]),
    ],
)
def test_the_values_of_is_in_may_be_any_column(x, values, expected):
    assert selected(x, values, call=lw.is_in) == expected


def test_the_values_of_is_in_need_to_be_one_column_of_the_same_kind_and_zone():
    naive, zoned = TICKS.cast(pa.timestamp("ns")), TICKS.cast(pa.timestamp("ns", "UTC"))
    with pytest.raises(TypeError, match="values: has a time zone"):
        lw.is_in(naive, pl.Series(zoned))
    with pytest.raises(TypeError, match="values: holds timestamps, but each needs to be a real"):
        lw.is_in(TICKS, naive)
    with pytest.raises(TypeError, match="values: got DataFrame, needs one of its columns"):
        lw.is_in(TICKS, pd.DataFrame({1000: [1001.0]}))


@pytest.mark.parametrize(
    ("a", "b", "message"),
    [
        (pa.array([dt.date(2020, 1, 1)]), 2020, "b: got int, needs a date"),
        (pa.array([1], pa.timestamp("s", "UTC")), dt.datetime(2020, 1, 1), "has no time zone"),
        (pa.array([1], pa.timestamp("s", "UTC")), "2020-01-01", "has no time zone"),
        (pa.array([1], pa.timestamp("s")), pd.Timestamp(0, tz="UTC"), "has a time zone"),
        (pa.array([1], pa.timestamp("s")), pa.scalar(0, pa.timestamp("ns", "UTC")), "has a time"),
        (pa.array([1], pa.timestamp("s", "UTC")), pa.scalar(0, pa.timestamp("ns")), "has no time"),
        (pa.array([1], pa.timestamp("s")), "2020-01-01T00:00+01:00", "has a time zone"),
        (pa.array([1], pa.timestamp("s")), "20200101", "needs a form like"),
        (pd.Series(pd.period_range("2020", periods=1)), 5, "has dtype object"),
        (pa.array([1]), None, "needs a real number"),
        (pa.array([1]), pa.array([1.0]), "cast one of them"),
        (pa.array([1]), pa.array([1, 2]), "has 2 rows"),
    ],
)
def test_what_a_column_cannot_be_compared_with(a, b, message):
    with pytest.raises((TypeError, ValueError), match=message):
        lw.compare(a, "<", b)
