"""Output folders: written whole or not at all, and never over someone else's files."""

import glob
import hashlib
import json
import logging
import os
import shutil
import time
import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path, PureWindowsPath
from typing import Any

from .._support import ranks
from ..errors import MALFORMED, PhonesluError, explained, few

logger = logging.getLogger(__name__)

MANIFEST = "phoneslu.json"  # marks a folder as this package's own output
CARD = "README.md"

FORMAT_VERSIONS = {
    "model": 2,
    "exported model": 2,
    "language model": 2,
    "text model": 1,
    "tokenizer": 1,
    "space": 1,
    "dataset": 2,
    "reproduction": 1,
}

_SCRATCH_LETTERS = 8
# File browsers leave these in any folder that they show.
_DISPOSABLE = {".DS_Store", "Thumbs.db"}
# Tools reformat text files in transit, so only these are held to their checksums.
_BINARY = (".safetensors", ".parquet", ".onnx")


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def read_manifest(folder: Path, *kinds: str) -> dict[str, Any]:
    """The manifest of a saved folder of one of these kinds, once its files have proved whole."""
    manifest = _parse_manifest(folder, *kinds)
    kind = manifest["kind"]
    for name, checksum in manifest["files"].items():
        path = folder / name
        if name != CARD and not path.is_file():
            raise PhonesluError(f"{path}: missing, so the {kind} is damaged")
        if name.endswith(_BINARY) and sha256(path) != checksum:
            raise PhonesluError(f"{path}: changed since it was saved, so the {kind} is damaged")
    return manifest


def _parse_manifest(folder: Path, *kinds: str) -> dict[str, Any]:
    path, kind = folder / MANIFEST, kinds[0]
    if not path.is_file():
        raise PhonesluError(f"{folder}: not a phoneslu {kind}, as it has no {MANIFEST}")
    with explained(f"{path}: damaged", *MALFORMED):
        manifest: dict[str, Any] = json.loads(path.read_bytes())
        if manifest["kind"] not in kinds:
            raise PhonesluError(f"{folder}: holds {_a(manifest['kind'])}, not {_a(kind)}")
        kind = manifest["kind"]
        if manifest["format_version"] > FORMAT_VERSIONS[kind]:
            raise PhonesluError(
                f"{folder}: has format {manifest['format_version']}, and this release reads "
                f"up to {FORMAT_VERSIONS[kind]}; upgrade hf-phoneslu"
            )
        for name in manifest["files"]:
            if PureWindowsPath(name).anchor or ".." in PureWindowsPath(name).parts:
                raise ValueError(f"it lists {name}, which lies outside the folder")
        return manifest | {"files": dict(manifest["files"])}


def _a(kind: str) -> str:
    return f"{'an' if kind[0] in 'aeiou' else 'a'} {kind}"


def details_of(manifest: dict[str, Any]) -> dict[str, Any]:
    """What `writing` was given for it."""
    return {k: v for k, v in manifest.items() if k not in ("kind", "format_version", "files")}


def own_files(folder: Path) -> dict[str, Path]:
    """What phoneslu wrote in a saved folder, without anything that has been put beside it."""
    names = [*_parse_manifest(folder, *FORMAT_VERSIONS)["files"], MANIFEST]
    return {name: folder / name for name in names if (folder / name).is_file()}


def copy_files(files: Mapping[str, Path], folder: Path) -> None:
    for name, path in files.items():
        if name != MANIFEST:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(path, folder / name)


def check_output(folder: Path, kind: str) -> None:
    """Refuse a folder that `writing` could not replace without loss. Call it before long work."""
    if not ranks.is_main():
        return
    recover(folder)
    real = folder.resolve()
    parent = next(path for path in real.parents or [real] if path.exists())
    if not parent.is_dir() or not os.access(parent, os.W_OK):
        raise PhonesluError(f"{folder}: cannot be written, as {parent} is not a writable folder")
    if not real.exists():
        return
    if not real.is_dir():
        raise PhonesluError(f"{folder}: is a file, and the output must be a folder")
    if real == Path.cwd() or os.path.ismount(real):
        raise PhonesluError(f"{folder}: is in use and cannot be replaced; name a folder inside it")
    found = {path.name for path in real.iterdir()} - _DISPOSABLE
    if MANIFEST in found:
        found = set(_contents(real)) - {MANIFEST, *_parse_manifest(folder, kind)["files"]}
    if found:
        raise PhonesluError(
            f"{folder}: holds files that phoneslu did not write ({few(sorted(found))}); "
            "choose another folder"
        )


