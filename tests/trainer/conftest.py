import math
from collections import Counter

import pytest
import torch
from click.testing import CliRunner
from tokenizers import Tokenizer, models, pre_tokenizers, processors
from transformers import BertConfig, BertModel, PreTrainedTokenizerFast

from reviewlens.cli import main
from tests.trainer.reviews import labelled_rows, write_rows

TINY_RECIPE = """
window_tokens = 32

[encoders.bert]
pretrained = '{encoder}'
config = {{ num_hidden_layers = 1 }}
pooling = "mean"
vocabulary = 200
folded = true

[encoders.ngrams]
kind = "ngrams"
buckets = 4093
width = 8

[heads.usefulness]
encoders = ["bert", "ngrams"]
fusion = "attention"

[heads.complexity]
encoders = ["bert", "ngrams"]
gru = 8
readout = "max"

[training]
epochs = 8
batch_size = 16
transformer_rate = 2e-3
ngram_rate = 2e-2
head_rate = 1e-2
class_weights = {{ complexity = 0.5 }}
solo_weight = 0.5
padded = 0.05

[explainer]
width = 32
texts = 600
pairs = 2
epochs = 15
rate = 1e-2

[gates]
shap_texts = 15
shap_spearman = 0.5
"""


@pytest.fixture(scope="session", autouse=True)
def one_torch_thread():
    """Models this small run slower on more, and far slower on a busy machine."""
    torch.set_num_threads(1)


@pytest.fixture(scope="session")
def tiny_encoder(tmp_path_factory):
    """The folder of an untrained two-layer BERT with a SentencePiece-style vocabulary."""
    words = Counter(word.strip(".!") for row in labelled_rows(400) for word in row["text"].split())
    letters = sorted({"▁", ".", "!", *"".join(words)})
    pieces = [(special, 0.0) for special in ("<s>", "<pad>", "</s>", "<unk>")]
    pieces += [(f"▁{word}", math.log(count / words.total())) for word, count in words.items()]
    pieces += [(letter, -12.0) for letter in letters]
    tokenizer = Tokenizer(models.Unigram(pieces, unk_id=3))
    tokenizer.pre_tokenizer = pre_tokenizers.Metaspace()
    tokenizer.post_processor = processors.TemplateProcessing(
        single="<s> $A </s>", special_tokens=[("<s>", 0), ("</s>", 2)]
    )
    folder = tmp_path_factory.mktemp("encoder")
    PreTrainedTokenizerFast(
        tokenizer_object=tokenizer,
        bos_token="<s>",
        pad_token="<pad>",
        eos_token="</s>",
        unk_token="<unk>",
    ).save_pretrained(folder)
    torch.manual_seed(0)
    config = BertConfig(
        vocab_size=len(pieces),
        hidden_size=48,
        num_hidden_layers=2,
        num_attention_heads=2,
        intermediate_size=64,
        pad_token_id=1,
    )
    BertModel(config).save_pretrained(folder)
    return folder


@pytest.fixture(scope="session")
def tiny_recipe(tmp_path_factory, tiny_encoder):
    path = tmp_path_factory.mktemp("recipe") / "tiny.toml"
    path.write_text(TINY_RECIPE.format(encoder=tiny_encoder))
    return path


@pytest.fixture(scope="session")
def tiny_data(tmp_path_factory):
    return write_rows(tmp_path_factory.mktemp("data") / "reviews.jsonl", labelled_rows(900))


@pytest.fixture(scope="session")
def tiny_bundle(tmp_path_factory, tiny_recipe, tiny_data):
    """Made by `reviewlens train`; its report lies beside it. Copy it before you change it."""
    out = tmp_path_factory.mktemp("trained") / "tiny"
    report = out.with_name("report.html")
    arguments = ["train", tiny_recipe, "--data", tiny_data, "--out", out, "--report", report]
    result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return out
