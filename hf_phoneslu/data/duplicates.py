"""Rows that hold the same recording, byte for byte or converted to another format."""

from collections.abc import Sequence

import numpy as np

from ..transcript import Transcript

# The cosine of two clips' evidence. Chosen on the benchmarks' train splits, where re-encoded clips
# lie above it, and one speaker's takes of one word below.
_SAME = 0.96
_PARTS = 3
_BLOCK = 1024


def originals(transcripts: Sequence[Transcript], digests: Sequence[str | None]) -> list[int]:
    """For each row, the first row with the same recording, which is mostly itself."""
    seen: dict[object, int] = {}
    first = [seen.setdefault(digest or row, row) for row, digest in enumerate(digests)]
    outlines = {row: x for row in seen.values() if (x := _outline(transcripts[row])) is not None}
    if not outlines:
        return first
    rows, (vectors, means, spreads) = (
        list(outlines),
        map(np.array, zip(*outlines.values(), strict=True)),
    )
    # Some recognisers' evidence has a large mean, which would make all clips alike.
    centre = means.mean(axis=0)
    if np.square(centre).sum() > spreads.mean():
        vectors -= np.tile(centre, _PARTS)
    vectors /= np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-9)
    for start in range(0, len(rows), _BLOCK):
        same = np.tril(
            vectors[start : start + _BLOCK] @ vectors[: start + _BLOCK].T > _SAME, start - 1
        )
        for index in np.flatnonzero(same.any(axis=1)):
            first[rows[start + index]] = first[rows[same[index].argmax()]]
    return [first[row] for row in first]


def _outline(transcript: Transcript) -> tuple[np.ndarray, np.ndarray, float] | None:
    """The mean evidence of each third of the speech; and the mean and variance of all of it."""
    evidence = transcript.clear_evidence
    if evidence is None or transcript.times is None or len(evidence) < 2:
        return None
    starts, ends = transcript.times[transcript.clear].T
    edges = np.linspace(starts[0], ends[-1], _PARTS + 1, dtype=np.float32)[:, None]
    overlap = (np.minimum(ends, edges[1:]) - np.maximum(starts, edges[:-1])).clip(min=1e-6)
    thirds = np.vecmat(overlap / overlap.sum(axis=1, keepdims=True), evidence)
    return thirds.ravel(), evidence.mean(axis=0), float(evidence.var(axis=0).sum())
