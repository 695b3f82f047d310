import math
from contextlib import nullcontext

import pytest
import torch
from transformers import AutoConfig, AutoModel

from reviewlens.schemas.manifest import TransformerSpec
from reviewlens.trainer import fitting
from reviewlens.trainer.assembly import from_recipe
from reviewlens.trainer.fitting import Fit
from reviewlens.trainer.layers import encoders
from reviewlens.trainer.layers.heads import Fusion
from reviewlens.trainer.recipe import load_recipe
from reviewlens.trainer.targets import targets_of
from reviewlens.trainer.workspace import Workspace
from tests.trainer.reviews import corpus


class KilledError(Exception):
    pass


class DyingWorkspace(Workspace):
    saves_left = 6

    def save(self, name, value):
        super().save(name, value)
        self.saves_left -= 1
        if not self.saves_left:
            raise KilledError


def fitted(recipe_path, workspace, **settings):
    recipe, data = load_recipe(str(recipe_path)), corpus(100)
    model = from_recipe(recipe, data.outputs, data.known_texts)
    texts, targets = [e.text for e in data.train], targets_of(data.train, model.outputs)
    training = recipe.training.model_copy(update=settings)
    return model, Fit(model, texts, targets, training, seed=0).run(data.validation, workspace)


def test_a_run_killed_within_an_epoch_ends_as_an_unbroken_one_does(
    tiny_recipe, tmp_path, monkeypatch
):
    monkeypatch.setattr(fitting, "_CHECKPOINT_SECONDS", 0)
    monkeypatch.setattr(fitting, "_CHECKPOINT_PARAMETERS_PER_SECOND", math.inf)
    settings = {"epochs": 3, "batch_size": 24, "padded": 0.3}
    unbroken, history = fitted(tiny_recipe, Workspace(tmp_path, "unbroken"), **settings)
    with pytest.raises(KilledError):
        fitted(tiny_recipe, DyingWorkspace(tmp_path, "killed"), **settings)
    assert Workspace(tmp_path, "killed").load("classifiers")["progress"]["step"] > 0
    resumed, same = fitted(tiny_recipe, Workspace(tmp_path, "killed"), **settings)
    assert same == history
    torch.testing.assert_close(resumed.state_dict(), unbroken.state_dict())


def test_a_batch_that_passes_in_parts_teaches_what_it_does_whole(
    tiny_recipe, tmp_path, monkeypatch
):
    monkeypatch.setattr(torch.nn.functional, "dropout", lambda values, *_, **__: values)
    monkeypatch.setattr(fitting, "mixed_precision", lambda _: nullcontext())
    recipe = tmp_path / "recipe.toml"
    steady = "{ attention_probs_dropout_prob = 0.0, "
    recipe.write_text(tiny_recipe.read_text().replace("{ ", steady, 1))
    histories = []
    for budget in (10_000, 50):
        monkeypatch.setattr(fitting, "token_budget", lambda _, budget=budget: budget)
        histories += fitted(recipe, Workspace(tmp_path, str(budget)), epochs=1)[1]
    whole, in_parts = histories
    assert in_parts == pytest.approx(whole, rel=1e-3)


@pytest.mark.parametrize("kind", encoders._PACKABLE)
def test_skipping_the_padding_changes_no_state(kind, monkeypatch):
    sizes = {"hidden_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2}
    body = AutoModel.from_config(AutoConfig.for_model(kind, vocab_size=50, **sizes))
    pad = body.config.pad_token_id
    spec = TransformerSpec(
        config={}, pooling="mean", folded=False, first_token=2, last_token=3, pad_token=pad
    )
    encoder = encoders.TransformerEncoder("e", spec, body).eval()
    batch = {
        "e_ids": torch.tensor([[2, 7, 3, pad, pad], [2, 8, 9, 10, 3]]),
        "e_words": torch.tensor([[-1, 0, -1, -2, -2], [-1, 0, 1, 1, -1]]),
        "spelling": torch.ones(2, 2, 1),
    }
    packed = encoder(batch)
    monkeypatch.setattr(encoders, "_PACKABLE", ())
    padded = encoder(batch)
    assert padded.states[0, 3:].any() and not packed.states[0, 3:].any()
    torch.testing.assert_close((packed.sentence, packed.words), (padded.sentence, padded.words))


def test_patience_stops_a_run_that_has_stopped_improving(tiny_recipe, tmp_path):
    still = dict.fromkeys(("transformer_rate", "ngram_rate", "head_rate"), 1e-12)
    _, history = fitted(tiny_recipe, Workspace(tmp_path), epochs=9, patience=2, **still)
    assert len(history) == 3


@pytest.mark.parametrize(("kind", "width"), [("concat", 10), ("weighted_sum", 6), ("attention", 6)])
def test_each_fusion_listens_to_both_encoders(kind, width):
    vectors = [torch.randn(3, size, requires_grad=True) for size in (6, 4)]
    fused = Fusion(kind, [6, 4])(vectors)
    fused.sum().backward()
    assert fused.shape == (3, width) and all(vector.grad.any() for vector in vectors)
