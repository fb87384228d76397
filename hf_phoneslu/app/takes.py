"""The folder of recordings that the page fills: a folder for each label, a file for each take."""

import os
import re
import time
import unicodedata
import uuid
from pathlib import Path, PurePath
from typing import Any

from ..audio.decoding import SAMPLE_RATE, load_audio
from ..audio.files import SOUND_SUFFIXES, entries, is_clip, on_disk
from ..audio.speech import could_be_speech
from ..data.table_files import tables_in
from ..errors import PhonesluError
from ..recognizers.base import MAX_COMMAND_SECONDS

_DELETED = ".deleted"  # hidden, so training passes over it
_LONGEST_LABEL = 200  # bytes
# What some file system would refuse, change, hide, or take for another place.
_UNSAFE = (
    r'[<>:"/\\|?*]|^[.~]|\.$|^(con|prn|aux|nul|com\d|lpt\d)(\.|$)|^(__macosx|@eadir|thumbs\.db)$'
)


class Takes:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        if folder.exists() and not folder.is_dir():
            raise PhonesluError(f"{folder}: is a file, and the recordings need a folder")
        train = folder / "train"
        has_splits = train.is_dir() and any(path.is_dir() for path in entries(train))
        self._root = train if has_splits else folder
        for place in filter(Path.is_dir, {folder, self._root}):
            if tables := [x for x in tables_in(place) if x.stem.lower() in ("metadata", "train")]:
                raise PhonesluError(f"{tables[0]}: would not list new takes; choose another folder")

    def listing(self) -> list[dict[str, Any]]:
        def names(folder: Path) -> list[str]:
            return [x.name for x in entries(folder) if is_clip(x)] if folder.is_dir() else []

        return [
            {"label": x.name, "takes": names(x), "deleted": names(self._root / _DELETED / x.name)}
            for x in (entries(self._root) if self._root.is_dir() else [])
            if x.is_dir()
        ]

    def ever_deleted(self) -> set[str]:
        """The labels whose takes the user has thrown out."""
        return {path.name for path in (self._root / _DELETED).glob("*")}

    def add_label(self, label: str) -> None:
        label = unicodedata.normalize("NFC", " ".join(label.split()))
        if not any(x["label"].casefold() == label.casefold() for x in self.listing()):
            self._inside(_checked(label)).mkdir(parents=True, exist_ok=True)

    def remove_label(self, label: str) -> None:
        """Only one with no takes, as a slip of the keyboard leaves."""
        if any((folder := self._label(label)).iterdir()):
            raise PhonesluError(f"{label}: still has takes; delete them first")
        folder.rmdir()

    def add(self, label: str, content: bytes, name: str) -> None:
        if not could_be_speech(load_audio(content, max_seconds=MAX_COMMAND_SECONDS), SAMPLE_RATE):
            raise PhonesluError("no speech was heard, so the take was not kept")
        suffix = PurePath(name).suffix.lower()
        name = f"{time.strftime('%Y%m%d-%H%M%S')}-{uuid.uuid4().hex[:6]}"
        path = self._label(label) / (name + (suffix if suffix in SOUND_SUFFIXES else ".wav"))
        with (unfinished := path.with_name(f".{name}.part")).open("xb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        unfinished.rename(path)

    def path(self, label: str, name: str, deleted: bool = False) -> Path:
        folder = self._label(label, deleted)
        if not folder.is_dir() or name not in (
            path.name for path in entries(folder) if is_clip(path)
        ):
            raise PhonesluError(f"{label}: has no take {name!r}")
        return self._inside(folder.relative_to(self._root) / name)

    def move(self, label: str, name: str, restore: bool) -> None:
        """Out of training's sight, or back. Nothing is ever erased or replaced."""
        source, target = self.path(label, name, restore), self._label(label, not restore) / name
        target.parent.mkdir(parents=True, exist_ok=True)
        if os.path.lexists(target):
            target = target.with_stem(f"{target.stem}-{uuid.uuid4().hex[:6]}")
        source.rename(target)

    def _label(self, label: str, deleted: bool = False) -> Path:
        if not self._root.is_dir() or label not in (
            x.name for x in entries(self._root) if x.is_dir()
        ):
            raise PhonesluError(f"there is no command {label!r}")
        return self._inside(Path(_DELETED, label) if deleted else label)

    def _inside(self, relative: str | Path) -> Path:
        if (
            not (path := on_disk(self._root / relative))
            .resolve()
            .is_relative_to(self.folder.resolve())
        ):
            raise PhonesluError(f"{relative}: leads outside the folder of recordings")
        return path


def _checked(label: str) -> str:
    if not label or len(label.encode(errors="replace")) > _LONGEST_LABEL:
        raise PhonesluError(f"a command needs a name, of {_LONGEST_LABEL} bytes at most")
    if re.search(_UNSAFE, label, re.IGNORECASE) or any(
        unicodedata.category(c) in ("Cc", "Cs") for c in label
    ):
        raise PhonesluError(
            f'{label!r} cannot name a folder; leave out <>:"/\\|?* and dots at its ends'
        )
    return label
