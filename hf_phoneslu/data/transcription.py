"""Datasets of audio become datasets of transcripts.

A clip that cannot be used is logged as an error, by name, and its row is left out.
"""

import hashlib
import logging
from collections.abc import Iterator
from pathlib import Path

import pyarrow as pa
from datasets import Dataset
from tqdm.auto import tqdm

from ..batching import windows
from ..errors import ClipError, PhonesluError
from ..phones import Transcript
from ..recognizers import Recognizer, load_recognizer
from ..storage import sha256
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
    if missing := [i for i, digest in enumerate(digests) if digest not in rows]:
        with tqdm(desc=f"Transcribing {name}", total=len(missing), unit="clip") as progress:
            for group in windows(missing, _CLIPS_PER_CACHE_FILE):
                if heard := dict(_transcribe_rows(table, group, recognizer)):
                    cache.add(list(heard), list(heard.values()))
                progress.update(len(group))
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
    table: pa.Table, rows: list[int], recognizer: Recognizer
) -> Iterator[tuple[str, Transcript]]:
    clips = [_clip(table["audio"][row]) for row in rows]
    for row, clip, heard in zip(rows, clips, recognizer.transcribe(clips), strict=True):
        name = clip if isinstance(clip, Path) else table["id"][row].as_py()
        digest = table["audio_sha256"][row].as_py()
        if isinstance(heard, ClipError):
            logger.error("%s: %s", name, heard.cause)
        elif digest != _digest(clip):
            logger.error("%s: changed while it was being read", name)
        else:
            yield digest, heard


def _clip(cell: pa.StructScalar) -> bytes | Path:
    audio = cell.as_py() or {}
    return audio.get("bytes") or (Path(audio["path"]) if audio.get("path") else b"")


def _digest(clip: bytes | Path) -> str | None:
    try:
        return sha256(clip) if isinstance(clip, Path) else hashlib.sha256(clip).hexdigest()
    except OSError:
        return None  # decoding it will name the cause
