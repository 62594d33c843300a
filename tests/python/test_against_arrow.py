import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import INTEGERS, randoms

import lanewise as lw

pytestmark = pytest.mark.usefixtures("tier")
lengths = st.integers(0, 700)


def bitmap(booleans):
    return lw.Bits(booleans.buffers()[1], len(booleans), booleans.offset)


def sliced(random, length, dtype, nulls):
    offset = random.integer(0, 70)
    shape = (offset + length + 3,)
    values = random.bytes(shape, dtype)
    if values.dtype.kind == "f":
        values = np.nan_to_num(values)
    return pa.array(values, mask=random.bools(shape) if nulls else None).slice(offset, length)


@given(randoms, lengths, st.sampled_from(["?", *INTEGERS, "f4", "f8", "M8[us]"]), st.booleans())
def test_filter(random, length, dtype, nulls):
    column, keep = sliced(random, length, dtype, nulls), sliced(random, length, "?", nulls=False)
    filtered = lw.filter(column, bitmap(keep))
    filtered.validate(full=True)
    assert filtered.equals(pc.filter(column, keep))


@given(randoms, lengths)
def test_filter_a_bitmap_into_an_arrow_buffer(random, length):
    column, keep = (sliced(random, length, "?", nulls=False) for _ in range(2))
    buffer, offset = pa.allocate_buffer(length // 8 + 10), random.integer(0, 70)
    kept = lw.compress(bitmap(column), bitmap(keep), out=lw.Bits(buffer, length, offset))
    assert kept.buffer is buffer
    result = pa.Array.from_buffers(pa.bool_(), *kept.shape, [None, buffer], offset=kept.offset)
    assert result.equals(pc.filter(column, keep))
