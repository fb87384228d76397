"""Slots that were learnt from recordings alone. `training` fits them.

A small convolutional network spots each word of each slot's values, anywhere in the command. A
slot takes the value whose words it is surest of, so values that share words share what is learnt.
"""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from .._support.tensors import read_safetensors, write_safetensors
from ..labels import Slots
from ..transcript import Transcript
from .base import Files

DILATIONS = 1, 1, 2, 4

_ARRAYS, SLOTS_FILE = "slots.safetensors", "slots.json"
_MARGIN = 4  # frames of silence on either side


def steps_of(transcript: Transcript) -> np.ndarray | None:
    """The network's input: a row for each 80 ms, of the frames and the posteriors."""
    if transcript.frames is None or transcript.posteriors is None:
        return None
    rows = np.hstack(
        [4 * transcript.frames, np.sqrt(transcript.posteriors[:, 1:])], dtype=np.float32
    )
    rows = np.pad(rows, ((_MARGIN, _MARGIN + len(rows) % 2), (0, 0)))
    return rows[::2] + rows[1::2]


@dataclass(frozen=True)
class SlotTagger:
    values: dict[str, list[str | None]]  # of each slot, with None for its absence
    allowed: dict[str, dict[str, list[int]]]  # for each intent and slot, the values that it had
    weights: Mapping[str, np.ndarray]

    @classmethod
    def load(cls, files: Files) -> "SlotTagger":
        weights = read_safetensors(files[_ARRAYS].read_bytes())[0]
        return cls(**json.loads(files[SLOTS_FILE].read_bytes()), weights=weights)

    def save(self, folder: Path) -> None:
        write_safetensors(folder / _ARRAYS, self.weights)
        details = {"values": self.values, "allowed": self.allowed}
        (folder / SLOTS_FILE).write_text(json.dumps(details, ensure_ascii=False), encoding="utf-8")

    def slots(self, transcript: Transcript, intent: str) -> Slots | None:
        """None where the intent has slots to tell, and the transcript has no frames."""
        allowed = self.allowed[intent]
        words = None if (steps := steps_of(transcript)) is None else self.word_logits(steps)
        slots = {}
        for name, choices in allowed.items():
            if words is None and len(choices) > 1:
                return None
            scores = 0 if words is None else self.weights[f"words.{name}"][choices] @ words
            slots[name] = self.values[name][choices[int(np.argmax(scores))]]
        return {name: value for name, value in slots.items() if value is not None}

    def word_logits(self, steps: np.ndarray) -> np.ndarray:
        def linear(name: str, rows: np.ndarray) -> np.ndarray:
            return np.matvec(self.weights[f"{name}.weight"], rows) + self.weights[f"{name}.bias"]

        x = linear("first", steps)
        for number, gap in enumerate(DILATIONS):
            padded = np.pad(x, ((gap, gap), (0, 0)))
            taps = np.hstack([padded[: -2 * gap], x, padded[2 * gap :]])
            x = x + linear(f"layers.{number}", taps).clip(min=0)
        return np.logaddexp.reduce(linear("last", x))