def _contents(folder: Path) -> list[str]:
    """All but the folders that have something in them, as relative paths."""
    leaves = (p for p in folder.rglob("*") if p.is_symlink() or p.is_file() or not any(p.iterdir()))
    return sorted(p.relative_to(folder).as_posix() for p in leaves if p.name not in _DISPOSABLE)


def claim(folder: Path, kind: str, details: dict[str, Any]) -> None:
    """Take a folder that is filled over time: a new one, or one begun with the same `details`."""
    if not (folder / MANIFEST).exists():
        with writing(folder, kind, details):
            return
    begun = _parse_manifest(folder, kind)
    for name, value in details.items():
        if begun.get(name) != value:
            raise PhonesluError(
                f"{folder}: was begun with {name} = {begun.get(name)}, not {value}; "
                "choose another folder"
            )


@contextmanager
def writing(folder: Path, kind: str, details: dict[str, Any]) -> Iterator[Path]:
    """Give an empty folder to fill, which then takes the place of `folder`, with a manifest."""
    check_output(folder, kind)
    real = folder.resolve()
    # Not `mkdtemp`, whose owner-only access would stay with the result on Windows.
    scratch = real.with_name(f".{real.name}.{uuid.uuid4().hex[:_SCRATCH_LETTERS]}")
    new, earlier = scratch / "new", scratch / "earlier"
    try:
        with explained(f"{folder}: could not be written", OSError):
            new.mkdir(parents=True)
            if real.exists():
                shutil.copymode(real, new)
            yield new
            _write_manifest(new, real, kind, details)
            check_output(folder, kind)
            if real.exists():
                real.rename(earlier)
            new.rename(real)
    finally:
        if earlier.exists() and not real.exists():
            earlier.rename(real)
        shutil.rmtree(scratch, ignore_errors=True)


def _write_manifest(new: Path, real: Path, kind: str, details: dict[str, Any]) -> None:
    files = {name: sha256(new / name) for name in _contents(new)}
    if CARD in files and (real / CARD).is_file() and sha256(real / CARD) != files[CARD]:
        _keep_card_edits(new / CARD, real)
        files[CARD] = sha256(new / CARD)
    manifest = {"kind": kind, "format_version": FORMAT_VERSIONS[kind], **details, "files": files}
    text = json.dumps(manifest, indent=2, ensure_ascii=False)
    (new / MANIFEST).write_text(text + "\n", encoding="utf-8")
    for name in files:
        # safetensors makes its files private, which shuts out a service's account.
        shutil.copymode(new / MANIFEST, new / name)


def _keep_card_edits(card: Path, earlier: Path) -> None:
    from .card_edits import with_edits  # PyYAML is no part of an export's few packages

    saved = _parse_manifest(earlier, *FORMAT_VERSIONS)["files"].get(CARD)
    content = (earlier / CARD).read_bytes()
    old = content.decode(json.detect_encoding(content), "replace")
    new = card.read_text("utf-8", "replace")
    card.write_bytes(with_edits(new, old, as_saved=sha256(earlier / CARD) == saved).encode())


def recover(folder: Path) -> None:
    """Put back an output that a run, killed between the two renames of a save, had moved aside."""
    if folder.exists():
        return
    real = folder.resolve()
    pattern = f".{glob.escape(real.name)}.{'[!.]' * _SCRATCH_LETTERS}/earlier"
    for earlier in real.parent.glob(pattern):
        time.sleep(0.2)  # a live save has finished by then
        if not real.exists() and (earlier.parent / "new").exists():
            earlier.rename(real)
            shutil.rmtree(earlier.parent)
            logger.warning("%s: a save was cut short, so what it held before is back", folder)
