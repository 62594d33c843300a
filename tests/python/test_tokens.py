"""Softmax, top-k and sampling, against plain f64 references, PyTorch and transformers."""

import doctest
import json
import re
from pathlib import Path

import numpy as np
import pytest
import torch
from hypothesis import given
from support import FLOATS, NUMBERS, assert_same, randoms, shapes

import lanewise as lw

FILTERS = [
    {"temperature": 0.7},
    {"top_k": 1},
    {"top_k": 20_000},
    {"top_p": 0.0},
    {"top_p": 0.9},
    {"min_p": 0.05},
    {"temperature": 0.8, "top_k": 50, "top_p": 0.9},
    {"temperature": 2.0, "top_k": 30_000, "top_p": 0.8, "min_p": 0.001},
]
# How far a cumulative probability may lie from the exact one, as the manual has it.
SLACK = 1e-5
X = np.arange(12, dtype="f4").reshape(3, 4)


def bitmask_of(allowed):
    padding = [(0, 0)] * (allowed.ndim - 1) + [(0, -allowed.shape[-1] % 32)]
    words = np.packbits(np.pad(allowed, padding), axis=-1, bitorder="little")
    return np.ascontiguousarray(words).view("i4")


def places(row):
    """Of each logit, from the greatest down and the earlier first."""
    return np.argsort(np.argsort(-row, kind="stable"))


def survivors(row, temperature, top_k, top_p, min_p):
    """The definitions in f64, for one row whose banned tokens are -inf."""
    place = places(row)
    if temperature == 0:
        return place == 0
    kept = np.isfinite(row)
    if top_k:
        kept &= row >= np.sort(row)[-min(top_k, len(row))]
    weights = kept * np.exp((row - row.max()) / temperature)
    if top_p < 1:
        descending = np.sort(weights)[::-1]
        kept &= (descending.cumsum() - descending)[place] < top_p * weights.sum()
    return (kept & (weights >= min_p)) | (place == 0)


def assert_drawn(row, kept, temperature, uniform, token, log_prob):
    weights = np.exp((np.where(kept, row, -np.inf) - row.max()) / (temperature or 1))
    shares = weights / weights.sum()
    assert kept[token]
    assert shares[:token].sum() - SLACK <= uniform <= shares[: token + 1].sum() + SLACK
    assert log_prob == pytest.approx(np.log(shares[token]), rel=1e-5, abs=1e-5)


@pytest.fixture(scope="module")
def transformers():
    module = pytest.importorskip("transformers", exc_type=ImportError)
    if not module.is_torch_available():
        pytest.skip("transformers needs a newer PyTorch")
    return module


@pytest.fixture(scope="module", params=["model", "normal", "flat", "few values"])
def logits(request, transformers):
    if request.param == "model":
        name = "distilbert/distilgpt2"
        text = "The keeper of the lighthouse lived in the United States of"
        tokens = transformers.AutoTokenizer.from_pretrained(name)(text, return_tensors="pt")
        with torch.no_grad():
            model = transformers.AutoModelForCausalLM.from_pretrained(name)
            return model(**tokens).logits[0, [0, 4, -1]]
    normal = torch.randn(1, 50_257, generator=torch.Generator().manual_seed(1))
    return {"normal": 3 * normal, "flat": 1e-3 * normal, "few values": normal.round()}[
        request.param
    ]


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16], ids=str)
@pytest.mark.parametrize("filters", FILTERS, ids=str)
def test_the_filters_are_those_of_transformers(transformers, logits, dtype, filters):
    x = logits.to(dtype)
    temperature = filters.get("temperature", 1.0)

    def count_left(slack):
        """In f64, so that the processors' own rounding decides nothing."""
        scores = transformers.TemperatureLogitsWarper(temperature)(None, x.double())
        if "top_k" in filters:
            scores = transformers.TopKLogitsWarper(filters["top_k"])(None, scores)
        if "top_p" in filters:
            scores = transformers.TopPLogitsWarper(max(filters["top_p"] + slack, 0))(None, scores)
        if "min_p" in filters:
            scores = transformers.MinPLogitsWarper(filters["min_p"])(None, scores)
        return scores.isfinite().sum(-1)

    result = lw.truncate(x, **filters)
    kept = result.isfinite()
    assert (count_left(-SLACK) <= kept.sum(-1)).all()
    assert (kept.sum(-1) <= count_left(SLACK)).all()
    assert_same(result[kept], (x.float() / temperature).to(dtype)[kept])

    tokens, log_probs = lw.sample(x, 0.6, **filters, return_log_prob=True)
    for i, (row, own) in enumerate(zip(x.double().numpy(), kept.numpy(), strict=True)):
        # transformers leaves it to an unstable sort which of some equal logits top-p keeps.
        np.testing.assert_array_equal(own, places(row) < own.sum())
        assert_drawn(row, own, temperature, 0.6, int(tokens[i]), float(log_probs[i]))


