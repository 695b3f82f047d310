"""Events with chosen judgements, for tests of what is done with them afterwards."""

from itertools import count

from reviewlens.schemas.events import Event

_ids = count()


def event(text, *, product=None, score=0.9, ease="not_stated", useful=None, hard=None, **fields):
    """`useful` and `hard` map words of `text` to their SHAP values for the two judgements."""
    stated = ease != "not_stated"
    return Event.model_validate(
        {
            "schema_version": 1,
            "event_id": f"e{next(_ids)}",
            "review_id": None,
            "product_id": product,
            "text": text,
            "status": "scored",
            "language": "en",
            "usefulness": {
                "label": "useful" if score >= 0.5 else "useless",
                "score": score,
                "rank": 100 * score,
                **_explanation(text, score, useful or {}),
            },
            "complexity": {
                "label": ease,
                "confidence": 0.8,
                "scores": {"not_stated": 0.1, "simple": 0.1, "complex": 0.1, ease: 0.8},
                "appraisal": None,
                **_explanation(text, 0.8, hard or {}),
                **({} if stated else {"base_value": None, "rest": None}),
            },
            "model": {"name": "test", "version": "1"},
            "source": None,
            "extra": {},
            **fields,
        }
    )


def _explanation(text, score, shares):
    terms = [
        {"term": word, "start": text.index(word), "end": text.index(word) + len(word), "shap": shap}
        for word, shap in shares.items()
    ]
    return {"base_value": 0.05, "rest": score - 0.05 - sum(shares.values()), "terms": terms}
