"""The paper's corpora as saved datasets."""

import os
from dataclasses import replace
from pathlib import Path

from datasets import DatasetDict

from ..data.loading import load_data
from ..data.origin import choose_recognizer
from ..data.saving import save_dataset
from ..dataset_scripts import SCRIPTS


def save_corpus(
    name: str,
    output: Path,
    source: str | os.PathLike[str] | None,
    recognizer: str | None,
    lang: str | None = None,
    speaker_pattern: str | None = None,
    balance: str | None = None,
) -> DatasetDict:
    """A raw corpus goes through Allosaurus, as in the paper, unless `recognizer` says."""
    rows = SCRIPTS[name].load(source, **{"balance": balance} if balance else {})
    corpus = replace(load_data(rows, speaker_pattern), name=name, credit=SCRIPTS[name].CREDIT)
    chosen = choose_recognizer(corpus, recognizer, lang, ("allosaurus", None))
    return save_dataset(corpus, chosen, output)
