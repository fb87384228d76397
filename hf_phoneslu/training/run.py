"""`train`: from any DATA to a saved model."""

import logging
import os
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from datasets import DatasetDict
from transformers import PreTrainedConfig

from .. import ranks
from ..cards import write_model_card
from ..data import checks
from ..data.arrow import column, row_labels
from ..data.loading import Corpus, Data, load_data
from ..data.splits import carve_validation
from ..data.transcription import choose_recognizer, transcribe_dataset, with_digests
from ..errors import PhonesluError
from ..files import few
from ..inference.decision import threshold_for
from ..inference.model import IntentModel
from ..inference.settings import Settings
from ..models.architectures import arch_of, new_config
from ..models.checkpoint import Start, load_start, save_classifier
from ..models.evidence import SlotClassifier
from ..phones import NO_PHONE
from ..recognizers import Recognizer
from ..storage import check_output, read_manifest, writing
from ..tokenizer import SPECIAL_TOKENS, build_tokenizer
from .calibration import Calibration
from .examples import Example, encode_rows, phones_in
from .fitting import MANY_ROWS, Plan, default_schedule, fit_classifier
from .options import PLACING, Options, read_options
from .resuming import checkpoints_beside
from .validation import validate

logger = logging.getLogger(__name__)


def train(
    data: Data,
    output_dir: str | os.PathLike[str],
    *,
    arch: str | None = None,
    preset: str | None = None,
    start_from: str | os.PathLike[str] | None = None,
    recognizer: str | None = None,
    lang: str | None = None,
    speaker_pattern: str | None = None,
    text_column: str | None = None,
    seed: int = 0,
    steps: int | None = None,
    training_args: Options = None,
) -> IntentModel:
    """Train on labelled recordings or phones, save the model in `output_dir`, and return it.

    `start_from` is a saved model, pre-trained or fine-tuned, which then sets `arch` and `preset`.
    `text_column` names the training rows' written text, which only training ever needs.
    A clip that cannot be read is logged as an error, by name, and training goes on without it.
    """
    if steps is not None and steps < 1:
        raise PhonesluError(f"steps must be at least 1, not {steps}")
    output = Path(output_dir).expanduser()
    check_output(output, "model")
    options = read_options(training_args, output) | ({"max_steps": steps} if steps else {})
    start = None if start_from is None else load_start(start_from)
    config = _config(arch, preset, start)
    corpus = load_data(data, speaker_pattern, text_column=text_column)
    inherited = (start.recognizer, start.folder) if start else (None, None)
    chosen = choose_recognizer(corpus, recognizer, lang, inherited)
    if start and start.recognizer and chosen and chosen.id != start.recognizer:
        logger.warning(
            "%s: learnt the phones of %s, not %s", start_from, start.recognizer, chosen.id
        )
    splits = _transcribed(corpus, chosen)

    names = row_labels(splits["train"])
    labels = sorted(set(names))
    phones = phones_in(splits["train"]) - {NO_PHONE, *SPECIAL_TOKENS}
    if not phones:
        raise PhonesluError(f"{corpus.name}: no training row has any phone")
    tokenizer = build_tokenizer(phones, start.vocabulary if start else None)
    vocabulary = tokenizer.get_vocab()
    examples = encode_rows(splits["train"], vocabulary, labels)
    first = examples[0][0]
    width = 0 if first.evidence is None else first.evidence.shape[1]
    texts = None if text_column is None else column(splits["train"], "text")
    if not (start or preset or width) and len(examples) >= MANY_ROWS:
        config = new_config(arch, "medium")
    schedule = default_schedule(options, len(examples), strings_only=not width)

    with checkpoints_beside(output) as checkpoints:
        sizes = labels, len(vocabulary), width
        seed, network = options.get("seed", seed), start.model if start else None
        plan = Plan(*sizes, seed, schedule, config, network, options, checkpoints)
        classifier, threshold, validation = _fit_and_validate(
            splits, examples, texts, vocabulary, plan
        )
        origin = corpus.origin(chosen.id if chosen else None)
        alternatives = first.ids.shape[1] > 1
        settings = Settings(labels, origin.recognizer, alternatives, width, threshold, validation)
        if ranks.is_main():
            with writing(output, "model", asdict(settings)) as folder:
                save_classifier(folder, classifier, tokenizer)
                scores, assisted = {"validation": validation}, texts is not None
                write_model_card(
                    folder, arch_of(config), names, origin, scores, text_assisted=assisted
                )
                if chosen:
                    chosen.save(folder)
    saved = (output.absolute(), read_manifest(output, "model")) if ranks.is_main() else None
    return IntentModel(classifier.run, vocabulary, settings, chosen, saved)


