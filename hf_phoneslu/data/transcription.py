"""Datasets of audio become datasets of transcripts.

A clip that cannot be used is logged as an error, by name, and its row is left out.
"""

import hashlib
import logging
import socket
from pathlib import Path

import pyarrow as pa
from datasets import Dataset

from .._support import ranks
from .._support.batching import windows
from .._support.progress import progress_bar
from ..artifacts.folders import sha256
from ..errors import ClipError, PhonesluError
from ..recognizers import Recognizer, load_recognizer
from ..transcript import Transcript
from .arrow import as_dataset, as_table, column, label_names
from .cache import TranscriptCache
from .loading import Corpus

logger = logging.getLogger(__name__)

_CLIPS_PER_CACHE_FILE = 128


def recorded_recognizer(corpus: Corpus) -> str | None:
    """The id of the recogniser that made the corpus's phones, where it says."""
    recorded = {
        name
        for dataset in corpus.splits.values()
        if "recognizer" in dataset.column_names
        for name in column(dataset, "recognizer")
    }
    if len(recorded) > 1:
        raise PhonesluError(f"{corpus.name}: mixes the phones of several recognisers")
    return recorded.pop() if recorded else None


def choose_recognizer(
    corpus: Corpus,
    requested: str | None,
    lang: str | None = None,
    default: tuple[str | None, Path | None] = (None, None),
) -> Recognizer | None:
    """The recogniser behind the corpus's phones, or None for phones of unknown origin.

    `default` names the one for audio when none is requested, and the folder that recorded it.
    """
    if recorded := recorded_recognizer(corpus):
        # The bare name of a kind or of a hub model fits any version of it.
        names = (
            None,
            recorded,
            recorded.partition(":")[0],
            recorded.partition("@")[0][len("ctc:") :],
        )
        name = recorded if requested in names else requested
        chosen = load_recognizer(name, corpus.folder, lang=lang)
        if chosen.id != recorded:
            raise PhonesluError(f"{corpus.name}: was transcribed by {recorded}, not {chosen.id}")
        return chosen
    if requested:
        return load_recognizer(requested, lang=lang)
    audio = {"audio" in dataset.column_names for dataset in corpus.splits.values()}
    if len(audio) > 1:
        raise PhonesluError(
            f"{corpus.name}: mixes audio and phones; say which --recognizer made them"
        )
    return load_recognizer(*default, lang=lang) if lang or any(audio) else None


def with_digests(dataset: Dataset) -> Dataset:
    """Add `audio_sha256` to a dataset of audio. A file that cannot be opened gets none."""
    if "audio" not in dataset.column_names or "audio_sha256" in dataset.column_names:
        return dataset
    table = as_table(dataset)
    digests = pa.array((_digest(_clip(cell)) for cell in table["audio"]), pa.string())
    return as_dataset(table.append_column("audio_sha256", digests), label_names(dataset))


def transcribe_dataset(dataset: Dataset, recognizer: Recognizer | None, name: str) -> Dataset:
    """Replace `audio` with the transcript's columns. A dataset of phones is returned as it is."""
    if "audio" not in dataset.column_names or recognizer is None:
        return dataset
    table = as_table(with_digests(dataset))
    digests = table["audio_sha256"].to_pylist()
    cache = TranscriptCache(recognizer.id)
    rows = cache.find(set(digests))
    missing = set().union(*ranks.gather([i for i, x in enumerate(digests) if x not in rows]))
    if missing:
        _transcribe_rows(table, sorted(missing), recognizer, cache, name)
        rows = cache.find(set(digests))

    kept = [digest for digest in digests if digest in rows]
    if not kept:
        raise PhonesluError(f"{name}: none of its clips could be read")
    result = table.drop_columns(["audio", "audio_sha256"]).filter([d in rows for d in digests])
    transcripts = pa.Table.from_batches(rows[digest] for digest in kept)
    for field, values in zip(transcripts.schema, transcripts.columns, strict=True):
        result = result.append_column(field, values)
    result = result.append_column("recognizer", pa.repeat(recognizer.id, len(kept)))
    return as_dataset(result, label_names(dataset))


def _transcribe_rows(
    table: pa.Table, rows: list[int], recognizer: Recognizer, cache: TranscriptCache, name: str
) -> None:
    """Ranks take a group each in turn, and every machine's cache gets all that they hear.

    The groups do not depend on the number of ranks, so neither do the batches and their rounding.
    """
    # Clips of like size are mostly of like length, which spares padding.
    rows.sort(key=lambda row: _size(_clip(table["audio"][row])))
    groups = windows(rows, min(max(len(rows) // 8, 4), _CLIPS_PER_CACHE_FILE))
    caches = ranks.gather((socket.gethostname(), cache.folder))
    writes = caches.index(caches[ranks.index()]) == ranks.index()
    with progress_bar(f"Transcribing {name}", "clip", len(rows)) as progress:
        for turn in windows(groups, ranks.count()):
            mine = turn[ranks.index()] if ranks.index() < len(turn) else []
            for heard, failures in ranks.gather(_transcribe_group(table, mine, recognizer)):
                for failure in failures:
                    logger.error("%s", failure)
                if heard and writes:
                    cache.add(list(heard), list(heard.values()))
            progress.update(sum(map(len, turn)))
    ranks.wait()


def _transcribe_group(
    table: pa.Table, rows: list[int], recognizer: Recognizer
) -> tuple[dict[str, Transcript], list[str]]:
    clips = [_clip(table["audio"][row]) for row in rows]
    transcripts, failures = {}, []
    for row, clip, heard in zip(rows, clips, recognizer.transcribe(clips), strict=True):
        name = clip if isinstance(clip, Path) else table["id"][row].as_py()
        digest = table["audio_sha256"][row].as_py()
        if isinstance(heard, ClipError):
            failures.append(f"{name}: {heard.cause}")
        elif digest != _digest(clip):
            failures.append(f"{name}: changed while it was being read")
        else:
            transcripts[digest] = heard
    return transcripts, failures


def _size(clip: bytes | Path) -> int:
    try:
        return clip.stat().st_size if isinstance(clip, Path) else len(clip)
    except OSError:
        return 0


def _clip(cell: pa.StructScalar) -> bytes | Path:
    audio = cell.as_py() or {}
    return audio.get("bytes") or (Path(audio["path"]) if audio.get("path") else b"")


def _digest(clip: bytes | Path) -> str | None:
    try:
        return sha256(clip) if isinstance(clip, Path) else hashlib.sha256(clip).hexdigest()
    except OSError:
        return None  # decoding it will name the cause
