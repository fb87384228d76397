"""Folders of clips and tables become rows, grouped by split."""

import logging
import os
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any, TypeAlias

from ..audio.files import clips_under, entries, files_under, is_clip
from ..errors import PhonesluError, few
from . import tables
from .splits import split_named

logger = logging.getLogger(__name__)

Row: TypeAlias = dict[str, Any]
# A row, and its split where the layout gives one.
Placed: TypeAlias = tuple[str | None, Row]


def read_layout(source: Path, unsplit: str) -> dict[str, list[Row]]:
    """The rows of each split. Data that has no splits is filed under `unsplit`."""
    root = source if source.is_dir() else source.parent
    placed = _folder_rows(source) if source.is_dir() else _table_rows(source)
    splits = defaultdict(list)
    for split, row in placed:
        if "audio" in row:
            row["id"] = row.get("id") or _clip_id(row["audio"], root)
            row["audio"] = {"bytes": None, "path": _checked_name(row["audio"])}
        splits[split or unsplit].append(row)
    if not splits:
        raise PhonesluError(f"{source}: holds no clips and no rows")
    return splits


def _clip_id(path: Path, root: Path) -> str:
    """Never an absolute path: ids go into datasets that users share."""
    return path.relative_to(root).as_posix() if path.is_relative_to(root) else path.name


def _checked_name(path: Path) -> str:
    name = os.fspath(path)
    if name.encode(errors="replace").decode() != name:
        raise PhonesluError(f"{name!r}: the name is not UTF-8; rename it")
    return name


def _tables_in(folder: Path) -> list[Path]:
    return [path for path in entries(folder) if path.suffix.lower() in tables.SUFFIXES]


def _metadata_in(folder: Path) -> Path | None:
    found = [path for path in _tables_in(folder) if path.stem.lower() == "metadata"]
    if len(found) > 1:
        raise PhonesluError(f"{folder}: has both {found[0].name} and {found[1].name}; keep one")
    return found[0] if found else None


def _folder_rows(folder: Path) -> Iterator[Placed]:
    if split_tables := [path for path in _tables_in(folder) if split_named(path.stem)]:
        for table in split_tables:
            yield from ((split_named(table.stem), row) for _, row in _table_rows(table))
    elif not _metadata_in(folder) and (split_folders := _split_folders(folder)):
        for child in split_folders:
            yield from ((split_named(child.name), row) for _, row in _one_folder_rows(child))
    else:
        yield from _one_folder_rows(folder)


def _split_folders(folder: Path) -> list[Path]:
    """Empty where the folders are labels: "train" and "test" can be commands too."""
    children = entries(folder)
    named = [path for path in children if path.is_dir() and split_named(path.name)]
    others = [path for path in children if path not in named and _holds_clips(path)]
    nested = any(_metadata_in(path) or any(p.is_dir() for p in entries(path)) for path in named)
    if nested and others:
        raise PhonesluError(
            f"{others[0]}: lies beside {named[0].name}/ but is not a train, validation or test "
            "folder; move it into one"
        )
    return [] if others else named


def _holds_clips(path: Path) -> bool:
    return any(map(is_clip, files_under(path))) if path.is_dir() else is_clip(path)


def _one_folder_rows(folder: Path) -> Iterator[Placed]:
    if metadata := _metadata_in(folder):
        placed = list(_table_rows(metadata))
        _report_unlisted(folder, metadata, placed)
        yield from placed
        return
    clips = clips_under(folder)
    loose = [clip for clip in clips if clip.parent == folder]
    if loose and len(loose) < len(clips):
        raise PhonesluError(f"{loose[0]}: has no label; move it into the folder of its label")
    used = {clip.relative_to(folder).parts[0] for clip in clips}
    if empty := [path.name for path in entries(folder) if path.is_dir() and path.name not in used]:
        logger.warning("%s: has folders that hold no clips: %s", folder, few(empty))
    for clip in clips:
        label = {} if loose else {"label": clip.relative_to(folder).parts[0]}
        yield None, {"audio": clip, **label}


def _report_unlisted(folder: Path, table: Path, placed: list[Placed]) -> None:
    listed = {os.path.normpath(row["audio"]) for _, row in placed if "audio" in row}
    clips = (path for path in files_under(folder) if is_clip(path))
    if unlisted := [path.name for path in clips if os.path.normpath(path) not in listed]:
        logger.warning("%s: does not list, so these are not used: %s", table, few(unlisted))


def _table_rows(table: Path) -> list[Placed]:
    placed: list[Placed] = []
    for line, cells in tables.read_table(table):
        for name in ("file_name", "label", "split"):
            if cells.get(name) == "":
                raise PhonesluError(f"{table}, line {line}: the {name} is empty")
        row: Row = dict(cells)
        split = row.pop("split", None)
        if split and not split_named(split):
            raise PhonesluError(
                f"{table}, line {line}: split {split!r} is not train, validation or test"
            )
        if "file_name" in row:
            row["audio"] = table.parent / row.pop("file_name").replace("\\", "/")
            row.pop("phones", None)
        else:
            row["id"] = row.get("id") or f"{table.name}:{line}"
        placed.append((split and split_named(split), row))
    return _split_by_folder(table.parent, placed)


def _split_by_folder(root: Path, placed: list[Placed]) -> list[Placed]:
    """One table may list the clips of `train/` and `test/`, as in Hugging Face audio folders."""
    if any(split or "audio" not in row for split, row in placed):
        return placed
    folders = [_clip_id(row["audio"], root).split("/")[:-1] for _, row in placed]
    splits = [next(filter(None, map(split_named, parts)), None) for parts in folders]
    if not all(splits):
        return placed
    return [(split, row) for split, (_, row) in zip(splits, placed, strict=True)]