def _config(arch: str | None, preset: str | None, start: Start | None) -> PreTrainedConfig:
    if start is None:
        return new_config(arch, preset)
    config = start.model.config
    if arch not in (None, arch_of(config)):
        raise PhonesluError(f"the model to start from is a {arch_of(config)}, not a {arch}")
    asked = new_config(arch_of(config), preset) if preset else config
    if any(
        getattr(asked, k, 0) != getattr(config, k, 0) for k in ("hidden_size", "num_hidden_layers")
    ):
        raise PhonesluError(f"the model to start from is not of the {preset} size")
    return config


def _transcribed(corpus: Corpus, recognizer: Recognizer | None) -> DatasetDict:
    """The checked splits that training uses. The test split is never transcribed."""
    intents = checks.check_intents(corpus.name, corpus.splits)
    splits = DatasetDict({split: with_digests(rows) for split, rows in corpus.splits.items()})
    checks.report(splits)
    splits.pop("test", None)
    for split, rows in splits.items():
        checks.require_labels(f"{corpus.name} ({split})", rows)
        checks.require_short(corpus.name, rows)
        splits[split] = transcribe_dataset(rows, recognizer, split)
    if lost := sorted(set(intents) - set(row_labels(splits["train"]))):
        raise PhonesluError(f"{corpus.name}: no clip of {few(map(repr, lost))} could be read")
    checks.report_silent(splits["train"])
    return splits


def _fit_and_validate(
    splits: DatasetDict,
    examples: list[Example],
    texts: list[str | None] | None,
    vocabulary: dict[str, int],
    plan: Plan,
) -> tuple[SlotClassifier, float, dict[str, Any] | None]:
    """The calibrated classifier, its threshold, and its scores."""
    train_rows = splits["train"]
    if "validation" in splits:
        watched = encode_rows(splits["validation"], vocabulary, plan.labels)
        classifier = fit_classifier(examples, texts, plan, "Training", watched)
        calibration, scores = validate(classifier, splits["validation"], vocabulary, plan.labels)
        return classifier, calibration.threshold, _described(scores, "rows of the validation split")

    speakers = column(train_rows, "speaker") if "speaker" in train_rows.column_names else None
    held = carve_validation([label for _, label in examples], speakers, plan.seed)
    if not held:
        logger.warning("with one row per label, none can be held out, so accuracy is not measured")
        classifier = fit_classifier(examples, texts, plan, "Training")
        calibration = Calibration(threshold_for(len(plan.labels)))
        calibration.apply(classifier)
        return classifier, calibration.threshold, None
    rest = sorted(set(range(len(examples))) - set(held))
    trial = fit_classifier(
        [examples[i] for i in rest],
        [texts[i] for i in rest] if texts and any(texts[i] for i in rest) else None,
        replace(plan, options={k: v for k, v in plan.options.items() if k not in PLACING}),
        "Training without held-out rows",
        [examples[i] for i in held],
    )
    calibration, scores = validate(
        trial, train_rows.select(held, keep_in_memory=True), vocabulary, plan.labels
    )
    classifier = fit_classifier(examples, texts, plan, "Training on every row")
    calibration.apply(classifier)
    new_voices = speakers and not {speakers[i] for i in held} & {speakers[i] for i in rest}
    rows = (
        "rows of held-out speakers"
        if new_voices
        else "held-out rows, whose speakers training may have heard"
    )
    return classifier, calibration.threshold, _described(scores, rows)


def _described(scores: dict[str, Any], rows: str) -> dict[str, Any] | None:
    return scores | {"rows": rows} if scores["n"] else None
