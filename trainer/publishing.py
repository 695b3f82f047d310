"""Putting a validated bundle in its place, without endangering what is there."""

from pathlib import Path
from tempfile import mkdtemp

from reviewlens.modelkit.bundle import MANIFEST_FILE, Bundle, BundleError
from reviewlens.trainer.card import CARD_FILE


def check_replaceable(out: Path) -> None:
    """Raise `BundleError` unless `out` is new, empty, or holds a bundle and nothing else."""
    if not out.exists():
        return
    if out.is_mount():
        raise BundleError(f"{out} is a mount point and cannot be replaced; name a folder inside it")
    own = set()
    if (out / MANIFEST_FILE).exists():
        own = {MANIFEST_FILE, CARD_FILE, *Bundle.open(out).manifest.checksums}
    if others := sorted({path.name for path in out.iterdir()} - own):
        raise BundleError(
            f"{out} holds {others[0]}, which is no part of a bundle; choose another --out"
        )


def publish(bundle: Bundle, card: str, out: Path) -> None:
    """Move the staged `bundle` to `out`. Only now does it get the manifest that makes it load."""
    check_replaceable(out)
    (bundle.folder / CARD_FILE).write_text(card, encoding="utf-8")
    manifest = bundle.manifest.model_dump_json(indent=1) + "\n"
    (bundle.folder / MANIFEST_FILE).write_text(manifest, encoding="utf-8")
    if out.exists():
        out.rename(mkdtemp(prefix="replaced-", dir=bundle.folder.parent))
    bundle.folder.rename(out)
