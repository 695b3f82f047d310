import pytest

from reviewlens.trainer.recipe import RecipeError, load_recipe


@pytest.mark.parametrize(("name", "encoders"), [("starter", 2), ("paper", 3), ("adapt", 0)])
def test_shipped_recipes_load_by_name(name, encoders):
    assert len(load_recipe(name).encoders) == encoders


@pytest.mark.parametrize(
    ("document", "message"),
    [
        ("[training]\nepoch = 3", "training.epoch: Extra inputs"),
        ('[heads.usefulness]\nencoders = ["bert"]', r"there is no \[encoders.bert\]"),
        ('[encoders.bert]\npretrained = "x"\nfolded = true', "folded needs a vocabulary"),
        ("epochs: 3", "not UTF-8 TOML"),
    ],
)
def test_a_mistake_in_a_recipe_is_named(tmp_path, document, message):
    (tmp_path / "recipe.toml").write_text(document)
    with pytest.raises(RecipeError, match=message):
        load_recipe(str(tmp_path / "recipe.toml"))
