"""`pretrain`: a language model of phones, from data that needs no labels."""

import math
import os
from dataclasses import dataclass
from pathlib import Path

from transformers import DataCollatorForLanguageModeling, PreTrainedConfig, PreTrainedTokenizerFast

from .._support import ranks
from ..artifacts.cards import language_model_card
from ..artifacts.folders import CARD, check_output, writing
from ..data import checks
from ..data.arrow import column
from ..data.loading import Corpus, Data, load_data
from ..data.origin import choose_recognizer
from ..data.transcription import transcribe_splits
from ..errors import PhonesluError
from ..models.architectures import arch_of, new_config, new_language_model
from ..models.checkpoint import hf_tokenizer, save_hf_model
from ..models.packing import packed
from ..recognizers import Recognizer
from ..tokenizer import build_tokenizer
from ..transcript import split_phones
from .fitting import learning_rate
from .options import Options, Schedule, read_options
from .resuming import checkpoints_beside, fingerprint
from .trainer import run_trainer, seeded

_BATCH_SIZE = 64
_MASKED_SHARE = 0.15


@dataclass(frozen=True)
class Pretrained:
    utterances: int
    steps: int
    loss: float
    """The mean over the last tenth of the steps, in nats for each predicted phone."""


def pretrain(
    data: Data,
    output_dir: str | os.PathLike[str],
    *,
    arch: str | None = None,
    preset: str | None = None,
    recognizer: str | None = None,
    lang: str | None = None,
    seed: int = 0,
    epochs: int | None = None,
    steps: int | None = None,
    training_args: Options = None,
) -> Pretrained:
    """Learn from the train split of `data`, and save a model for `train(..., start_from=)`.

    RoBERTa learns to fill in masked phones, masked anew each time, and the CNN+LSTM's embedding
    learns by predicting the next phone.
    """
    for name, count in {"epochs": epochs, "steps": steps}.items():
        if count is not None and count < 1:
            raise PhonesluError(f"{name} must be at least 1, not {count}")
    config = new_config(arch, preset or "medium")
    output = Path(output_dir).expanduser()
    check_output(output, "language model")
    options = read_options(training_args, output) | ({"num_train_epochs": epochs} if epochs else {})
    options |= {"max_steps": steps} if steps else {}
    corpus = load_data(data, labelled=False)
    chosen = choose_recognizer(corpus, recognizer, lang)
    checks.require_train(corpus.name, corpus.splits)
    texts = _texts(corpus, "train", chosen)

    tokenizer = hf_tokenizer(build_tokenizer(p for text in texts for p in split_phones(text)))
    masked = arch_of(config) == "roberta"
    schedule = Schedule.of(options, len(texts), _BATCH_SIZE, epochs=_default_epochs(config, preset))
    arguments = schedule.arguments | {
        "train_sampling_strategy": "random" if masked else "group_by_length",
        "learning_rate": learning_rate(config) if masked else 1e-3,
        "lr_scheduler_type": "linear" if masked else "constant",
        "warmup_steps": 0.06 if masked else 0,
        "seed": seed,
        "logging_steps": math.ceil(schedule.steps / 10),
        "save_steps": math.ceil(schedule.steps / 10),
    }
    held = None
    if "validation" in corpus.splits and options.get("eval_strategy", "no") != "no":
        held = _rows(tokenizer, _texts(corpus, "validation", chosen))
    name = fingerprint((config.to_dict(), arguments, options), map(str.encode, texts))
    with checkpoints_beside(output) as checkpoints, seeded(options.get("seed", seed)):
        model = new_language_model(config, len(tokenizer))
        with packed(model):
            trainer = run_trainer(
                model,
                "Pre-training",
                arguments,
                checkpoints / name,
                options | schedule.arguments | {"prediction_loss_only": True},
                train_dataset=_rows(tokenizer, texts),
                eval_dataset=held,
                data_collator=DataCollatorForLanguageModeling(
                    tokenizer, mlm=masked, mlm_probability=_MASKED_SHARE
                ),
            )
        result = Pretrained(len(texts), schedule.steps, _last_loss(trainer.state.log_history))
        if ranks.is_main():
            origin = corpus.origin(chosen.id if chosen else None)
            details = {"recognizer": origin.recognizer, **vars(result)}
            with writing(output, "language model", details) as folder:
                save_hf_model(folder, model.cpu(), tokenizer)
                (folder / CARD).write_bytes(
                    language_model_card(arch_of(config), origin, vars(result))
                )
                if chosen:
                    chosen.save(folder)
    return result


def _texts(corpus: Corpus, split: str, recognizer: Recognizer | None) -> list[str]:
    checks.require_short(corpus.name, corpus.splits[split])
    rows = transcribe_splits({split: corpus.splits[split]}, recognizer)[split]
    checks.report_silent(rows)
    texts = [text for text in column(rows, "phones") if text and text.strip()]
    if not texts:
        raise PhonesluError(f"{corpus.name}: no {split} row has any phone")
    return texts


def _rows(tokenizer: PreTrainedTokenizerFast, texts: list[str]) -> list[dict[str, list[int]]]:
    return [{"input_ids": ids} for ids in tokenizer(texts)["input_ids"]]


def _last_loss(log: list[dict[str, float]]) -> float:
    """The whole run's mean, if the user logs too seldom."""
    losses = [entry["loss"] for entry in log if "loss" in entry]
    return losses[-1] if losses else log[-1]["train_loss"]


def _default_epochs(config: PreTrainedConfig, preset: str | None) -> int:
    """The paper's, for its models."""
    if arch_of(config) == "cnn-lstm":
        return 30
    return 1 if preset == "paper" else 10
