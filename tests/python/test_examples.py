"""Each example against its peer, and as the script that a user runs."""

import math

import filter_arrow
import llm_masks
import pyarrow.compute as pc
import pytest
import score_shards
import torch
from support import assert_same, run_python


def filter_with_arrow(orders):
    keep = pc.and_(pc.less(orders["price"], 25.0), pc.greater_equal(orders["quantity"], 10))
    return pc.filter(orders, keep)


@pytest.mark.parametrize(("offset", "rows"), [(0, 20_000), (13, 10_001), (7, 3), (5, 0)])
def test_filter_arrow(offset, rows):
    orders = filter_arrow.make_orders(20_000).slice(offset, rows)
    kept = filter_arrow.cheap_bulk_orders(orders)
    kept.validate(full=True)
    assert kept.equals(filter_with_arrow(orders))


def test_filter_arrow_script():
    kept = filter_with_arrow(filter_arrow.make_orders(1_000_000).slice(13))
    assert run_python(filter_arrow.__file__).startswith(f"kept {kept.num_rows} of 999987 rows")


def test_attention_bias():
    cached, queries, keys, window = torch.tensor([0, 100, 384]), 128, 512, 200
    ones = torch.ones(queries, keys, dtype=torch.bool)
    seen = torch.stack([ones.tril(n).triu(n - window + 1) for n in cached.tolist()])[:, None]
    expected = torch.zeros(seen.shape, dtype=torch.float16).masked_fill(~seen, -math.inf)
    assert_same(llm_masks.attention_bias(cached, queries, keys, window), expected)


def test_forbid_tokens():
    logits, allowed = llm_masks.make_step()
    assert (logits.shape, allowed.shape) == ((64, 128_256), (64, 4008))
    is_allowed = (allowed[..., None] >> torch.arange(32, dtype=torch.int32) & 1).flatten(1).bool()
    expected = logits.masked_fill(~is_allowed, -math.inf)
    llm_masks.forbid_tokens(logits, allowed)
    assert_same(logits, expected)
    assert f"{is_allowed.sum()} of {logits.numel()} logits" in run_python(llm_masks.__file__)


def test_score_shards():
    logits, labels, lengths = map(torch.from_numpy, score_shards.make_batch())
    is_token = torch.arange(labels.shape[1]) < lengths[:, None]
    expected = torch.nn.functional.cross_entropy(logits[is_token].double(), labels[is_token])

    sharded, whole = (line.split()[-1] for line in run_python(score_shards.__file__).splitlines())
    assert sharded == whole
    assert float(whole) == pytest.approx(expected.item(), rel=1e-5)
