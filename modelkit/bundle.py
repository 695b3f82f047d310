"""Finding a bundle and checking that its files are the ones its manifest names."""

import hashlib
import re
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Literal

from pydantic import ValidationError
from tokenizers import Tokenizer

from reviewlens.schemas.errors import ReviewlensError, first_problem
from reviewlens.schemas.manifest import FORMAT_VERSION, Manifest

Device = Literal["cpu", "cuda"]

MANIFEST_FILE = "manifest.json"
STARTER = Path(__file__).parent / "starter"
_REPOSITORY = re.compile(r"(?P<name>\w[\w.-]*/\w[\w.-]*)(?:@(?P<revision>[\w./-]+))?")


class BundleError(ReviewlensError):
    """A bundle cannot be found, or cannot be trusted."""


def graph_file(device: Device) -> str:
    """The name of the graph that runs on `device`."""
    return f"{device}.onnx"


def tokenizer_file(encoder: str) -> str:
    """The name of an encoder's tokenizer."""
    return f"{encoder}.tokenizer.json"


def checksum(path: Path) -> str:
    """A file's SHA-256."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@dataclass(frozen=True)
class Bundle:
    """A folder of graphs, weights and tokenizers, and the manifest that describes them."""

    folder: Path
    manifest: Manifest

    @classmethod
    def open(cls, source: str | PathLike[str]) -> "Bundle":
        """Open `starter`, a folder or a Hugging Face repository (`owner/name[@revision]`)."""
        folder = _locate(source)
        manifest = _read_manifest(folder)
        needed = [graph_file("cpu"), *map(tokenizer_file, manifest.architecture.transformers)]
        if unchecked := [name for name in needed if name not in manifest.checksums]:
            raise BundleError(
                f"the bundle {source} is damaged: it has no checksum of {unchecked[0]}"
            )
        for name, expected in manifest.checksums.items():
            if not (folder / name).is_file() or checksum(folder / name) != expected:
                raise BundleError(
                    f"the bundle {source} is damaged: {name} is missing or fails its checksum; "
                    "copy the bundle again"
                )
        return cls(folder, manifest)

    def tokenizers(self) -> dict[str, Tokenizer]:
        """The tokenizer of each transformer."""
        return {
            name: Tokenizer.from_file(str(self.folder / tokenizer_file(name)))
            for name in self.manifest.architecture.transformers
        }


def _locate(source: str | PathLike[str]) -> Path:
    if source == "starter":
        return STARTER
    path = Path(source)
    if path.is_dir():
        return path
    repository = _REPOSITORY.fullmatch(source) if isinstance(source, str) else None
    # `models/typo` is a mistyped folder, and must not fetch a stranger's model of that name.
    if repository is None or Path(path.parts[0]).exists():
        raise BundleError(
            f"no bundle at {source}: give a folder, a Hugging Face repository or 'starter'"
        )
    return _download(repository["name"], repository["revision"])


def _download(name: str, revision: str | None) -> Path:
    from huggingface_hub import hf_hub_download, snapshot_download

    try:
        # The manifest comes first, so that a repository that is no bundle costs no download.
        folder = Path(hf_hub_download(name, MANIFEST_FILE, revision=revision)).parent
        files = list(_read_manifest(folder).checksums)
        return Path(snapshot_download(name, revision=folder.name, allow_patterns=files))
    except (OSError, ValueError) as error:
        raise BundleError(
            f"no bundle at {name}: it is not a folder, and Hugging Face gave none "
            f"({type(error).__name__})"
        ) from error


def _read_manifest(folder: Path) -> Manifest:
    path = folder / MANIFEST_FILE
    try:
        return Manifest.model_validate_json(path.read_bytes())
    except OSError as error:
        raise BundleError(f"{folder} is not a bundle: {MANIFEST_FILE}: {error.strerror}") from error
    except ValidationError as error:
        if any(problem["loc"] == ("format_version",) for problem in error.errors()):
            raise BundleError(
                f"{path} is not in bundle format {FORMAT_VERSION}; upgrade reviewlens"
            ) from error
        raise BundleError(f"{path} is damaged: {first_problem(error)}") from error
