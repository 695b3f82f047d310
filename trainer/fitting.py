"""Fitting the classifiers."""

import copy
import math
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from tqdm import tqdm
from transformers import get_scheduler

from reviewlens.modelkit.verdicts import Floats, deciding_windows, evidence
from reviewlens.modelkit.windows import Window, window_size
from reviewlens.trainer.corpus import LABELS, Example
from reviewlens.trainer.hardware import best_device, mixed_precision, token_budget
from reviewlens.trainer.layers.encoders import TransformerEncoder
from reviewlens.trainer.measures import labels_of, macro_f1
from reviewlens.trainer.model import ReviewModel, task_of, text_logits
from reviewlens.trainer.padding import Padding
from reviewlens.trainer.recipe import Training
from reviewlens.trainer.workspace import Workspace

_CHECKPOINT = "classifiers"
# Writing a large model takes a while, so it is written less often.
_CHECKPOINT_SECONDS = 120
_CHECKPOINT_PARAMETERS_PER_SECOND = 500_000
_POOLED_BATCHES = 50
# Bounds the time spent on one text. Serving reads every window.
_MAX_WINDOWS = 8


@dataclass
class Progress:
    """How far a fit has come."""

    step: int = 0
    loss: float = 0
    """Summed over this epoch's steps."""
    history: list[dict[str, float]] = field(default_factory=list)
    """For each epoch: `loss`, and on the validation set `validation_loss` and `f1`."""
    best_state: dict[str, Tensor] = field(default_factory=dict)

    @property
    def stale_epochs(self) -> int:
        """The epochs since the best one: that of the highest F1, and then of the lowest loss."""
        merits = [(epoch["f1"], -epoch["validation_loss"]) for epoch in self.history]
        return len(merits) - 1 - merits.index(max(merits)) if merits else 0


def like_sized_batches(sizes: Sequence[int], batch_size: int, seed: Any) -> list[list[int]]:
    """Shuffled batches of indices, each of like sizes so that little of it is padding."""
    random = np.random.default_rng(seed)
    order, pool = random.permutation(len(sizes)).tolist(), batch_size * _POOLED_BATCHES
    for start in range(0, len(order), pool):
        order[start : start + pool] = sorted(order[start : start + pool], key=sizes.__getitem__)
    batches = [order[start : start + batch_size] for start in range(0, len(order), batch_size)]
    return [batches[index] for index in random.permutation(len(batches))]


