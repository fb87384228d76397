"""Any DATA becomes checked and transcribed rows to learn from."""

import logging
from collections.abc import Collection
from dataclasses import dataclass, replace
from pathlib import Path

from datasets import DatasetDict

from ..artifacts.cards import Origin
from ..data import checks
from ..data.arrow import column, row_labels
from ..data.clips import with_digests
from ..data.duplicates import originals
from ..data.loading import Corpus, Data, load_data
from ..data.origin import choose_recognizer
from ..data.transcription import transcribe_splits
from ..errors import PhonesluError, few
from ..evaluation.suspects import find_suspects
from ..labels import NONE_LABEL
from ..recognizers import Recognizer
from .examples import Rows
from .noisy_copies import noisy_copies

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Prepared:
    splits: DatasetDict
    rows: Rows  # of the train split
    originals: list[int]  # for each of them, the first with the same recording
    recognizer: Recognizer | None
    origin: Origin

    @property
    def fingerprints(self) -> str:
        return " ".join(sorted(set(checks.fingerprints(self.splits["train"]))))


def load_training_data(
    data: Data,
    speaker_pattern: str | None,
    label_pattern: str | None,
    text_column: str | None = None,
    typed: Collection[str] = (),
) -> Corpus:
    """`typed` names the intents that need no rows."""
    corpus = load_data(data, speaker_pattern, text_column=text_column, label_pattern=label_pattern)
    checks.check_intents(corpus.name, corpus.splits, typed)
    return corpus


def prepare(
    corpus: Corpus,
    recognizer: str | None,
    lang: str | None,
    seed: int,
    inherited: tuple[str | None, Path | None] = (None, None),
    with_text: bool = False,
) -> Prepared:
    chosen = choose_recognizer(corpus, recognizer, lang, inherited)
    splits = _transcribed(corpus, chosen)
    rows = Rows.of(splits["train"], with_text)
    if not any(heard.phones for heard in rows.transcripts):
        raise PhonesluError(f"{corpus.name}: no training row has any phone")
    firsts = originals(rows.transcripts, column(splits["train"], "audio_sha256"))
    if suspects := find_suspects(rows.transcripts, rows.labels, firsts):
        logger.warning(
            "%d of %d training clips may be mislabelled or junk; `phoneslu check` names them",
            len(suspects), len(firsts),
        )  # fmt: skip
    rows = replace(
        rows,
        suspect=[row in suspects for row in range(len(firsts))],
        copies=noisy_copies(splits["train"], rows.transcripts, chosen, seed),
    )
    return Prepared(splits, rows, firsts, chosen, corpus.origin(chosen.id if chosen else None))


def _transcribed(corpus: Corpus, recognizer: Recognizer | None) -> DatasetDict:
    """The checked splits that training uses. The test split is never transcribed."""
    splits = DatasetDict({split: with_digests(rows) for split, rows in corpus.splits.items()})
    intents = set(row_labels(splits["train"])) - {NONE_LABEL}
    checks.report(splits)
    for split in splits.keys() - {"train"}:
        splits["train"] = checks.without_rows_of(splits["train"], splits[split], split)
    splits.pop("test", None)
    for split, rows in splits.items():
        checks.require_labels(f"{corpus.name} ({split})", rows)
        checks.require_short(corpus.name, rows)
    splits = transcribe_splits(splits, recognizer, keep_audio=True)
    if lost := sorted(intents - set(row_labels(splits["train"]))):
        raise PhonesluError(f"{corpus.name}: no clip of {few(map(repr, lost))} could be read")
    checks.report_silent(splits["train"])
    return splits
