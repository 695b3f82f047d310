"""Score product reviews for usefulness and complexity, with the SHAP terms that say why."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from reviewlens.explanations import to_explanation
    from reviewlens.modelkit.scorer import Scorer
    from reviewlens.plugin import attach
    from reviewlens.schemas.errors import ReviewlensError
    from reviewlens.schemas.events import Event
    from reviewlens.schemas.results import Result

__all__ = ["Event", "Result", "ReviewlensError", "Scorer", "attach", "to_explanation"]

_HOMES = {
    "Event": "schemas.events",
    "Result": "schemas.results",
    "ReviewlensError": "schemas.errors",
    "Scorer": "modelkit.scorer",
    "attach": "plugin",
    "to_explanation": "explanations",
}


def __getattr__(name: str) -> object:
    # Imported on first use, so that `--help` and readers of the schema load no runtime.
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
