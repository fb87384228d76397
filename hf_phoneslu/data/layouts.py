"""Folders of clips and tables become rows, grouped by split."""

import logging
import os
import unicodedata
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias

from ..audio.files import clips_under, entries, files_under, is_clip
from ..audio.spans import Span
from ..errors import PhonesluError, few
from ..labels import NONE_LABEL
from . import tables
from .marks import are_numbered, read_marks, span_of
from .naming import find_in, offer, one_spelling
from .splits import split_meant
from .table_files import listed_file, metadata_in, report_unlisted, tables_in

logger = logging.getLogger(__name__)

# Beside a table's cells, it may have `takes`: whether the file may hold several of its label.
Row: TypeAlias = dict[str, Any]

_ARCHIVES = ".zip", ".tar", ".gz", ".tgz", ".bz2", ".xz", ".7z", ".rar"


def read_layout(
    source: Path, unsplit: str, label_pattern: str | None = None, *, labelled: bool = True
) -> dict[str, list[Row]]:
    """The rows of each split. Data that has no splits is filed under `unsplit`.

    Unless the rows are to be `labelled`, folders may be nested in any way.
    """
    layout = _Layout(source if source.is_dir() else source.parent, label_pattern, labelled)
    rows = layout.folder(source) if source.is_dir() else layout.file(source)
    if not rows:
        raise PhonesluError(f"{source}: holds no clips and no rows")
    if label_pattern:
        for row, label in zip(rows, one_spelling([row["label"] for row in rows]), strict=True):
            row["label"] = label
    splits = defaultdict(list)
    for row in rows:
        if "audio" in row:
            row["id"] = row.get("id") or layout.clip_id(row["audio"]) + _span_suffix(row)
            row["audio"] = {"bytes": None, "path": _checked_name(row["audio"])}
        splits[row.pop("split", None) or unsplit].append(row)
    return splits


