"""Transcripts kept by audio content and recogniser.

Each batch is an Arrow file of its own that appears whole or not at all. So a killed run resumes
where it stopped, and runs can share the cache with no lock.
"""

import os
import uuid
from collections.abc import Collection, Sequence
from urllib.parse import quote

import pyarrow as pa

from ..artifacts.downloads import cache_folder
from ..errors import explained
from ..transcript import Transcript
from .arrow import transcript_table

# Raise this when the same recogniser would give another transcript for the same file.
_VERSION = 4


class TranscriptCache:
    def __init__(self, recognizer_id: str) -> None:
        name = quote(recognizer_id.replace(":", "-"), safe="")
        self.folder = cache_folder() / f"transcripts-{_VERSION}" / name

    def find(self, digests: Collection[str]) -> dict[str, pa.RecordBatch]:
        """The memory-mapped row of each digest that has been stored."""
        rows: dict[str, pa.RecordBatch] = {}
        for path in sorted(self.folder.glob("*.arrow")):
            try:
                with pa.memory_map(os.fspath(path)) as file:
                    batch = pa.ipc.open_file(file).get_batch(0)
                batch.validate()
            except (pa.ArrowInvalid, OSError):
                continue  # its clips are simply transcribed again
            stored = batch["audio_sha256"].to_pylist()
            rows |= {d: batch.slice(i, 1) for i, d in enumerate(stored) if d in digests}
        return rows

    def add(self, digests: Sequence[str], transcripts: Sequence[Transcript]) -> None:
        table = transcript_table(transcripts).append_column("audio_sha256", pa.array(digests))
        unfinished = self.folder / f"{uuid.uuid4().hex}.part"
        with explained(f"{self.folder}: cannot write the cache; PHONESLU_CACHE moves it", OSError):
            # Evidence can reveal a voice, so other accounts are kept out.
            self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            try:
                with pa.ipc.new_file(os.fspath(unfinished), table.schema) as writer:
                    writer.write_table(table)
                unfinished.rename(unfinished.with_suffix(".arrow"))
            finally:
                unfinished.unlink(missing_ok=True)
