"""How a run is cut down to the machine and the encoders at hand."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from reviewlens.trainer.recipe import Pretrained, Recipe


@dataclass(frozen=True)
class Budget:
    """Each method returns what to run, and says how that departs from what it was given."""

    epochs: int | None = None
    frozen_embeddings: bool = False
    stand_ins: Mapping[str, str] = field(default_factory=dict)
    """An encoder that cannot be had, and the one to use in its place."""

    def encoder(self, encoder: Pretrained) -> tuple[Pretrained, list[str]]:
        """`encoder`, or its stand-in."""
        if not (other := self.stand_ins.get(encoder.pretrained)):
            return encoder, []
        short = [name.rstrip("/").rpartition("/")[2] for name in (other, encoder.pretrained)]
        return encoder.model_copy(update={"pretrained": other}), [" for ".join(short)]

    def recipe(self, recipe: Recipe) -> tuple[Recipe, list[str]]:
        """Only transformers are costly, so a recipe without one is left whole."""
        transformers = {n: e for n, e in recipe.encoders.items() if isinstance(e, Pretrained)}
        if not transformers:
            return recipe, []
        encoders, training, departures = dict(recipe.encoders), recipe.training, []
        for name, encoder in transformers.items():
            encoders[name], swapped = self.encoder(encoder)
            departures += swapped
        if self.epochs and self.epochs < training.epochs:
            departures.append(f"{self.epochs} of {training.epochs} epochs")
            training = training.model_copy(update={"epochs": self.epochs})
        if self.frozen_embeddings:
            departures.append("token embeddings frozen")
            training = training.model_copy(update={"frozen_embeddings": True})
        return recipe.model_copy(update={"encoders": encoders, "training": training}), departures
