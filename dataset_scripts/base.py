"""What the builders share."""

import csv
import hashlib
import json
import os
import tempfile
from abc import abstractmethod
from collections.abc import Iterator
from pathlib import Path
from typing import Any, TypeAlias

import datasets

from hf_phoneslu._support.progress import quiet_datasets
from hf_phoneslu.errors import MALFORMED, PhonesluError, explained

Row: TypeAlias = dict[str, str]
Splits: TypeAlias = dict[str, list[Row]]


class CorpusBuilder(datasets.GeneratorBasedBuilder):
    """Rows hold `phones` from the released transcripts, or the paths of a raw corpus's `audio`.

    `source` is a local copy of either. Without it, the released transcripts are downloaded.
    """

    CREDIT: str

    def __init__(self, source: str | os.PathLike[str] | None = None, **options: Any) -> None:
        path = None if source is None else Path(source).expanduser().absolute()
        if path and not path.exists():
            raise PhonesluError(f"{source}: no such file or folder")
        with explained(
            f"{source}: not in the corpus's own layout", OSError, SyntaxError, csv.Error, *MALFORMED
        ):
            self._splits = {split: rows for split, rows in self._read(path).items() if rows}
        if not self._splits:
            raise PhonesluError(f"{source}: holds no usable utterance")
        # `datasets` caches by this name, so other rows must give another.
        digest = hashlib.sha256(json.dumps(self._splits).encode()).hexdigest()
        super().__init__(config_name=digest[:16], **options)

    @classmethod
    def load(cls, source: str | os.PathLike[str] | None, **options: Any) -> datasets.DatasetDict:
        """Build in memory, and leave nothing in the cache of `datasets`."""
        with tempfile.TemporaryDirectory() as scratch, quiet_datasets():
            builder = cls(source, cache_dir=scratch, **options)
            builder.download_and_prepare()
            return builder.as_dataset(in_memory=True)

    @abstractmethod
    def _read(self, source: Path | None) -> Splits: ...

    def _info(self) -> datasets.DatasetInfo:
        rows = [row for split in self._splits.values() for row in split]
        features = {name: datasets.Value("string") for name in rows[0]}
        if "label" in features:
            features["label"] = datasets.ClassLabel(names=sorted({row["label"] for row in rows}))
        return datasets.DatasetInfo(description=self.CREDIT, features=datasets.Features(features))

    def _split_generators(self, dl_manager: Any) -> list[datasets.SplitGenerator]:
        return [datasets.SplitGenerator(split, {"split": split}) for split in self._splits]

    def _generate_examples(self, split: str) -> Iterator[tuple[int, Row]]:
        yield from enumerate(self._splits[split])
