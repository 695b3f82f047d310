"""Where a model's first weights come from: pretrained encoders, or an existing bundle."""

from collections.abc import Collection, Sequence

import torch
from safetensors.torch import load_file
from tokenizers import Tokenizer
from transformers import AutoConfig, AutoModel, AutoTokenizer, PreTrainedModel, logging

from reviewlens.modelkit.bundle import Bundle
from reviewlens.schemas.manifest import Architecture, NgramSpec, TransformerSpec
from reviewlens.trainer.int8 import dequantized
from reviewlens.trainer.model import ReviewModel
from reviewlens.trainer.recipe import Pretrained, Recipe, RecipeError
from reviewlens.trainer.vocabulary import prune


def from_recipe(recipe: Recipe, outputs: Collection[str], texts: Sequence[str]) -> ReviewModel:
    """Fresh heads for those of `outputs` that the recipe has, on vocabularies fit for `texts`."""
    heads = {task: head for task, head in recipe.heads.items() if task in outputs}
    if not heads:
        raise RecipeError(
            f"the recipe has no head for {' or '.join(outputs)}: add one, or give --from BUNDLE"
        )
    torch.manual_seed(recipe.seed)
    specs: dict[str, TransformerSpec | NgramSpec] = {}
    bodies, tokenizers = {}, {}
    for name in dict.fromkeys(name for head in heads.values() for name in head.encoders):
        if isinstance(encoder := recipe.encoders[name], Pretrained):
            specs[name], bodies[name], tokenizers[name] = _pretrained(encoder, texts)
        else:
            specs[name] = encoder
    architecture = Architecture(
        encoders=specs,
        heads=heads,
        appraisal="complexity" in heads and "appraisal" in outputs,
        window_tokens=recipe.window_tokens,
        explainer_width=recipe.explainer.width,
    )
    return ReviewModel(architecture, bodies, tokenizers)


def from_bundle(bundle: Bundle) -> ReviewModel:
    """The bundle's network, with its INT8 weights turned back into floats."""
    architecture = bundle.manifest.architecture
    bodies = {
        name: AutoModel.from_config(AutoConfig.for_model(**spec.config))
        for name, spec in architecture.transformers.items()
    }
    model = ReviewModel(architecture, bodies, bundle.tokenizers())
    stored: dict[str, torch.Tensor] = {}
    for name in bundle.manifest.checksums:
        if name.endswith(".safetensors"):
            stored |= load_file(bundle.folder / name)
    model.load_state_dict(dequantized(stored))
    return model


def _pretrained(
    encoder: Pretrained, texts: Sequence[str]
) -> tuple[TransformerSpec, PreTrainedModel, Tokenizer]:
    # It would list each layer that the recipe leaves out as unexpected.
    logging.set_verbosity_error()
    try:
        wrapper = AutoTokenizer.from_pretrained(encoder.pretrained)
        body = AutoModel.from_pretrained(encoder.pretrained, dtype=torch.float32, **encoder.config)
    except (OSError, TypeError, ValueError) as error:
        cause = str(error).strip().splitlines()[0]
        raise RecipeError(f"cannot load the encoder {encoder.pretrained}: {cause}") from error
    tokenizer = wrapper.backend_tokenizer
    tokenizer.no_padding()
    tokenizer.no_truncation()
    if encoder.vocabulary:
        embeddings = body.get_input_embeddings().weight.detach()
        tokenizer, rows = prune(
            tokenizer, embeddings, texts, encoder.vocabulary, folded=encoder.folded
        )
        body.set_input_embeddings(torch.nn.Embedding.from_pretrained(rows, freeze=False))
        body.config.vocab_size = len(rows)
    first, last = wrapper("")["input_ids"]
    spec = TransformerSpec(
        config=body.config.to_diff_dict(),
        pooling=encoder.pooling,
        folded=encoder.folded,
        first_token=first,
        last_token=last,
        pad_token=wrapper.pad_token_id,
    )
    return spec, body, tokenizer
