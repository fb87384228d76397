"""A model's answers on labelled data, scored."""

import logging
import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from statistics import fmean
from typing import Any

from datasets import Dataset

from ..audio.files import is_clip
from ..data.arrow import as_table, column, read_transcripts, row_labels, row_slots, slot_columns
from ..data.checks import as_known, fingerprints, report_unknown, require_labels, require_short
from ..data.loading import Corpus, Data, load_data
from ..data.marks import read_marks
from ..data.origin import recorded_recognizer
from ..data.splits import split_named
from ..data.transcription import transcribe_splits
from ..errors import PhonesluError, few
from ..inference.listening import Command, can_listen
from ..inference.model import IntentModel
from ..labels import NONE_LABEL, Slots
from ..scoring.decision import Prediction
from .findings import Case, per_slot
from .metrics import classification_scores
from .recordings import hear_recording
from .report import Title, check_report, write_report

logger = logging.getLogger(__name__)


def evaluate(
    model: IntentModel | str | os.PathLike[str],
    data: Data,
    *,
    split: str | None = None,
    threshold: float | None = None,
    speaker_pattern: str | None = None,
    label_pattern: str | None = None,
    report: str | os.PathLike[str] | None = None,
    with_audio: bool = False,
) -> dict[str, Any]:
    """Score `model` on one split: by default `test`, or the only one that `data` has.

    `report` names an HTML file to write. `with_audio`, its worst mistakes can be played.
    `data` may be one long recording, which also gets `found` and `false_per_hour`.
    """
    page = None if report is None else Path(report).expanduser()
    if page:
        check_report(page)
    elif with_audio:
        raise PhonesluError("--with-audio needs --report")
    model_name = None if isinstance(model, IntentModel) else Path(model).resolve().name
    if not isinstance(model, IntentModel):
        model = IntentModel.from_pretrained(model)
    model = model.with_threshold(threshold)
    recording, stream, false = _recording(data), dict[str, Any](), list[Command]()
    marked = bool(recording and read_marks(recording))
    if recording and (can_listen(model) or not marked):
        stream, false = hear_recording(model, recording)
    if recording and not marked:
        logger.info("%s: has no marks, so every command in it counts as false", recording)
        scores = score([], [], None) | {"skipped": 0, "trained_on": None} | stream
        if page:
            write_report(
                page, model, Title(model_name, recording.name, None), [], scores, None, false
            )
        return scores

    unsplit = split_named(split or "") or "test"
    corpus = load_data(data, speaker_pattern, unsplit, label_pattern=label_pattern)
    split = _chosen_split(corpus, split)
    dataset = corpus.splits[split]
    labels = require_labels(corpus.name, dataset)
    report_unknown(corpus.name, labels, model.intents)

    ours = model.recognizer.id if model.recognizer else None
    theirs = recorded_recognizer(corpus)
    if ours and theirs and ours != theirs:
        raise PhonesluError(f"{corpus.name}: was transcribed by {theirs}; the model needs {ours}")
    skipped = 0
    if "audio" in dataset.column_names:
        given = column(dataset, "id")
        dataset = transcribe_splits({split: dataset}, model.require_recognizer(), keep_audio=True)[
            split
        ]
        read = {x for name in column(dataset, "id") for x in (name, name.rpartition("@")[0])}
        skipped = sum(name not in read for name in given)
    elif with_audio:
        raise PhonesluError(f"{corpus.name}: holds phones and no audio to play")
    require_short(corpus.name, dataset)
    labels = as_known(row_labels(dataset), model.intents)
    answers = list(model.predict_transcripts(read_transcripts(dataset)))
    slots = row_slots(dataset) if slot_columns(dataset.column_names) else None
    if slots is None and any(answer.slots for answer in answers):
        logger.warning("%s: has no slots.NAME columns, so the slots are not scored", corpus.name)
    scores = score(answers, labels, slots) | stream
    scores |= {"skipped": skipped, "trained_on": _trained_on(model, dataset)}
    if page:
        ids, speakers = column(dataset, "id"), column(dataset, "speaker")
        wanted: Sequence[Slots | None] = [None] * len(ids) if slots is None else slots
        cases = list(map(Case, range(len(ids)), ids, labels, speakers, answers, wanted))
        title = Title(model_name, Path(corpus.name).resolve().name, None if recording else split)
        audio = as_table(dataset) if with_audio else None
        write_report(page, model, title, cases, scores, audio, false)
    return scores


def _recording(data: Data) -> Path | None:
    path = Path(data).expanduser() if isinstance(data, str | os.PathLike) else None
    return path if path and path.is_file() and is_clip(path) else None


def _trained_on(model: IntentModel, dataset: Dataset) -> int | None:
    """How many of the rows the model learnt from. One of format 1 cannot tell."""
    if not (learnt := set(model.settings.training_rows.split())):
        return None
    count = sum(row in learnt for row in fingerprints(dataset))
    if count:
        logger.warning(
            "the model was trained on %d of these %d clips, so the scores are too high",
            count, len(dataset),
        )  # fmt: skip
    return count


def score(
    predictions: Iterable[Prediction], labels: Sequence[str], slots: Sequence[Slots] | None = None
) -> dict[str, Any]:
    rows = enumerate(zip(labels, predictions, strict=True))
    cases = [Case(i, "", x, None, answer, slots[i] if slots else None) for i, (x, answer) in rows]
    commands = [case for case in cases if case.label != NONE_LABEL]
    scores = classification_scores(
        [x.answer.best or "" for x in commands], [x.label for x in commands]
    )
    shares = {
        "accepted": [case.answer.intent is not None for case in commands],
        "false_accepted": [x.answer.intent is not None for x in cases if x.label == NONE_LABEL],
        "exact": [case.exact for case in commands],
    }
    scores |= {name: fmean(group) if group else None for name, group in shares.items()}
    return scores | {"per_slot": per_slot(commands)}


def _chosen_split(corpus: Corpus, split: str | None) -> str:
    if split is None and "test" not in corpus.splits and len(corpus.splits) == 1:
        (only,) = corpus.splits
        logger.warning("%s: has no test split, so its %s split is scored", corpus.name, only)
        return only
    chosen = split_named(split or "test")
    if chosen is None or chosen not in corpus.splits:
        raise PhonesluError(
            f"{corpus.name}: has no {split or 'test'} split; --split can be {few(corpus.splits)}"
        )
    return chosen
