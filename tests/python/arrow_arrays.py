"""Random Arrow types, nested in any way, and arrays of them that are sliced at every level."""

import numpy as np
import pyarrow as pa

FIXED = [
    *map(pa.from_numpy_dtype, ["i1", "u2", "i4", "u8", "f2", "f4", "f8"]),
    *[pa.date32(), pa.time32("s"), pa.time64("ns"), pa.duration("us")],
    *[pa.timestamp("ms"), pa.timestamp("ns", "UTC"), pa.month_day_nano_interval()],
    *[pa.decimal32(7, 1), pa.decimal64(12, -2), pa.decimal128(30, 2), pa.decimal256(60, 5)],
    *[pa.binary(3), pa.binary(40), pa.uuid()],
]
TEXT = [pa.string(), pa.large_string(), pa.binary(), pa.string_view(), pa.binary_view()]
LISTS = [pa.list_, pa.large_list, pa.list_view, pa.large_list_view]

# pyarrow 21 takes the nulls of a sliced sparse union from the wrong rows, so it cannot judge those.
_UNION = pa.UnionArray.from_sparse(pa.array([0, 0], "int8"), [pa.array([None, 1])])
UNION_MODES = ("sparse", "dense") if _UNION.slice(1).to_pylist() == [1] else ("dense",)


def random_type(random, depth):
    if depth == 0 or random.integer(0, 3) == 0:
        return random.pick(*random.pick(FIXED, FIXED, TEXT, TEXT, [pa.null(), pa.bool_()]))

    def child():
        return random_type(random, depth - 1)

    def fields():
        return [pa.field(name, child(), metadata={"of": name}) for name in "ab"]

    def encoded():
        """pyarrow refuses an encoding directly inside another."""
        values = child()
        is_encoded = pa.types.is_dictionary(values) or pa.types.is_run_end_encoded(values)
        return pa.list_(values) if is_encoded else values

    return random.pick(
        lambda: random.pick(*LISTS)(child()),
        lambda: random.pick(*LISTS)(child()),
        lambda: pa.list_(child(), random.pick(0, 1, 3)),
        lambda: pa.map_(pa.int32(), child()),
        lambda: pa.struct(fields()),
        lambda: pa.union(fields(), random.pick(*UNION_MODES), [5, 127]),
        lambda: pa.dictionary(random.pick(pa.int8(), pa.uint32()), encoded()),
        lambda: pa.run_end_encoded(random.pick(pa.int16(), pa.int64()), encoded()),
    )()


def unaligned(values):
    return pa.py_buffer(b"\0" + values.tobytes())[1:]


def random_array(random, kind, length):
    offset = random.pick(0, 0, 1, 11)
    return whole_array(random, kind, offset + length + random.pick(0, 2)).slice(offset, length)


def whole_array(random, kind, n):
    rng, types = random.rng, pa.types
    is_valid = rng.random(n) < random.pick(1, 1, 0.8, 0.1)
    validity = None if is_valid.all() else pa.py_buffer(np.packbits(is_valid, bitorder="little"))

    def build(*buffers, children=None):
        buffers = [validity, *map(pa.py_buffer, buffers)]
        return pa.Array.from_buffers(kind, n, buffers, children=children)

    def children(rows):
        return [random_array(random, kind.field(i).type, rows) for i in range(kind.num_fields)]

    if kind in TEXT:
        longest = random.pick(1, 12, 30, 100)
        texts = [
            f"{k:x}".ljust(longest, "é")[: k % (longest + 1)] for k in rng.integers(999, size=n)
        ]
        return pa.array(texts, kind, mask=~is_valid)
    if kind in FIXED:
        # Small numbers are valid in every type, and none is a NaN.
        values = np.zeros((n, kind.byte_width), "u1")
        values[:, 0] = rng.integers(0, 128, n)
        return pa.Array.from_buffers(kind, n, [validity, unaligned(values)])
    if types.is_null(kind):
        return pa.nulls(n)
    if types.is_boolean(kind):
        return pa.array(random.bools((n,)), mask=~is_valid)
    if types.is_struct(kind):
        return build(children=children(n))
    if types.is_fixed_size_list(kind):
        return build(children=children(n * kind.list_size))
    if types.is_dictionary(kind):
        indices = pa.array(rng.integers(0, 7, n), kind.index_type, mask=~is_valid)
        return pa.DictionaryArray.from_arrays(indices, random_array(random, kind.value_type, 7))
    if types.is_run_end_encoded(kind):
        ends = pa.array(np.unique([*rng.integers(1, n + 2, n // 3), n + 1]), kind.run_end_type)
        values = random_array(random, kind.value_type, len(ends))
        return pa.RunEndEncodedArray.from_arrays(ends, values, kind)[:n]
    if types.is_union(kind):
        offsets = [np.arange(n, dtype="i4") // 2] * (kind.mode == "dense")
        buffers = map(pa.py_buffer, [rng.choice(np.array([5, 127], "i1"), n), *offsets])
        return pa.Array.from_buffers(kind, n, [None, *buffers], children=children(n))

    dtype = "i8" if str(kind).startswith("large") else "i4"
    sizes = rng.integers(0, 4, n + 1).astype(dtype)
    if types.is_list_view(kind) or types.is_large_list_view(kind):
        return build(rng.integers(0, 21, n + 1).astype(dtype), sizes, children=children(23))
    offsets = sizes.cumsum(dtype=dtype)
    total = int(offsets[-1])
    if not types.is_map(kind):
        return build(offsets, children=children(total))
    pairs = pa.array(np.arange(total, dtype="i4")), random_array(random, kind.item_type, total)
    entries = pa.StructArray.from_arrays(pairs, fields=[kind.key_field, kind.item_field])
    return build(offsets, children=[entries])


def random_cuts(random, length):
    """The starts and lengths of chunks, of which some are empty."""
    edges = [0, *sorted(random.integer(0, length) for _ in range(random.integer(0, 3))), length]
    return list(zip(edges, np.diff(edges).tolist(), strict=False))


def random_chunks(random, kind, length):
    """Slices of one array, or arrays of their own."""
    cuts = random_cuts(random, length)
    if random.pick(True, False):
        whole = random_array(random, kind, length)
        return pa.chunked_array([whole.slice(*cut) for cut in cuts], kind)
    return pa.chunked_array([random_array(random, kind, n) for _, n in cuts], kind)
