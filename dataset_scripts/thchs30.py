"""THCHS-30: read Mandarin with no intents, which the paper pre-trains on."""

from pathlib import Path

from hf_phoneslu.audio.files import entries
from hf_phoneslu.errors import explained

from .base import CorpusBuilder, Row, Splits
from .released import read_table, transcript

_FOLDERS = {"train": "train", "validation": "dev", "test": "test"}


class Thchs30(CorpusBuilder):
    CREDIT = (
        "THCHS-30 (OpenSLR 18), by Dong Wang, Xuewei Zhang and Zhiyong Zhang (2015). "
        "The corpus keeps its own terms."
    )

    def _read(self, source: Path | None) -> Splits:
        for root in (source / "data_thchs30", source) if source else ():
            if (root / "train").is_dir():
                return {split: _raw(root / name) for split, name in _FOLDERS.items()}
        names = (f"Datasets/chinese_LM_data/partition_{part}.csv" for part in "ABC")
        rows = (row for name in names for row in read_table(name, source))
        return {"train": [_named(Path(r["filename"])) | transcript(r["phones"]) for r in rows]}


def _named(clip: Path) -> Row:
    return {"id": clip.stem, "speaker": clip.stem.partition("_")[0]}


def _raw(folder: Path) -> list[Row]:
    clips = [p for p in entries(folder) if p.suffix.lower() == ".wav"] if folder.is_dir() else []
    return [_named(clip) | {"text": _words(clip), "audio": str(clip)} for clip in clips]


def _words(clip: Path) -> str:
    """The `.trn` in a split's folder is only a link, or a path, to the one in `data`."""
    name = f"{clip.name}.trn"
    for path in filter(Path.is_file, (clip.parents[1] / "data" / name, clip.with_name(name))):
        with explained(f"{path}: cannot be read"):
            words = path.read_text("utf-8-sig").partition("\n")[0].strip()
        if not words.endswith(".trn"):
            return words
    return ""
