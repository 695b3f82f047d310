import torch
from tokenizers import Tokenizer, models, pre_tokenizers

from reviewlens.trainer.vocabulary import prune


def test_spellings_merge_by_their_use_and_unused_alphabets_go():
    pieces = ["<unk>", "▁çok", "▁Çok", "▁iyi", "▁очень", *"▁cokiy"]
    tokenizer = Tokenizer(models.Unigram([(piece, -20.0) for piece in pieces], unk_id=0))
    tokenizer.add_special_tokens(["<unk>"])
    tokenizer.pre_tokenizer = pre_tokenizers.Metaspace()
    embeddings = torch.eye(len(pieces))
    pruned, rows = prune(tokenizer, embeddings, ["çok çok çok iyi", "Çok"], 100, folded=True)
    assert set(pruned.get_vocab()) == {"<unk>", "▁cok", "▁iyi", *"▁cokiy"}
    merged = 0.75 * embeddings[1] + 0.25 * embeddings[2]
    torch.testing.assert_close(rows[pruned.token_to_id("▁cok")], merged)
    torch.testing.assert_close(rows[pruned.token_to_id("▁iyi")], embeddings[3])
