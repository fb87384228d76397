"""What a user wrote in a card outlives the retraining that writes the card anew.

A card ends with a comment that has a short checksum of each part that phoneslu wrote.
"""

import difflib
import re
import zlib
from typing import Any

import yaml

_STAMP = re.compile(r"^<!-- phoneslu wrote: ([0-9a-f ]*) -->\s*", re.MULTILINE)
_FRONT_MATTER = re.compile(r"\A\s*---\n(.*?)^---\n", re.MULTILINE | re.DOTALL)
# These describe the files, so an edit of them cannot hold for other files.
_DESCRIBING = "configs", "labels", "model-index"
_UNSTAMPED = "## From the earlier card"


class _Quoted(str):
    """PyYAML leaves `08` and `1e3` bare, and the Hub's parser reads them as numbers."""


yaml.add_representer(_Quoted, lambda out, x: out.represent_scalar("tag:yaml.org,2002:str", x, '"'))


def stamped(metadata: dict[str, Any], text: str) -> str:
    lines = _lines(text)
    sums = [*map(_checksum, lines), *map(_checksum, metadata.items())]
    return _joined(metadata, lines, sums)


def with_edits(new: str, earlier: str, as_saved: bool) -> str:
    """`new`, with the metadata and lines of `earlier` that phoneslu did not write.

    Without a stamp to tell, those are the lines that `new` lacks, or none if it is `as_saved`.
    """
    metadata, lines, sums = _parts(new)
    old_metadata, old_lines, old_sums = _parts(earlier)
    if as_saved and not old_sums:
        return new
    ours, theirs = old_sums or list(map(_checksum, lines)), list(map(_checksum, old_lines))
    changes = difflib.SequenceMatcher(None, ours, theirs, autojunk=False).get_opcodes()
    blocks = [
        "\n".join(old_lines[a:b]).strip("\n") for tag, _, _, a, b in changes if tag != "equal"
    ]
    added = [block for block in blocks if block and f"\n{block}\n" not in new]
    if added and not old_sums:
        added.insert(0, _UNSTAMPED)
    edited = {
        key: value
        for key, value in old_metadata.items()
        if key not in metadata or (old_sums and key not in _DESCRIBING)
        if _checksum((key, value)) not in old_sums and value != metadata.get(key)
    }
    if not added and not edited:
        return new
    body = [*lines, *(line for block in added for line in ("", block))]
    return _joined(metadata | edited, body, sums)


def _parts(card: str) -> tuple[dict[str, Any], list[str], list[str]]:
    """Its metadata, its lines, and the checksums of its stamp."""
    card = card.replace("\r\n", "\n").removeprefix("\N{BYTE ORDER MARK}")
    stamp, front = _STAMP.search(card), _FRONT_MATTER.match(card)
    try:
        metadata = dict(yaml.safe_load(front[1]) or {}) if front else {}
    except (yaml.YAMLError, TypeError, ValueError):
        metadata, front = {}, None  # so that it is kept as text
    return metadata, _lines(card[front.end() if front else 0 :]), stamp[1].split() if stamp else []


def _lines(text: str) -> list[str]:
    return [line.rstrip() for line in _STAMP.sub("", text).strip().split("\n")]


def _joined(metadata: dict[str, Any], lines: list[str], sums: list[str]) -> str:
    labels = {"labels": list(map(_Quoted, metadata["labels"]))} if "labels" in metadata else {}
    head = yaml.dump(metadata | labels, sort_keys=False, allow_unicode=True)
    stamp = f"\n\n<!-- phoneslu wrote: {' '.join(sums)} -->" * bool(sums)
    return f"---\n{head}---\n\n" + "\n".join(lines) + stamp + "\n"


def _checksum(part: object) -> str:
    return f"{zlib.crc32(repr(part).encode()) % 16**5:05x}"
