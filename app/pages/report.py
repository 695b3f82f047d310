"""The page about a file of reviews. Python adds up; the page's script searches and sorts."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import pydantic_core
from markupsafe import Markup

from reviewlens.pages.rendering import write_page
from reviewlens.pages.tally import Tally
from reviewlens.schemas.errors import ReviewlensError
from reviewlens.schemas.events import Event, ModelId
from reviewlens.schemas.results import Term

# A browser holds the reviews as one string, and Chromium's longest is about twice this.
MAX_PAGE_CHARACTERS = 250_000_000
_WORDS_OF_A_PRODUCT = 5


def write_report(events: Iterable[Event], path: Path, *, title: str) -> None:
    """Write one page that holds every scored review and needs no other file."""
    # Gathered once `path` is open, so that a wrong one is refused before any scoring.
    write_page("report.html", path, script="report.js", title=title, gather=lambda: _Report(events))


class _Report:
    def __init__(self, events: Iterable[Event]) -> None:
        self.total = 0
        self.overall = Tally()
        self.models: dict[ModelId, None] = {}
        self.products: dict[str | None, Tally] = {}
        self.reviews: list[Markup] = []
        size = 0
        for event in events:
            self._add(event)
            if event.status == "scored":
                self.reviews.append(_review(event))
                if (size := size + len(self.reviews[-1])) > MAX_PAGE_CHARACTERS:
                    raise ReviewlensError(
                        f"a page holds {MAX_PAGE_CHARACTERS:,} characters, which the first "
                        f"{self.total:,} reviews fill; split the file"
                    )
        if not self.total:
            raise ReviewlensError("there are no reviews to report on")

    def product_rows(self) -> Iterator[Markup]:
        for product, tally in self.products.items():
            words = {
                label: [word.spelling for word in tally.words(label, _WORDS_OF_A_PRODUCT)]
                for label in ("useful", "complex", "simple")
            }
            yield _embedded({"id": product, "counts": tally.counts, "words": words})

    def _add(self, event: Event) -> None:
        self.total += 1
        self.models[event.model] = None
        self.overall.add(event)
        if event.product_id not in self.products:
            self.products[event.product_id] = Tally()
        self.products[event.product_id].add(event)


def _review(event: Event) -> Markup:
    useful, ease = event.usefulness, event.complexity
    return _embedded(
        [
            event.product_id,
            event.review_id,
            event.text,
            useful and [useful.label, round(useful.score, 2), _spans(useful.terms), useful.rank],
            ease and [ease.label, round(ease.confidence, 3), _spans(ease.terms)],
        ]
    )


def _spans(terms: Sequence[Term]) -> list[tuple[int, int, float]]:
    return sorted((term.start, term.end, round(term.shap, 3)) for term in terms)


def _embedded(value: object) -> Markup:
    """JSON that cannot end its script element."""
    return Markup(pydantic_core.to_json(value).decode().replace("<", "\\u003c"))
