"""A model from labelled recordings or phones."""

import logging
import os
from dataclasses import dataclass
from pathlib import Path

from transformers import PreTrainedConfig

from ..artifacts.cards import model_card, search_card
from ..data.arrow import row_labels
from ..data.loading import Data
from ..errors import PhonesluError, few
from ..inference.model import IntentModel
from ..inference.settings import Settings
from ..labels import NONE_LABEL
from ..models.architectures import arch_of, new_config
from ..models.checkpoint import Start, load_start
from ..scoring.decision import threshold_for
from ..scoring.ensemble import PRIOR_WEIGHTS
from ..tokenizer import SPECIAL_TOKENS, build_tokenizer
from ..transcript import NO_PHONE
from .evidence import fit_evidence_scorers
from .examples import phones_in
from .fitting import MANY_ROWS, Plan, default_schedule
from .options import Options, read_options
from .preparing import Prepared, load_training_data, prepare
from .resuming import checkpoints_beside
from .slots import fit_tagger, slot_values
from .validation import fit_and_validate

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Network:
    """What the user has asked of it."""

    arch: str | None
    preset: str | None
    start_from: str | os.PathLike[str] | None
    text_column: str | None
    steps: int | None
    training_args: Options


def recorded_model(
    data: Data,
    output: Path,
    network: Network,
    recognizer: str | None,
    lang: str | None,
    speaker_pattern: str | None,
    label_pattern: str | None,
    seed: int,
) -> IntentModel:
    options = read_options(network.training_args, output)
    options |= {"max_steps": network.steps} if network.steps else {}
    seed = options.get("seed", seed)
    start = None if network.start_from is None else load_start(network.start_from)
    config = _config(network.arch, network.preset, start)
    corpus = load_training_data(data, speaker_pattern, label_pattern, network.text_column)
    if start and start.folder.resolve() == output.resolve():
        _require_commands_kept(start, row_labels(corpus.splits["train"]))
    inherited = (start.recognizer, start.folder) if start else (None, None)
    ready = prepare(corpus, recognizer, lang, seed, inherited, network.text_column is not None)
    rows, origin = ready.rows, ready.origin
    if start and start.recognizer and origin.recognizer not in (None, start.recognizer):
        logger.warning(
            "%s: learnt the phones of %s, not %s",
            network.start_from, start.recognizer, origin.recognizer,
        )  # fmt: skip
    labels, first = sorted(set(rows.labels)), rows.transcripts[0]
    width = 0 if first.evidence is None else first.evidence.shape[1]
    if len(labels) == 1 and not width:
        raise PhonesluError(f"{corpus.name}: phones alone need at least two labels, not one")
    if any(rows.slots) and first.frames is None:
        raise PhonesluError(f"{corpus.name}: slots need audio, and the built-in recogniser")
    tagger = fit_tagger(rows, seed) if any(rows.slots) else None
    if len(labels) == 1:
        model = _lone_intent(ready, width, seed)
        model.tagger = tagger
        return model

    phones = phones_in(rows.transcripts) - {NO_PHONE, *SPECIAL_TOKENS}
    tokenizer = build_tokenizer(phones, start.vocabulary if start else None)
    if not (start or network.preset or width) and len(rows.labels) >= MANY_ROWS:
        config = new_config(network.arch, "medium")
    schedule = default_schedule(options, len(rows.labels), strings_only=not width)
    with checkpoints_beside(output) as checkpoints:
        known = start.model if start else None
        plan = Plan(labels, tokenizer, width, seed, schedule, config, known, options, checkpoints)
        fit, calibration, validation = fit_and_validate(ready.splits, rows, ready.originals, plan)
        weights = calibration.fold_into(fit.classifier.hf_model)
        scorers = fit.scorers(plan)
    settings = Settings(
        labels=labels,
        recognizer=origin.recognizer,
        alternatives=first.candidates.shape[1] > 1,
        evidence_width=width,
        threshold=calibration.threshold,
        validation=validation,
        scorer_weights={name: weights[name] for name in scorers},
        training_rows=ready.fingerprints,
    )
    scores, slots = {"validation": validation}, slot_values(rows.slots)
    card = model_card(arch_of(config), rows.labels, origin, scores, any(rows.texts), slots)
    return IntentModel(scorers, settings, ready.recognizer, card, tagger=tagger)


def _lone_intent(ready: Prepared, width: int, seed: int) -> IntentModel:
    """A wake word, or one intent with slots. With no choice to make, it needs no network."""
    rows, labels = ready.rows, [ready.rows.labels[0]]
    scorers = fit_evidence_scorers(rows, labels, seed)
    weights = {name: PRIOR_WEIGHTS[name] for name in scorers}
    settings = Settings(
        labels,
        ready.origin.recognizer,
        True,
        width,
        threshold_for(1),
        None,
        weights,
        ready.fingerprints,
    )
    card = search_card(labels, rows.labels, ready.origin, {}, slot_values(rows.slots))
    return IntentModel(scorers, settings, ready.recognizer, card)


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