@given(random=randoms)
def test_a_batch_of_requests_that_differ(tier, random):
    rows, columns = random.integer(1, 4), random.pick(1, 37, 300, 5000)
    x = (random.pick(0, 1, 4) * random.rng.standard_normal((rows, columns))).astype(
        random.pick(*FLOATS)
    )
    mask, bitmask = random.rng.random((2, rows, columns)) < 0.8
    mask[:, 0] = bitmask[:, 0] = True
    exact = np.where(mask & bitmask, x.astype("f8"), -np.inf)
    x = random.strided(np.where(mask & bitmask, x, np.nan))
    choices = {
        "temperature": (1, 0, 0.5, 3),
        "top_k": (0, 1, 20, 10**6),
        "top_p": (1, 0, 0.35, 0.9),
        "min_p": (0, 0.1, 1),
    }
    requests = [{name: random.pick(*some) for name, some in choices.items()} for _ in range(rows)]
    options = {
        "mask": random.pick(random.mask(mask), mask.astype("i8")),
        "bitmask": random.strided(bitmask_of(bitmask)),
    }
    for name, (off, *_) in choices.items():
        numbers = [request[name] for request in requests]
        with_none = [None if number == off else number for number in numbers]
        options[name] = random.pick(random.strided(np.array(numbers)), with_none)
    uniform = [random.pick(0, random.rng.random(), 1 - 2**-53) for _ in range(rows)]

    result = lw.truncate(x, **options)
    random.check(lambda out: lw.truncate(x, **options, out=out), result)
    tokens, log_probs = lw.sample(x, uniform, **options, return_log_prob=True)
    random.check(lambda out: lw.sample(x, uniform, **options, out=out), tokens)
    for i, request in enumerate(requests):
        kept, temperature, top_p = np.isfinite(result[i]), request["temperature"], request["top_p"]
        assert (survivors(exact[i], **request | {"top_p": top_p - SLACK}) <= kept).all()
        assert (kept <= survivors(exact[i], **request | {"top_p": top_p + SLACK})).all()
        np.testing.assert_allclose(
            result[i, kept], exact[i, kept] / (temperature or 1), rtol=1e-3, atol=1e-7
        )
        assert_drawn(exact[i], kept, temperature, uniform[i], tokens[i], log_probs[i])


@pytest.mark.parametrize("columns", [40, 3000])
def test_the_draws_follow_the_distribution(columns):
    rng, draws = np.random.default_rng(4), 10_000
    row = rng.standard_normal(columns).astype("f4")
    filters = {"temperature": 0.8, "top_k": 30, "top_p": 0.9, "min_p": 0}
    tokens = lw.sample(np.broadcast_to(row, (draws, columns)), rng.random(draws), **filters)

    kept = survivors(row.astype("f8"), **filters)
    counts = np.bincount(tokens, minlength=columns)
    assert not counts[~kept].any()
    weights = np.exp(row[kept] / 0.8)
    expected = draws * weights / weights.sum()
    # Pearson's statistic has this mean, and twice that for its variance.
    freedom = kept.sum() - 1
    assert ((counts[kept] - expected) ** 2 / expected).sum() < freedom + 4 * np.sqrt(2 * freedom)