@dataclass(frozen=True)
class _Layout:
    root: Path
    pattern: str | None
    labelled: bool

    def clip_id(self, path: Path) -> str:
        """Never an absolute path: ids go into datasets that users share."""
        inside = path.is_relative_to(self.root)
        return unicodedata.normalize(
            "NFC", path.relative_to(self.root).as_posix() if inside else path.name
        )

    def file(self, path: Path) -> list[Row]:
        if path.suffix.lower() in _ARCHIVES:
            raise PhonesluError(f"{path}: is an archive; unpack it, and give the folder")
        if path.suffix.lower() in tables.WORKBOOKS or not is_clip(path):
            return self._split_by_folder(self._table(path))
        if not read_marks(path):
            raise PhonesluError(
                f"{path}: is one recording; give a folder with a folder of clips for each label, "
                f"or mark its commands in {path.stem}.txt (Audacity) or {path.stem}.TextGrid"
            )
        return self._clip(path, None)

    def folder(self, folder: Path) -> list[Row]:
        if split_tables := [path for path in tables_in(folder) if split_meant(path.stem)]:
            return [r for t in split_tables for r in _within(t, t.stem, self._table(t))]
        if not metadata_in(folder) and (children := self._split_folders(folder)):
            return [r for c in children for r in _within(c, c.name, self._one_folder(c))]
        return self._split_by_folder(self._one_folder(folder))

    def _split_folders(self, folder: Path) -> list[Path]:
        """Empty where the folders are labels: "train" and "test" can be commands too."""
        children = entries(folder)
        named = [path for path in children if path.is_dir() and split_meant(path.name)]
        others = [path for path in children if path not in named and _holds_clips(path)]
        if others and any(map(_has_labels_of_its_own, named)):
            raise PhonesluError(
                f"{others[0]}: lies beside {named[0].name}/ but is not a train, validation or test "
                "folder; move it into one, or rename it"
            )
        return [] if others else named

    def _one_folder(self, folder: Path) -> list[Row]:
        if metadata := metadata_in(folder):
            rows = self._table(metadata)
            report_unlisted(folder, metadata, rows)
            return rows
        clips = clips_under(folder)
        tops = {clip: clip.relative_to(folder).parts[0] for clip in clips if clip.parent != folder}
        used = set(tops.values())
        if empty := [p.name for p in entries(folder) if p.is_dir() and p.name not in used]:
            logger.warning("%s: has folders that hold no clips: %s", folder, few(empty))
        if not self.labelled:
            return [row for clip in clips for row in self._clip(clip, "-")]
        rows = [row for clip in clips for row in self._clip(clip, tops.get(clip))]
        if 0 < len(loose := [row for row in rows if "label" not in row]) < len(rows):
            cause = "has no label; move it into the folder of its label"
            raise PhonesluError(f"{loose[0]['audio']}: {cause}")
        if not self.pattern:
            self._refuse_nesting(folder, [row for row in rows if row.get("takes")])
        return rows

    def _clip(self, clip: Path, folder_name: str | None) -> list[Row]:
        label = find_in(self.clip_id(clip), self.pattern, "label") if self.pattern else folder_name
        if not (marks := read_marks(clip)):
            return [{"audio": clip} | ({"label": label, "takes": True} if label else {})]
        texts = [text for _, text in marks]
        if self.pattern or not self.labelled:
            texts = [""] * len(marks)
        elif label and are_numbered(texts):
            raise PhonesluError(
                f"{clip}: its marks ({few(texts)}) may be labels, or only number the takes of "
                f"{label!r}; move it out of that folder, or give --label-pattern '([^/]+)/[^/]+$'"
            )
        if not label and "" in texts:
            start = marks[texts.index("")][0].start
            raise PhonesluError(f"{clip}: the mark at {start:.2f} s has no label")
        rows = zip(marks, texts, strict=True)
        return [{"audio": clip, "label": x or label, **span._asdict()} for (span, _), x in rows]

    def _refuse_nesting(self, folder: Path, rows: list[Row]) -> None:
        """Folders within a label's folder may be speakers, or the labels themselves."""
        parents = defaultdict(set)
        for row in rows:
            if row["label"] != NONE_LABEL:
                parents[row["label"]].add(row["audio"].parent)
        if nested := [label for label, found in parents.items() if len(found) > 1]:
            start = "^" + "[^/]+/" * (folder != self.root)
            patterns = f"{start}([^/]+)/", "([^/]+)/[^/]+$", f"{start}(.+)/"
            paths = [self.clip_id(row["audio"]) for row in rows]
            raise PhonesluError(
                f"{folder / nested[0]}: has folders within it, so the labels are unclear; "
                + "; ".join(offer(pattern, paths) for pattern in patterns)
            )

    def _table(self, table: Path) -> list[Row]:
        rows = []
        for line, cells in tables.read_table(table):
            place = f"{table}, line {line}"
            for name in ("file_name", "split", *["label"] * (not self.pattern)):
                if cells.get(name) == "":
                    raise PhonesluError(f"{place}: the {name} is empty")
            row: Row = dict(cells)
            times = row.pop("start", ""), row.pop("end", "")
            if "split" in row:
                row["split"] = split_meant(cells["split"])
                if not row["split"]:
                    cause = f"split {cells['split']!r} is not train, validation or test"
                    raise PhonesluError(f"{place}: {cause}")
            if "file_name" in row:
                row["audio"] = listed_file(table.parent, row.pop("file_name"))
                row.pop("phones", None)
                row |= span._asdict() if (span := span_of(place, *times)) else {}
            else:
                row["id"] = row.get("id") or f"{table.name}:{line}"
            if self.pattern:
                path = self.clip_id(row["audio"]) if "audio" in row else row["id"]
                row["label"] = find_in(path, self.pattern, "label")
            rows.append(row)
        return rows

    def _split_by_folder(self, rows: list[Row]) -> list[Row]:
        """Clips may lie in `train/` and `test/` at any depth, as in Hugging Face audio folders."""
        if any("split" in row or "audio" not in row for row in rows):
            return rows
        paths = [self.clip_id(row["audio"]) for row in rows]
        splits = [_split_in(path, row.get("label")) for path, row in zip(paths, rows, strict=True)]
        if all(splits):
            return [row | {"split": split} for row, split in zip(rows, splits, strict=True)]
        if held := next((split for split in splits if split not in (None, "train")), None):
            raise PhonesluError(
                f"{rows[splits.index(None)]['audio']}: lies in no split's folder, though other "
                f'clips lie in {held}/; move it into one, or give a table a "split" column'
            )
        return rows


def _split_in(path: str, label: str | None) -> str | None:
    folders = path.split("/")[:-1]
    if own := [name for name in folders if name.lower() == (label or "").lower()]:
        folders.remove(own[0])  # "test" can be a command too
    return next(filter(None, map(split_meant, folders)), None)


def _within(source: Path, name: str, rows: list[Row]) -> list[Row]:
    """A split's rows. Its own `split` column may set some aside, but never add to training."""
    split = split_meant(name)
    if split != "train" and any(row.get("split") == "train" for row in rows):
        raise PhonesluError(f'{source}: is the {split} split, but its "split" column says train')
    return [{"split": split} | row for row in rows]


def _span_suffix(row: Row) -> str:
    return f"@{Span(row['start'], row['end'])}" if "start" in row else ""


def _checked_name(path: Path) -> str:
    name = os.fspath(path)
    if name.encode(errors="replace").decode() != name:
        raise PhonesluError(f"{name!r}: the name is not UTF-8; rename it")
    return name


def _has_labels_of_its_own(folder: Path) -> bool:
    inside = entries(folder)
    return bool(metadata_in(folder)) or any(
        p.is_dir() or (is_clip(p) and read_marks(p)) for p in inside
    )


def _holds_clips(path: Path) -> bool:
    return any(map(is_clip, files_under(path))) if path.is_dir() else is_clip(path)
