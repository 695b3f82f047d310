import pytest
import torch

from reviewlens.trainer import fitting
from reviewlens.trainer.assembly import from_recipe
from reviewlens.trainer.fitting import Fit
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
    settings = {"epochs": 3, "batch_size": 24, "padded": 0.3}
    unbroken, history = fitted(tiny_recipe, Workspace(tmp_path, "unbroken"), **settings)
    with pytest.raises(KilledError):
        fitted(tiny_recipe, DyingWorkspace(tmp_path, "killed"), **settings)
    assert Workspace(tmp_path, "killed").load("classifiers")["progress"]["step"] > 0
    resumed, same = fitted(tiny_recipe, Workspace(tmp_path, "killed"), **settings)
    assert same == history
    torch.testing.assert_close(resumed.state_dict(), unbroken.state_dict())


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
