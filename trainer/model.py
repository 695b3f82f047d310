"""The whole network of a bundle, in torch."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
import torch
from tokenizers import Tokenizer
from torch import Tensor, nn
from transformers import PreTrainedModel

from reviewlens.modelkit.feeds import by_token_budget, feed
from reviewlens.modelkit.verdicts import Floats, deciding_windows, evidence
from reviewlens.modelkit.windows import Window, Windowing, window_size
from reviewlens.schemas.manifest import Architecture, NgramSpec
from reviewlens.trainer.corpus import LABELS
from reviewlens.trainer.hardware import token_budget
from reviewlens.trainer.layers.encoders import NgramEncoder, TransformerEncoder, words_present
from reviewlens.trainer.layers.heads import Explainer, Head


class Reading(NamedTuple):
    """What the classifiers make of a batch of windows."""

    logits: dict[str, Tensor]
    vectors: dict[str, list[Tensor]]
    """For each task, the vector of each of its encoders before fusion."""
    explainer_inputs: tuple[Tensor, Tensor, Tensor]


class ReviewModel(nn.Module):
    """Encoders, a head for each task and the SHAP head, with the tokenizers that feed them."""

    def __init__(
        self,
        architecture: Architecture,
        bodies: Mapping[str, PreTrainedModel],
        tokenizers: Mapping[str, Tokenizer],
    ) -> None:
        super().__init__()
        self.architecture = architecture
        self.tokenizers = tokenizers
        self.windowing = Windowing(architecture, tokenizers)
        encoders = {
            name: NgramEncoder(spec)
            if isinstance(spec, NgramSpec)
            else TransformerEncoder(name, spec, bodies[name])
            for name, spec in architecture.encoders.items()
        }
        heads: dict[str, Head] = {
            task: Head(spec, [encoders[name].width for name in spec.encoders])
            for task, spec in architecture.heads.items()
        }
        self.encoders = nn.ModuleDict(encoders)
        self.heads = nn.ModuleDict(heads)
        self.vector_widths = {task: head.widths for task, head in heads.items()}
        self.outputs = [*heads, *(["appraisal"] if architecture.appraisal else [])]
        self.classifiers = nn.ModuleDict(
            {
                output: nn.Linear(heads[task_of(output)].fusion.width, len(LABELS[output]))
                for output in self.outputs
            }
        )
        self.explainer = Explainer(
            sum(encoder.word_width for encoder in encoders.values()),
            sum(len(LABELS[task]) for task in heads),
            architecture.explainer_width,
        )

    def read(self, inputs: Mapping[str, Tensor]) -> Reading:
        """Classify a batch, without explaining it."""
        encodings = {name: encoder(inputs) for name, encoder in self.encoders.items()}
        fused: dict[str, Tensor] = {}
        vectors: dict[str, list[Tensor]] = {}
        for task, spec in self.architecture.heads.items():
            fused[task], vectors[task] = self.heads[task]([encodings[n] for n in spec.encoders])
        logits = {o: self.classifiers[o](fused[task_of(o)]).float() for o in self.outputs}
        words = torch.cat([encoding.words for encoding in encodings.values()], dim=-1)
        verdicts = torch.cat([logits[task] for task in fused], dim=-1)
        return Reading(logits, vectors, (words, verdicts, words_present(inputs)))

    def forward(self, inputs: dict[str, Tensor]) -> tuple[Tensor, ...]:
        """The exported graph: logits for each of `outputs`, then each word's shares."""
        reading = self.read(inputs)
        return *reading.logits.values(), self.explainer(*reading.explainer_inputs)

    @property
    def device(self) -> torch.device:
        """Where the weights are."""
        return next(self.parameters()).device

    def batches(self, windows: Sequence[Window]) -> list[list[int]]:
        """Indices of `windows`, in batches of like size that suit the device."""
        return list(by_token_budget(list(map(window_size, windows)), token_budget(self.device)))

    def inputs(self, windows: Sequence[Window]) -> dict[str, Tensor]:
        """The padded batch, on the model's device."""
        arrays = feed(windows, self.architecture)
        return {name: torch.from_numpy(array).to(self.device) for name, array in arrays.items()}

    @torch.no_grad()
    def logits(self, windows: Sequence[Window]) -> dict[str, Floats]:
        """A row for each window, as `Network.run` gives for the exported graph."""
        self.eval()
        logits = {output: np.zeros((len(windows), len(LABELS[output]))) for output in self.outputs}
        for batch in self.batches(windows):
            for output, rows in self.read(self.inputs([windows[i] for i in batch])).logits.items():
                logits[output][batch] = rows.cpu().numpy()
        return logits


def task_of(output: str) -> str:
    """The task whose head and deciding window an output uses."""
    return "complexity" if output == "appraisal" else output


def text_logits(
    texts: Sequence[str],
    windowing: Windowing,
    run: Callable[[Sequence[Window]], dict[str, Floats]],
) -> dict[str, Floats]:
    """A row for each text, that of its deciding window, from torch or from a graph."""
    cut = [windowing.of_text(text) for text in texts]
    logits = run([window for windows in cut for window in windows])
    counts = [len(windows) for windows in cut]
    return {
        output: rows[deciding_windows(evidence(logits[task_of(output)]), counts)]
        for output, rows in logits.items()
    }
