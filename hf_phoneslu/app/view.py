"""An answer as HTML: the intent, the scores, and the phones along the waveform."""

import numpy as np

from .._support.pages import render
from ..audio.decoding import SAMPLE_RATE, Samples
from ..inference.explaining import Explanation

_SHOWN_SCORES = 5
_WIDTH = 760
_MARGIN_SECONDS = 0.25


def answer_html(explained: Explanation, samples: Samples, threshold: float) -> str:
    segments, seconds = explained.segments, len(samples) / SAMPLE_RATE
    start = max(segments[0].start - _MARGIN_SECONDS, 0) if segments else 0
    end = min(segments[-1].end + _MARGIN_SECONDS, seconds) if segments else seconds
    zoom, strongest = _WIDTH / (end - start), max([1e-3, *map(abs, explained.influence)])
    phones = [
        {
            "phone": segment.phone,
            "x": round((segment.start - start) * zoom, 1),
            "width": round((segment.end - segment.start) * zoom, 1),
            "influence": influence,
            "shade": round(abs(influence) / strongest, 2),
        }
        for segment, influence in zip(segments, explained.influence, strict=True)
    ]
    shown = samples[int(start * SAMPLE_RATE) : int(end * SAMPLE_RATE) + 1]
    return render(
        "app/answer.html",
        answer=explained.prediction,
        scores=list(explained.prediction.scores.items())[:_SHOWN_SCORES],
        threshold=threshold,
        phones=phones,
        width=_WIDTH,
        peaks=_peaks(shown, _WIDTH // 2),
        span=(start, end),
    )


def _peaks(samples: Samples, count: int) -> list[float]:
    sizes = np.abs(samples - samples.mean())
    peaks = np.array([part.max(initial=0) for part in np.array_split(sizes, count)], float)
    return (peaks / max(peaks.max(), 1e-9)).tolist()
