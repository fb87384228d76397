"""Datasets of audio become datasets of transcripts.

A clip that cannot be used is logged as an error, by name, and its row is left out.
"""

import functools
import logging
import socket
from collections.abc import Mapping

import pyarrow as pa
from datasets import Dataset, DatasetDict

from .._support import ranks
from .._support.batching import windows
from .._support.progress import progress_bar
from ..errors import ClipError
from ..recognizers.base import MAX_COMMAND_SECONDS, MAX_RECORDING_SECONDS, Recognizer
from ..transcript import Transcript
from .arrow import as_dataset, as_table, label_names
from .cache import TranscriptCache
from .clips import (
    Clip,
    Source,
    by_recording,
    clips_in,
    file_digest,
    read_spans,
    span_digest,
    with_digests,
)
from .joining import with_transcripts

logger = logging.getLogger(__name__)

_CLIPS_PER_CACHE_FILE = 128
_SOURCE_COLUMNS = "audio", "start", "end", "takes"


def transcribe_splits(
    splits: Mapping[str, Dataset], recognizer: Recognizer | None, keep_audio: bool = False
) -> DatasetDict:
    """Replace `audio` with the transcript's columns. A split of phones stays as it is."""
    tables = {s: as_table(with_digests(d)) for s, d in splits.items() if "audio" in d.column_names}
    if recognizer is None or not tables:
        return DatasetDict(splits)
    jobs = [job for table in tables.values() for job in clips_in(table)]
    digests, cache = {job.digest for job in jobs if job.digest}, TranscriptCache(recognizer.id)
    found = cache.find(digests)
    missing = set().union(*ranks.gather([i for i, x in enumerate(jobs) if x.digest not in found]))
    if missing:
        _transcribe([jobs[index] for index in sorted(missing)], recognizer, cache)
        found = cache.find(digests)

    result = DatasetDict(splits)
    for split, table in tables.items():
        labels = label_names(splits[split])
        table = with_transcripts(split, table, labels, found)
        table = table.append_column("recognizer", pa.repeat(recognizer.id, len(table)))
        kept = [name for name in table.column_names if keep_audio or name not in _SOURCE_COLUMNS]
        result[split] = as_dataset(table.select(kept), labels)
    return result


def _transcribe(jobs: list[Clip], recognizer: Recognizer, cache: TranscriptCache) -> None:
    """Ranks take a group each in turn, and every machine's cache gets all that they hear.

    The groups do not depend on the number of ranks, so neither do the batches and their rounding.
    """
    groups = [[jobs[i] for i in rows] for rows in by_recording(enumerate(j.source for j in jobs))]
    for takes in (False, True):
        # Clips of like size are mostly of like length, which spares padding.
        files = [job for job in jobs if not job.source.span and job.takes == takes]
        files.sort(key=lambda job: job.source.size)
        groups += windows(files, min(max(len(files) // 8, 4), _CLIPS_PER_CACHE_FILE))
    caches = ranks.gather((socket.gethostname(), cache.folder))
    writes = caches.index(caches[ranks.index()]) == ranks.index()
    with progress_bar("Transcribing", "clip", len(jobs)) as progress:
        for turn in windows(groups, ranks.count()):
            mine = turn[ranks.index()] if ranks.index() < len(turn) else []
            for heard, failures in ranks.gather(_transcribe_group(mine, recognizer)):
                for failure in failures:
                    logger.error("%s", failure)
                if heard and writes:
                    cache.add(list(heard), list(heard.values()))
            progress.update(sum(map(len, turn)))
    ranks.wait()


def _transcribe_group(
    jobs: list[Clip], recognizer: Recognizer
) -> tuple[dict[str, Transcript], list[str]]:
    """The jobs are all of one kind: spans of one recording, files of takes, or single clips."""
    if not jobs:
        return {}, []
    if jobs[0].source.span:
        outcomes = _transcribe_spans([job.source for job in jobs], recognizer)
    else:
        limit = MAX_RECORDING_SECONDS if jobs[0].takes else MAX_COMMAND_SECONDS
        outcomes = list(recognizer.transcribe((j.source.file for j in jobs), max_seconds=limit))
    transcripts, failures, digest = {}, [], functools.lru_cache(1)(file_digest)
    for job, heard in zip(jobs, outcomes, strict=True):
        file, span = job.source.file, job.source.span
        name = job.source.name or job.name
        if isinstance(heard, ClipError):
            failures.append(f"{name}: {heard.cause}")
        elif not job.digest or job.digest != span_digest(digest(file), span):
            failures.append(f"{name}: changed while it was being read")
        else:
            transcripts[job.digest] = heard
    return transcripts, failures


def _transcribe_spans(group: list[Source], recognizer: Recognizer) -> list[Transcript | ClipError]:
    outcomes: list[Transcript | ClipError] = []
    for clips in windows(read_spans(group, recognizer.sample_rate), _CLIPS_PER_CACHE_FILE):
        heard = recognizer.transcribe([clip for clip in clips if isinstance(clip, dict)])
        outcomes += [clip if isinstance(clip, ClipError) else next(heard) for clip in clips]
    return outcomes
