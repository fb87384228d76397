"""What a recogniser heard."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace

import numpy as np
from numpy.typing import NDArray

NO_PHONE = ""
FRAME_FIELDS = "frames", "posteriors", "frame_times"


def split_phones(text: str) -> list[str]:
    """NFC, so that `ã` is one phone however it was typed. NFKC would turn `tʰ` into `th`."""
    return unicodedata.normalize("NFC", text).split()


@dataclass(frozen=True)
class Segment:
    """One phone. Times are seconds from the start of the recording."""

    phone: str
    start: float
    end: float
    probability: float
    alternatives: dict[str, float]


@dataclass(frozen=True, eq=False)
class Transcript:
    """A row of tokens, each with its likeliest phones, best first.

    `NO_PHONE` is the candidate for nothing having been said. A token where it is best holds a sound
    that was barely heard: it is no part of `phones`, but the classifier still sees it.
    """

    candidates: np.ndarray  # (tokens, candidates), of str
    probabilities: NDArray[np.float32]  # (tokens, candidates)
    times: NDArray[np.float32] | None = None  # (tokens, 2)
    evidence: NDArray[np.float16] | None = None  # (tokens, width): the encoder's view of each token
    # What the search goes by. Only the shipped recogniser gives them.
    frames: NDArray[np.float16] | None = None  # (frames, width): the evidence before pooling
    posteriors: NDArray[np.float16] | None = None  # (frames, 1 + phones), with the blank first
    frame_times: NDArray[np.float32] | None = None  # (frames, 1)

    @classmethod
    def from_phones(cls, text: str) -> "Transcript":
        """The plain case: certain phones, with no times and no evidence."""
        candidates = np.array(split_phones(text), dtype=object).reshape(-1, 1)
        return cls(candidates, np.ones(candidates.shape, np.float32))

    @classmethod
    def join(cls, parts: Sequence["Transcript"]) -> "Transcript":
        """The tokens of transcripts from one recogniser, end to end."""
        if len(parts) == 1:
            return parts[0]
        names = [field.name for field in fields(cls) if getattr(parts[0], field.name) is not None]
        return cls(**{name: np.concatenate([getattr(p, name) for p in parts]) for name in names})

    def shifted(self, seconds: float) -> "Transcript":
        times = {
            name: x for name in ("times", "frame_times") if (x := vars(self)[name]) is not None
        }
        return replace(
            self, **{name: (x + np.float32(seconds)).clip(0) for name, x in times.items()}
        )

    def during(self, start: float, end: float, inside: bool = True) -> "Transcript":
        """The part between two times, or else all the rest."""

        def chosen(name: str) -> np.ndarray:
            times = self.frame_times if name in FRAME_FIELDS else self.times
            assert times is not None
            return ((times.mean(axis=1) >= start) & (times.mean(axis=1) < end)) == inside

        return Transcript(**{k: v[chosen(k)] for k, v in vars(self).items() if v is not None})

    def __len__(self) -> int:
        return len(self.candidates)

    @property
    def clear(self) -> NDArray[np.bool_]:
        """Which tokens are phones of `phones`."""
        return self.candidates[:, 0] != NO_PHONE

    @property
    def clear_evidence(self) -> NDArray[np.float32] | None:
        """The evidence of those tokens, or None if there is none."""
        if self.evidence is None or not (clear := self.clear).any():
            return None
        return self.evidence[clear].astype(np.float32)

    @property
    def phones(self) -> str:
        return " ".join(self.candidates[self.clear, 0])

    @property
    def segments(self) -> list[Segment]:
        """The phones of `phones` with their times; empty for a transcript that has no times."""
        if self.times is None:
            return []
        tokens = zip(
            self.candidates,
            self.probabilities.astype(float).round(3).tolist(),
            self.times.astype(float).round(2).tolist(),
            strict=True,
        )
        return [
            Segment(best, start, end, p, {c: q for c, q in zip(rest, qs, strict=True) if c and q})
            for (best, *rest), (p, *qs), (start, end) in tokens
            if best != NO_PHONE
        ]