@given(random=randoms, shape=shapes(min_rank=1, max_rank=3))
def test_top_k_and_argmax_are_the_front_of_a_stable_sort(tier, random, shape):
    x = random.strided(random.numbers(shape, random.pick(*NUMBERS)))
    mask = random.bools(random.broadcastable(shape))
    k, largest = random.integer(0, shape[-1]), random.pick(True, False)
    values, indices = lw.top_k(x, k, random.mask(mask), largest)
    extremes = (lw.argmax if largest else lw.argmin)(x, random.mask(mask))
    for at in np.ndindex(shape[:-1]):
        counted = np.flatnonzero(np.broadcast_to(mask, shape)[at])
        row = x[at][counted]
        ranks = np.unique(row, return_inverse=True)[1]  # NaN is the greatest
        best = counted[np.argsort(-ranks if largest else ranks, kind="stable")][:k]
        assert indices[at].tolist() == [*best, *[-1] * (k - len(best))]
        assert_same(values[at][: len(best)], x[at][best])
        first = counted[row.argmax() if largest else row.argmin()] if len(row) else -1
        assert extremes[at] == first


@given(random=randoms)
def test_apply_token_mask(tier, random):
    shape = random.integer(1, 4), random.integer(0, 300)
    x = random.strided(random.numbers(shape, random.pick(*FLOATS)))
    # The bitmask may end before the logits do, or after.
    allowed = random.bools((shape[0], random.integer(1, 330)))
    rows = random.pick(None, random.rng.integers(shape[0], size=random.integer(0, 3)).tolist())
    expected = x.copy()
    for row in range(shape[0]) if rows is None else rows:
        expected[row, ~np.pad(allowed[row], (0, shape[1]))[: shape[1]]] = -np.inf
    assert lw.apply_token_mask(x, random.strided(bitmask_of(allowed)), rows) is x
    assert_same(x, expected)


@pytest.mark.parametrize("name", ["softmax", "log_softmax"])
@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16, torch.float16], ids=str)
@pytest.mark.parametrize("keys", [5, 70, 4500])
def test_softmax_and_its_gradient_match_torch_in_f64(name, dtype, keys):
    torch.manual_seed(3)
    x, grad = torch.randn(2, 2, 3, 5, keys).to(dtype)
    mask = torch.rand(2, 1, 1, keys) < 0.8
    mask[..., 0] = True
    options = {"mask": mask.long(), "scale": 0.25, "right": 0, "offset": keys - 5}
    hidden = ~(mask & torch.ones(5, keys, dtype=torch.bool).tril(keys - 5))
    exact = x.double().requires_grad_()
    expected = getattr(torch, name)((0.25 * exact).masked_fill(hidden, -torch.inf), -1)
    expected.backward(grad.double().masked_fill(hidden, 0))

    y = x.masked_fill(hidden, torch.nan)
    assert getattr(lw, name)(y, **options, out=y) is y
    torch.testing.assert_close(y, expected.to(dtype))
    slopes = getattr(lw, name + "_grad")(y, grad, **options)
    tolerance = 8 * torch.finfo(dtype).eps
    torch.testing.assert_close(slopes, exact.grad.to(dtype), rtol=tolerance, atol=tolerance / 4)


def test_a_left_padded_batch_gets_zeros_for_its_padding():
    y = lw.softmax(np.ones((2, 1, 3, 3), "f4"), right=0, starts=[1, 3])
    assert y[:, 0].tolist() == [[[0, 0, 0], [0, 1, 0], [0, 0.5, 0.5]], [[0, 0, 0]] * 3]


def test_empty_batches_and_rows():
    assert lw.sample(X[:0], [], top_k=[]).shape == (0,)
    assert lw.softmax(X[:, :0]).shape == (3, 0)
    assert lw.argmax(X[:, :0]).tolist() == [-1] * 3