class Fit(nn.Module):
    """One run of training. It carries on from the workspace's checkpoint, if there is one."""

    def __init__(
        self,
        model: ReviewModel,
        texts: Sequence[str],
        targets: Mapping[str, Floats],
        settings: Training,
        seed: int,
    ) -> None:
        """`targets` has a row of probabilities for each text; zeros mean no label."""
        super().__init__()
        torch.manual_seed(seed)
        self.model, self.settings, self.seed = model, settings, seed
        self.device = best_device()
        cut = [model.windowing.of_text(text)[:_MAX_WINDOWS] for text in texts]
        self.padding = Padding(model, cut, targets)
        self.targets = {
            output: torch.tensor(self._weighted(output, rows), device=self.device).float()
            for output, rows in targets.items()
        }
        self.solos = nn.ModuleDict(
            {
                f"{task}{index}": nn.Linear(width, len(LABELS[task]))
                for task, widths in model.vector_widths.items()
                for index, width in enumerate(widths)
                if settings.solo_weight and len(widths) > 1
            }
        )
        self.to(self.device)
        self.optimizer = torch.optim.AdamW(
            self._parameter_groups(), weight_decay=settings.weight_decay, fused=True
        )
        self.epoch_steps = math.ceil(len(texts) / settings.batch_size)
        steps = self.epoch_steps * settings.epochs
        self.schedule = get_scheduler(
            settings.schedule, self.optimizer, round(steps * settings.warmup), steps
        )
        self.progress = Progress()

    def run(self, validation: Sequence[Example], workspace: Workspace) -> list[dict[str, float]]:
        """Leave the model on the CPU with its best epoch's weights, and return the history."""
        if saved := workspace.load(_CHECKPOINT):
            self._restore(saved)
        progress, settings = self.progress, self.settings
        size = sum(parameter.numel() for parameter in self.parameters())
        interval = max(_CHECKPOINT_SECONDS, size / _CHECKPOINT_PARAMETERS_PER_SECOND)
        while (epoch := len(progress.history)) < settings.epochs:
            if progress.stale_epochs == settings.patience:
                break
            cut = self.padding.padded(settings.padded, (self.seed, epoch))
            sizes = [max(map(window_size, windows)) for windows in cut]
            batches = like_sized_batches(sizes, settings.batch_size, (self.seed, epoch))
            saved_at = time.monotonic()
            with tqdm(desc=f"Epoch {epoch + 1}", total=len(batches), initial=progress.step) as bar:
                for batch in batches[progress.step :]:
                    self._step(batch, [cut[index] for index in batch])
                    bar.update()
                    if time.monotonic() - saved_at > interval:
                        workspace.save(_CHECKPOINT, self._checkpoint())
                        saved_at = time.monotonic()
                self._end_epoch(validation)
                bar.set_postfix(progress.history[-1])
            workspace.save(_CHECKPOINT, self._checkpoint())
        self.model.load_state_dict(progress.best_state)
        self.model.cpu().eval()
        return progress.history

    def _step(self, batch: Sequence[int], cut: Sequence[Sequence[Window]]) -> None:
        self.train()
        # Long reviews pass in several parts, which bounds the memory of a step.
        tokens = sum(window_size(window) for windows in cut for window in windows)
        parts = min(len(batch), math.ceil(tokens / token_budget(self.device)))
        for part in range(parts):
            rows = batch[part::parts]
            loss = self._loss(rows, cut[part::parts]) * len(rows) / len(batch)
            loss.backward()
            self.progress.loss += loss.item()
        nn.utils.clip_grad_norm_(self.parameters(), 1.0)
        self.optimizer.step()
        self.optimizer.zero_grad()
        self.schedule.step()
        self.progress.step += 1

    def _loss(self, batch: Sequence[int], cut: Sequence[Sequence[Window]]) -> Tensor:
        """A text's label is put on its deciding window, as it is when serving."""
        with mixed_precision(self.device):
            reading = self.model.read(self.model.inputs([w for windows in cut for w in windows]))
        total = torch.zeros((), device=self.device)
        for output, targets in self.targets.items():
            strength = evidence(reading.logits[task_of(output)].numpy(force=True))
            rows = deciding_windows(strength, [len(windows) for windows in cut])
            total += nn.functional.cross_entropy(reading.logits[output][rows], targets[batch])
            for index, vector in enumerate(reading.vectors.get(output, [])):
                if (name := f"{output}{index}") in self.solos:
                    alone = self.solos[name](vector[rows].float())
                    solo_loss = nn.functional.cross_entropy(alone, targets[batch])
                    total += self.settings.solo_weight * solo_loss
        return total

    def _end_epoch(self, validation: Sequence[Example]) -> None:
        model, progress = self.model, self.progress
        with mixed_precision(self.device):
            logits = text_logits([e.text for e in validation], model.windowing, model.logits)
        scores, losses = [], []
        for task in model.heads:
            labels = labels_of(validation, task)
            if (known := labels >= 0).any():
                scores.append(macro_f1(labels[known], logits[task][known].argmax(axis=1)))
                pair = torch.tensor(logits[task][known]), torch.tensor(labels[known])
                losses.append(nn.functional.cross_entropy(*pair).item())
        progress.history.append(
            {
                "loss": progress.loss / self.epoch_steps,
                "validation_loss": sum(losses),
                "f1": sum(scores) / len(scores),
            }
        )
        progress.step, progress.loss = 0, 0
        if not progress.stale_epochs:
            progress.best_state = copy.deepcopy(model.state_dict())

    def _weighted(self, output: str, rows: Floats) -> Floats:
        powers: Mapping[Any, float] = self.settings.class_weights
        counts = rows.sum(axis=0)
        weights = counts.clip(min=1) ** -powers.get(output, 0.0)
        weighted: Floats = rows * weights * counts.sum() / (weights @ counts)
        return weighted

    def _parameter_groups(self) -> list[dict[str, Any]]:
        settings, model = self.settings, self.model
        heads = nn.ModuleList([model.heads, model.classifiers, self.solos])
        groups = [{"params": list(heads.parameters()), "lr": settings.head_rate}]
        for name, encoder in model.encoders.items():
            rate = settings.ngram_rate
            if isinstance(encoder, TransformerEncoder):
                rate = settings.transformer_rate
                encoder.body.get_input_embeddings().requires_grad_(not settings.frozen_embeddings)
            rate = settings.encoder_rates.get(name, rate)
            groups.append({"params": list(encoder.parameters()), "lr": rate})
        return groups

    def _checkpoint(self) -> dict[str, Any]:
        return {
            "weights": self.state_dict(),
            "optimizer": self.optimizer.state_dict(),
            "schedule": self.schedule.state_dict(),
            "random": torch.get_rng_state(),
            "progress": vars(self.progress),
        }

    def _restore(self, saved: Mapping[str, Any]) -> None:
        self.load_state_dict(saved["weights"])
        self.optimizer.load_state_dict(saved["optimizer"])
        self.schedule.load_state_dict(saved["schedule"])
        torch.set_rng_state(saved["random"])
        self.progress = Progress(**saved["progress"])
