"""`train`: from any DATA to a saved model."""

import logging
import os
from dataclasses import replace
from pathlib import Path

from datasets import DatasetDict
from transformers import PreTrainedConfig

from .._support import ranks
from ..artifacts.cards import model_card
from ..artifacts.folders import check_output
from ..data import checks
from ..data.arrow import column, row_labels
from ..data.clips import with_digests
from ..data.duplicates import originals
from ..data.loading import Corpus, Data, load_data
from ..data.origin import choose_recognizer
from ..data.transcription import transcribe_splits
from ..errors import PhonesluError, few
from ..evaluation.suspects import find_suspects
from ..inference.model import IntentModel
from ..inference.settings import Settings
from ..labels import NONE_LABEL
from ..models.architectures import arch_of, new_config
from ..models.checkpoint import Start, load_start
from ..recognizers import Recognizer
from ..tokenizer import SPECIAL_TOKENS, build_tokenizer
from ..transcript import NO_PHONE
from .examples import Rows, phones_in
from .fitting import MANY_ROWS, Plan, default_schedule
from .options import Options, read_options
from .resuming import checkpoints_beside
from .validation import fit_and_validate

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
    label_pattern: str | None = None,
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
    corpus = load_data(data, speaker_pattern, text_column=text_column, label_pattern=label_pattern)
    intents = checks.check_intents(corpus.name, corpus.splits)
    if start and start.folder.resolve() == output.resolve():
        _require_commands_kept(start, intents)
    inherited = (start.recognizer, start.folder) if start else (None, None)
    chosen = choose_recognizer(corpus, recognizer, lang, inherited)
    if start and start.recognizer and chosen and chosen.id != start.recognizer:
        logger.warning(
            "%s: learnt the phones of %s, not %s", start_from, start.recognizer, chosen.id
        )
    splits = _transcribed(corpus, intents, chosen)

    rows = Rows.of(splits["train"], with_text=text_column is not None)
    labels, first = sorted(set(rows.labels)), rows.transcripts[0]
    phones = phones_in(rows.transcripts) - {NO_PHONE, *SPECIAL_TOKENS}
    if not phones:
        raise PhonesluError(f"{corpus.name}: no training row has any phone")
    firsts = originals(rows.transcripts, column(splits["train"], "audio_sha256"))
    if suspects := find_suspects(rows.transcripts, rows.labels, firsts):
        logger.warning(
            "%d of %d training clips may be mislabelled or junk; `phoneslu check` names them",
            len(suspects), len(firsts),
        )  # fmt: skip
        rows = replace(rows, suspect=[row in suspects for row in range(len(firsts))])
    tokenizer = build_tokenizer(phones, start.vocabulary if start else None)
    width = 0 if first.evidence is None else first.evidence.shape[1]
    if not (start or preset or width) and len(rows.labels) >= MANY_ROWS:
        config = new_config(arch, "medium")
    schedule = default_schedule(options, len(rows.labels), strings_only=not width)

    with checkpoints_beside(output) as checkpoints:
        seed, network = options.get("seed", seed), start.model if start else None
        plan = Plan(labels, tokenizer, width, seed, schedule, config, network, options, checkpoints)
        fit, calibration, validation = fit_and_validate(splits, rows, firsts, plan)
        weights = calibration.fold_into(fit.classifier.hf_model)
        scorers, origin = fit.scorers(plan), corpus.origin(chosen.id if chosen else None)
        settings = Settings(
            labels=labels,
            recognizer=origin.recognizer,
            alternatives=first.candidates.shape[1] > 1,
            evidence_width=width,
            threshold=calibration.threshold,
            validation=validation,
            scorer_weights={name: weights[name] for name in scorers},
            training_rows=" ".join(sorted(set(checks.fingerprints(splits["train"])))),
        )
        scores, assisted = {"validation": validation}, any(rows.texts)
        card = model_card(arch_of(config), rows.labels, origin, scores, text_assisted=assisted)
        model = IntentModel(scorers, settings, chosen, card)
        if ranks.is_main():
            model.save_pretrained(output)
    return model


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


def _require_commands_kept(start: Start, intents: list[str]) -> None:
    if lost := sorted(set(start.labels) - {*intents, NONE_LABEL}):
        raise PhonesluError(
            f"{start.folder}: would lose its commands {few(map(repr, lost))}, which the data "
            "lacks; add their clips, or save to another folder"
        )


def _transcribed(corpus: Corpus, intents: list[str], recognizer: Recognizer | None) -> DatasetDict:
    """The checked splits that training uses. The test split is never transcribed."""
    splits = DatasetDict({split: with_digests(rows) for split, rows in corpus.splits.items()})
    checks.report(splits)
    for split in splits.keys() - {"train"}:
        splits["train"] = checks.without_rows_of(splits["train"], splits[split], split)
    splits.pop("test", None)
    for split, rows in splits.items():
        checks.require_labels(f"{corpus.name} ({split})", rows)
        checks.require_short(corpus.name, rows)
    splits = transcribe_splits(splits, recognizer)
    if lost := sorted(set(intents) - set(row_labels(splits["train"]))):
        raise PhonesluError(f"{corpus.name}: no clip of {few(map(repr, lost))} could be read")
    checks.report_silent(splits["train"])
    return splits
