"""`build_dataset`."""

import os
from pathlib import Path

from datasets import DatasetDict

from ..artifacts.folders import check_output
from ..data.loading import Data, load_data
from ..data.origin import choose_recognizer
from ..data.saving import save_dataset
from ..dataset_scripts import SCRIPTS
from ..errors import PhonesluError, few
from ..paper.corpora import save_corpus


def build_dataset(
    data: Data,
    output_dir: str | os.PathLike[str],
    *,
    recognizer: str | None = None,
    lang: str | None = None,
    speaker_pattern: str | None = None,
    label_pattern: str | None = None,
    source: str | os.PathLike[str] | None = None,
    balance: str | None = None,
) -> DatasetDict:
    """Transcribe `data` and write a folder that `load_dataset` and `train` both open.

    `data` may also name one of the paper's corpora, of which `source` is a local copy.
    """
    script = data if isinstance(data, str) and data in SCRIPTS else None
    if source and not script:
        raise PhonesluError(f"--source is for {few(SCRIPTS)}; other data is read where it lies")
    if balance and script != "catslu":
        raise PhonesluError("--balance is for catslu")
    output = Path(output_dir).expanduser()
    check_output(output, "dataset")
    if script:
        return save_corpus(script, output, source, recognizer, lang, speaker_pattern, balance)
    corpus = load_data(data, speaker_pattern, label_pattern=label_pattern)
    return save_dataset(corpus, choose_recognizer(corpus, recognizer, lang), output)
