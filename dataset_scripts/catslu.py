"""CATSLU: Mandarin requests to an assistant, with each one's domain as its intent."""

import json
import logging
import random
from collections import Counter, defaultdict
from pathlib import Path
from typing import Any

from hf_phoneslu.audio.decoding import load_audio
from hf_phoneslu.errors import ClipError, PhonesluError, explained
from hf_phoneslu.recognizers.base import MAX_COMMAND_SECONDS

from .base import CorpusBuilder, Row, Splits
from .released import read_table, released_file, transcript

logger = logging.getLogger(__name__)

# In the order of the released files' label numbers.
INTENTS = {"map": "navigation", "music": "music", "video": "video", "weather": "weather"}

_RELEASED = "Datasets/catslu_v2/preprocessed"
_RAW_FILES = {
    "train": "catslu_traindev/data/{}/train.json",
    "validation": "catslu_traindev/data/{}/development.json",
    "test": "catslu_test/data/{}/test.json",
}
# The paper's split, in utterances from the start of a file and before any is dropped.
_MAP_TRAIN_KEPT = 4000
_MOVED_TO_TRAIN = {"video": 1000, "weather": 2000}


class Catslu(CorpusBuilder):
    """`balance` is "down" or "up": each intent gets as many rows as the rarest or commonest."""

    CREDIT = (
        "CATSLU, by Su Zhu, Zijian Zhao, Tiejun Zhao, Chengqing Zong and Kai Yu (2019), split as "
        "by Guo et al. in Word-Free Spoken Language Understanding for Mandarin-Chinese. "
        "The corpus keeps its own terms."
    )

    def __init__(self, source: Any = None, balance: str | None = None, **options: Any) -> None:
        if balance not in (None, "down", "up"):
            raise PhonesluError(f"balance must be down or up, not {balance!r}")
        self._balance = balance
        super().__init__(source, **options)

    def _read(self, source: Path | None) -> Splits:
        if source and (source / "catslu_traindev" / "data").is_dir():
            splits = _raw(source)
        else:
            names = {"train": "train", "validation": "dev", "test": "test"}
            splits = {split: _released(name, source) for split, name in names.items()}
        if self._balance and splits["train"]:
            splits["train"] = _balanced(splits["train"], self._balance)
        return splits


def _released(name: str, source: Path | None) -> list[Row]:
    # The text is not quoted, and an id may stand under two labels.
    lines = released_file(f"{_RELEASED}/man/{name}_man.csv", source).read_text("utf-8-sig")
    cells = (line.split(",") for line in lines.split("\n")[1:] if line)
    texts = {(wav_id, label): ",".join(text) for wav_id, *text, label in cells}
    intents = list(INTENTS.values())
    return [
        {
            "id": row["wav_id"],
            "label": intents[int(row["label"])],
            "text": texts[row["wav_id"], row["label"]],
            **transcript(row["transcript"]),
        }
        for row in read_table(f"{_RELEASED}/audio/{name}.csv", source)
    ]


def _raw(source: Path) -> Splits:
    splits: Splits = {split: [] for split in _RAW_FILES}
    for domain, intent in INTENTS.items():
        for split, pattern in _RAW_FILES.items():
            path = source / pattern.format(domain)
            if not path.is_file():
                logger.warning("%s: missing, so the split is not the paper's", path)
                continue
            dropped: Counter[str] = Counter()
            for index, (wav_id, text, annotated) in enumerate(_utterances(path)):
                audio = path.parent / "audios" / f"{wav_id}.wav"
                if (domain, split) == ("map", "train") and index >= _MAP_TRAIN_KEPT:
                    dropped[f"past the first {_MAP_TRAIN_KEPT}"] += 1
                elif fault := _audio_fault(audio) if annotated else "without semantic annotation":
                    dropped[fault] += 1
                else:
                    moved = split == "test" and index < _MOVED_TO_TRAIN.get(domain, 0)
                    row = {"id": wav_id, "label": intent, "text": text, "audio": str(audio)}
                    splits["train" if moved else split].append(row)
            if dropped:
                causes = ", ".join(f"{count} {cause}" for cause, count in dropped.items())
                logger.info("%s %s: dropped %s", domain, split, causes)
    return splits


def _utterances(path: Path) -> list[tuple[str, str, bool]]:
    with explained(f"{path}: not a CATSLU annotation file"):
        return [
            (said["wav_id"], said["manual_transcript"], bool(said["semantic"]))
            for dialogue in json.loads(path.read_bytes())
            for said in dialogue["utterances"]
        ]


def _audio_fault(audio: Path) -> str | None:
    if not audio.is_file():
        return "without audio"
    try:
        load_audio(audio, max_seconds=MAX_COMMAND_SECONDS)
    except ClipError as error:
        logger.warning("%s", error)
        return "with unusable audio"
    return None


def _balanced(rows: list[Row], direction: str) -> list[Row]:
    groups = defaultdict(list)
    for row in rows:
        groups[row["label"]].append(row)
    size = (min if direction == "down" else max)(map(len, groups.values()))
    rng = random.Random(0)
    return [
        row
        for group in groups.values()
        for row in group * (size // len(group)) + rng.sample(group, size % len(group))
    ]
