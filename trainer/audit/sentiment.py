"""A sentiment model's reading of each class: labels that only follow the tone add nothing."""

from collections import Counter
from collections.abc import Mapping, Sequence

from transformers import pipeline

from reviewlens.modelkit.language import identifier
from reviewlens.schemas.errors import ReviewlensError
from reviewlens.trainer.audit.findings import Sentiment
from reviewlens.trainer.audit.labels import drawn
from reviewlens.trainer.corpus import Example
from reviewlens.trainer.hardware import best_device, mixed_precision

_BATCH_SIZE = 16
_MAX_TOKENS = 256


def sentiment_by_class(
    classes: Mapping[str, Sequence[Example]], model: str, limit: int
) -> Sentiment | None:
    """The tones of at most `limit` English reviews of each class; None if there are none."""
    chosen = {
        label: sorted(drawn([e for e in members if _english(e)], limit), key=len)
        for label, members in classes.items()
    }
    if not any(chosen.values()):
        return None
    try:
        classify = pipeline("text-classification", model, device=best_device())
    except (OSError, ValueError) as error:
        cause = str(error).strip().splitlines()[0]
        raise ReviewlensError(f"cannot load the sentiment model {model}: {cause}") from error
    tones = list((classify.model.config.id2label or {}).values())
    counts = {}
    for label, texts in chosen.items():
        with mixed_precision(best_device()):
            read = classify(texts, batch_size=_BATCH_SIZE, truncation=True, max_length=_MAX_TOKENS)
        tally = Counter(verdict["label"] for verdict in read)
        counts[label] = [tally[tone] for tone in tones]
    return Sentiment(tones=[tone.lower() for tone in tones], counts=counts)


def _english(example: Example) -> bool:
    stated = [group for group in example.groups if group.startswith("language=")]
    language = stated[0].partition("=")[2] if stated else identifier().classify(example.text)[0]
    return str(language)[:2].lower() == "en"
