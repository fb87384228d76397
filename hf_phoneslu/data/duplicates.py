"""Rows that hold the same recording, byte for byte or converted to another format."""

from collections.abc import Sequence

import numpy as np

from ..transcript import Transcript

# Chosen on the benchmarks' train splits, where re-encoded clips lie above these cosines, and one
# speaker's takes of one word below: of two clips' outlines, and of their frames one by one.
_SAME_OUTLINE, _SAME_FRAMES = 0.985, 0.955
_WORTH_COMPARING, _MOST_COMPARED = 0.8, 3  # outlines, where there are frames to settle it
_SHIFTS = 8  # frames, either way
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
        alike = np.tril(vectors[start : start + _BLOCK] @ vectors[: start + _BLOCK].T, start - 1)
        for row, cosines in zip(rows[start:], alike, strict=False):
            near = np.flatnonzero(cosines > _WORTH_COMPARING)
            for index in near[np.argsort(-cosines[near])[:_MOST_COMPARED]]:
                if _same(transcripts[row], transcripts[rows[index]], cosines[index]):
                    first[row] = first[rows[index]]
                    break
    return [first[row] for row in first]


def _same(one: Transcript, other: Transcript, outlines: float) -> bool:
    if one.frames is None or other.frames is None:
        return outlines > _SAME_OUTLINE
    return frame_cosine(one.frames, other.frames) > _SAME_FRAMES


def frame_cosine(one: np.ndarray, other: np.ndarray) -> float:
    """At the best shift, to half a frame. Two takes never keep exactly the same time."""
    if abs(len(one) - len(other)) > 2 * _SHIFTS or min(len(one), len(other)) < 2:
        return 0
    one, other = one.astype(np.float32), other.astype(np.float32)
    smooth = other[:-2] + 2 * other[1:-1] + other[2:], other[1:] + other[:-1]
    own = one[:-2] + 2 * one[1:-1] + one[2:]
    return max(
        float(np.trace(products, shift) / max(np.linalg.norm(own) * np.linalg.norm(theirs), 1e-9))
        for theirs in smooth
        for products in [own @ theirs.T]
        for shift in range(-_SHIFTS, _SHIFTS + 1)
    )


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
