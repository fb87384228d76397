"""`check`: the clips of labelled data that need a listen."""

import functools
from dataclasses import dataclass, replace

import numpy as np
from datasets import Dataset

from ..audio.decoding import Samples
from ..data.arrow import as_table, column, label_names, read_transcripts, row_labels
from ..data.clips import row_samples, sources
from ..data.duplicates import originals
from ..data.loading import Data, load_data
from ..data.origin import choose_recognizer
from ..data.transcription import transcribe_splits
from ..labels import NONE_LABEL
from ..transcript import Transcript
from .suspects import find_suspects

_WIDTH = 128
# How near the peak, and what share of the loud samples: for a flat top, and for one that a codec
# has rippled. Chosen on the benchmarks' train splits, as they are and clipped.
_TOPS = (0.97, 0.03), (0.7, 0.27)


@dataclass(frozen=True)
class Problem:
    file: str
    problem: str


def check(
    data: Data,
    *,
    recognizer: str | None = None,
    lang: str | None = None,
    label_pattern: str | None = None,
) -> list[Problem]:
    """The clips of any split that are probably mislabelled, silent, clipped or copies."""
    corpus = load_data(data, label_pattern=label_pattern)
    chosen = choose_recognizer(corpus, recognizer, lang)
    splits = transcribe_splits(corpus.splits, chosen, keep_audio=True).values()
    files = [name for rows in splits for name in _names(rows)]
    labels = [
        x for rows in splits for x in (row_labels(rows) if label_names(rows) else [""] * len(rows))
    ]
    heard = [transcript for rows in splits for transcript in read_transcripts(rows)]
    firsts = originals(heard, [x for rows in splits for x in column(rows, "audio_sha256")])
    clipped = [flag for rows in splits for flag in _clipped_rows(rows)]
    labelled = [row for row, label in enumerate(labels) if label]
    suspects = find_suspects(
        [_with_any_evidence(heard[row]) for row in labelled],
        [labels[row] for row in labelled],
        [firsts[row] for row in labelled],
    )
    sounds_like = {labelled[index]: label for index, label in suspects.items()}

    problems = []
    for row, (file, label, first) in enumerate(zip(files, labels, firsts, strict=True)):
        found = []
        if not heard[row].phones and label != NONE_LABEL:
            found.append("no speech")
        if row in sounds_like:
            other = sounds_like[row]
            why = f"sounds like {other!r}" if other else f"unlike the other clips of {label!r}"
            found.append(f"probably mislabelled: {why}")
        if clipped[row]:
            found.append("clipped")
        if first != row:
            found.append(f"copy of {files[first]}")
        if found:
            problems.append(Problem(file, "; ".join(found)))
    return problems


def is_clipped(samples: Samples) -> bool:
    """Whether the wave is often flat at its peak, at whatever level that now is."""
    sizes = np.abs(samples)
    if not (loud := sizes[sizes > sizes.max() / 4]).size:
        return False
    peak = np.quantile(loud, 0.995)
    return any((loud > near * peak).mean() > share for near, share in _TOPS)


def _clipped_rows(dataset: Dataset) -> list[bool]:
    clipped = [False] * len(dataset)
    if "audio" in dataset.column_names:
        for row, samples in row_samples(as_table(dataset), range(len(dataset))):
            clipped[row] = is_clipped(samples)
    return clipped


def _names(dataset: Dataset) -> list[str]:
    """Paths that a player can open, where the rows are files."""
    ids = column(dataset, "id")
    if "audio" not in dataset.column_names:
        return ids
    return [
        source.name or name for source, name in zip(sources(as_table(dataset)), ids, strict=True)
    ]


def _with_any_evidence(transcript: Transcript) -> Transcript:
    """Where there is none, each phone stands for itself, as a fixed random vector."""
    if transcript.evidence is not None:
        return transcript
    vectors = [_vector(phone) for phone in transcript.candidates[:, 0]]
    return replace(transcript, evidence=np.array(vectors, np.float16).reshape(-1, _WIDTH))


@functools.cache
def _vector(phone: str) -> np.ndarray:
    return np.random.default_rng([0, *phone.encode()]).standard_normal(_WIDTH)
