"""The one way a page is made: a template that extends `base.html`, with every value escaped."""

import base64
import hashlib
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup
from pydantic import BaseModel

from reviewlens.files.atomic import replacing

_LOADER = PackageLoader("reviewlens.pages")
environment = Environment(
    loader=_LOADER, autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
)


def write_page(template: str, path: Path, *, script: str | None = None, **values: object) -> None:
    """Render `template` to `path`, whole or not at all.

    The page can fetch nothing, and can run only `script`, a file beside the templates.
    """
    code = _LOADER.get_source(environment, script)[0] if script else ""
    digest = base64.b64encode(hashlib.sha256(code.encode()).digest()).decode()
    parts = environment.get_template(template).generate(
        script=Markup(code), script_digest=digest, **values
    )
    with replacing(path) as stream:
        stream.writelines(part.encode() for part in parts)


def page_and_figures(name: Path) -> tuple[Path, Path]:
    """Where a page goes, and the JSON beside it."""
    return name.with_suffix(".html"), name.with_suffix(".json")


def write_figures(figures: BaseModel, path: Path) -> None:
    """Write the JSON that goes beside a page, whole or not at all."""
    with replacing(path) as stream:
        stream.write(figures.model_dump_json(indent=1).encode() + b"\n")
