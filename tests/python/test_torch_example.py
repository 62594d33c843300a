"""examples/fine_tune.py, on a tiny model that needs no download."""

from argparse import Namespace

import fine_tune
import pytest
import tokenizers
import torch
import transformers


@pytest.mark.skipif(
    not transformers.is_torch_available(), reason="transformers needs a newer torch"
)
def test_each_loss_gives_the_same_falling_curve(tmp_path):
    words = ["<end>", "<other>", "the", "a", "is", "of", "to", ".", ","]
    vocabulary = tokenizers.models.WordLevel({word: i for i, word in enumerate(words)}, "<other>")
    tokenizer = tokenizers.Tokenizer(vocabulary)
    tokenizer.pre_tokenizer = tokenizers.pre_tokenizers.Whitespace()
    wrapped = transformers.PreTrainedTokenizerFast(tokenizer_object=tokenizer, eos_token="<end>")
    wrapped.save_pretrained(tmp_path)
    torch.manual_seed(0)
    config = transformers.GPT2Config(vocab_size=len(words), n_embd=128, n_layer=1, n_head=2)
    transformers.GPT2LMHeadModel(config).save_pretrained(tmp_path)

    options = Namespace(model=tmp_path, steps=6, batch=4, length=96)
    assert not all(batch.attention_mask.all() for batch in fine_tune.batches(options))
    wanted, *curves = (fine_tune.train(name, options)[0] for name in fine_tune.LOSSES)
    assert wanted[-1] < wanted[0] - 0.1
    assert curves == [pytest.approx(wanted, rel=1e-4)] * 2
