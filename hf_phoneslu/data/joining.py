"""Cached transcripts are joined to their rows, and a file of takes becomes several rows."""

import logging
import math
from collections.abc import Mapping

import numpy as np
import pyarrow as pa

from ..audio.spans import Span
from ..errors import PhonesluError
from ..labels import NONE_LABEL
from ..recognizers.base import MAX_COMMAND_SECONDS
from ..transcript import Transcript
from .arrow import as_dataset, read_transcripts, transcript_table
from .clips import Clip, clips_in, span_digest
from .takes import find_takes, take_of

logger = logging.getLogger(__name__)

_CENTRE_ROWS = 300


def with_transcripts(
    split: str, table: pa.Table, labels: list[str], found: Mapping[str, pa.RecordBatch]
) -> pa.Table:
    """A row for each clip that was read, or for each of its takes."""
    clips = [(row, clip) for row, clip in enumerate(clips_in(table)) if clip.digest in found]
    batches = [found[str(clip.digest)] for _, clip in clips]
    if not batches:
        raise PhonesluError(f"{split}: none of its clips could be read")
    heard = list(read_transcripts(as_dataset(pa.Table.from_batches(batches))))
    sample = [
        t.evidence for t in heard[:: len(heard) // _CENTRE_ROWS + 1] if t.evidence is not None
    ]
    tokens = np.concatenate(sample)
    centre = tokens.sum(axis=0, dtype=np.float32) / max(len(tokens), 1)

    rows, ids, transcripts = [], [], []
    spans: list[Span | None] = []
    for (row, clip), batch, transcript in zip(clips, batches, heard, strict=True):
        is_none = (
            "label" in table.column_names and labels[table["label"][row].as_py()] == NONE_LABEL
        )
        takes = _takes(clip, transcript, centre, is_none)
        if takes is None:
            continue
        rows += [row] * max(len(takes), 1)
        ids += [f"{clip.name}@{span}" for span in takes] or [clip.name]
        spans += [*takes] or [clip.source.span]
        if takes:
            digests = pa.array(span_digest(clip.digest, span) for span in takes)
            cut = transcript_table([take_of(transcript, span) for span in takes])
            transcripts += cut.append_column("audio_sha256", digests).to_batches()
        else:
            transcripts.append(batch)
    if not rows:
        raise PhonesluError(f"{split}: none of its clips could be read")

    joined = pa.Table.from_batches(transcripts)
    own = [c for c in table.column_names if c not in ("start", "end", "audio_sha256")]
    kept = table.select(own) if rows == list(range(len(table))) else table.select(own).take(rows)
    times = {c: pa.array([x and getattr(x, c) for x in spans], pa.float64()) for c in Span._fields}
    columns = {c: kept[c] for c in own} | {"id": pa.array(ids)} | times
    return pa.table(columns | {c: joined[c] for c in joined.column_names})


def _takes(clip: Clip, heard: Transcript, centre: np.ndarray, is_none: bool) -> list[Span] | None:
    """Empty for a single clip, and None for one that is refused."""
    assert heard.times is not None
    length = float(np.ptp(heard.times)) if len(heard) else 0
    too_long = length > MAX_COMMAND_SECONDS + 1
    if clip.takes and is_none:  # any stretch of other talk is other talk
        step, last = MAX_COMMAND_SECONDS // 3, math.ceil(heard.times.max(initial=0))
        return [Span(x, min(x + step, last)) for x in range(0, last, step)] if too_long else []
    if clip.takes and (takes := find_takes(heard, centre)):
        logger.info("%s: has %d takes", clip.name, len(takes))
        return takes
    if too_long:
        cause = f"has over {MAX_COMMAND_SECONDS} seconds of speech with no pause between takes"
        logger.error("%s: %s; give one command per clip", clip.name, cause)
        return None
    return []
