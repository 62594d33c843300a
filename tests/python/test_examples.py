"""Each example against its peer, and as the script that a user runs."""

import math
from datetime import date
from decimal import Decimal

import llm_masks
import pyarrow.compute as pc
import pytest
import score_shards
import torch
import tpch_query6
from support import assert_same, run_python


def revenue_with_arrow(lineitem):
    day, discount, quantity = map(pc.field, ["l_shipdate", "l_discount", "l_quantity"])
    kept = lineitem.filter(
        (day >= date(1994, 1, 1))
        & (day < date(1995, 1, 1))
        & (discount >= Decimal("0.05"))
        & (discount <= Decimal("0.07"))
        & (quantity < Decimal("24.00"))
    )
    rows = kept.drop_null().to_pylist()
    return sum(row["l_extendedprice"] * row["l_discount"] for row in rows)


@pytest.mark.parametrize(("offset", "rows"), [(0, 20_000), (13, 10_001), (7, 3), (5, 0)])
def test_query6(offset, rows):
    lineitem = tpch_query6.make_lineitem(20_000).slice(offset, rows)
    assert tpch_query6.revenue(lineitem) == revenue_with_arrow(lineitem)


def test_query6_script():
    revenue = revenue_with_arrow(tpch_query6.make_lineitem(1_000_000))
    assert run_python(tpch_query6.__file__).strip() == f"revenue {revenue} from 1000000 rows"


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