def test_none_turns_each_filter_off():
    assert_same(lw.truncate(X, None, None, None, None), X)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"logits": np.where(X == 5, np.nan, X)}, "logits has NaN in row 1"),
        ({"logits": np.where(X == 9, np.inf, X)}, r"logits has \+inf in row 2"),
        ({"logits": X[:, :0]}, "no allowed token above -inf in row 0"),
        ({"mask": X < 8}, "no allowed token above -inf in row 2"),
        ({"bitmask": np.array([[1], [16], [1]], "i4")}, "no allowed token above -inf in row 1"),
        ({"temperature": [1, None, -1]}, "temperature is -1 in row 2"),
        ({"top_k": [1, -1, None]}, "top_k is -1 in row 1"),
        ({"top_p": [None, 1.5, 1]}, "top_p is 1.5 in row 1"),
        ({"min_p": [0, 0, np.nan]}, "min_p is nan in row 2"),
        ({"uniform": [0, 1, 0]}, "uniform is 1 in row 1"),
        ({"top_p": [0.5, 0.5]}, r"top_p has shape \[2\]"),
    ],
)
def test_an_error_names_its_row_and_nothing_is_written(options, message):
    out = np.full(3, 77)
    with pytest.raises(ValueError, match=message):
        lw.sample(**{"logits": X, "uniform": 0.5} | options, out=out)
    assert (out == 77).all()


@pytest.mark.parametrize("axis", [0, 1, -1, np.int64(1)])
@pytest.mark.parametrize(
    "call", [lw.softmax, lw.log_softmax, lw.argmax, lw.argmin, lambda x, dim: lw.top_k(x, 2, dim)]
)
def test_an_axis_does_not_pass_for_a_mask(call, axis):
    with pytest.raises(TypeError, match="the axis is always the last"):
        call(X, axis)


def test_logits_in_the_wrong_byte_order_are_named_so():
    with pytest.raises(TypeError, match="logits has dtype >f4"):
        lw.apply_token_mask(X.astype(">f4"), np.ones(1, "i4"))


def test_none_turns_a_filter_off_in_nested_lists():
    kept = lw.truncate(X.reshape(2, 2, 3), top_k=[[1, None], [None, 2]])
    assert np.isfinite(kept).sum(-1).tolist() == [[1, 3], [3, 2]]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: lw.sample(X, None), "uniform: got NoneType, needs a number"),
        (lambda: lw.top_k(X, 2, out=(X.copy(), np.empty((3, 2), "i8"))), r"out\[0\] has shape"),
        (
            lambda: lw.sample(X, 0.5, return_log_prob=True, out=(np.empty(3, "i8"), X[0].copy())),
            r"out\[1\] has shape",
        ),
    ],
)
def test_a_refusal_names_pythons_argument(call, message):
    with pytest.raises((TypeError, ValueError), match=message):
        call()


def test_padding_stays_banned_under_a_grammar_of_the_padded_size():
    xgrammar = pytest.importorskip("xgrammar")
    vocabulary = xgrammar.TokenizerInfo(["a", "b", "1"], vocab_size=40)
    matcher = xgrammar.GrammarMatcher(xgrammar.GrammarCompiler(vocabulary).compile_regex("[a-z]+"))
    bitmask = xgrammar.allocate_token_bitmask(1, 40)
    matcher.fill_next_token_bitmask(bitmask)
    logits = lw.apply_token_mask(torch.zeros(1, 40), bitmask)
    assert logits.isfinite().nonzero()[:, 1].tolist() == [0, 1]


def test_the_manuals_examples():
    manual = (Path(__file__).parents[2] / "docs" / "tokens.md").read_text().replace("```", "")
    examples = doctest.DocTestParser().get_doctest(manual, {}, "tokens.md", None, 0)
    failed, attempted = doctest.DocTestRunner().run(examples)
    assert attempted > 0
    assert failed == 0


@pytest.mark.usefixtures("transformers")
def test_the_example_writes_json_that_fits_its_schema(capsys):
    pytest.importorskip("xgrammar")
    import generate_json

    generate_json.main()
    output = capsys.readouterr().out
    record = json.loads(output.splitlines()[-1])
    assert list(record) == ["city", "country", "coastal", "millions"]
    assert re.match(generate_json.NAME["pattern"], record["city"])
    assert isinstance(record["coastal"], bool)
    assert record["millions"] in range(1, 41)
    steps = re.findall(r"^([a-z][a-z -]*?) +\d+ +\d+$", output, re.MULTILINE)
    assert steps == ["mask", "temperature", "top-k", "top-p", "draw", "all at once"]
