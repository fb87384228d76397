"""`pretrain`: a language model of phones, from data that needs no labels."""

import math
import os
from dataclasses import dataclass
from pathlib import Path

from transformers import DataCollatorForLanguageModeling, PreTrainedConfig

from ..cards import write_language_model_card
from ..data import checks
from ..data.arrow import column
from ..data.loading import Data, load_data
from ..data.transcription import choose_recognizer, transcribe_dataset
from ..errors import PhonesluError
from ..models.architectures import arch_of, new_config, new_language_model
from ..models.checkpoint import save_stock, stock_tokenizer
from ..models.packing import packed
from ..phones import split_phones
from ..storage import check_output, writing
from ..tokenizer import build_tokenizer
from .fitting import learning_rate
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
    checkpoints: str | os.PathLike[str] | None = None,
) -> Pretrained:
    """Learn from the train split of `data`, and save a model for `train(..., start_from=)`.

    RoBERTa learns to fill in masked phones, masked anew each time, and the CNN+LSTM's embedding
    learns by predicting the next phone.
    """
    if epochs is not None and epochs < 1:
        raise PhonesluError(f"epochs must be at least 1, not {epochs}")
    config = new_config(arch, preset)
    output = Path(output_dir).expanduser()
    check_output(output, "language model")
    corpus = load_data(data)
    chosen = choose_recognizer(corpus, recognizer, lang)
    checks.require_train(corpus.name, corpus.splits)
    checks.require_short(corpus.name, corpus.splits["train"])
    rows = transcribe_dataset(corpus.splits["train"], chosen, "train")
    checks.report_silent(rows)
    texts = [text for text in column(rows, "phones") if text and text.strip()]
    if not texts:
        raise PhonesluError(f"{corpus.name}: no training row has any phone")

    tokenizer = stock_tokenizer(build_tokenizer(p for text in texts for p in split_phones(text)))
    masked = arch_of(config) == "roberta"
    steps = (epochs or _default_epochs(config, preset)) * math.ceil(len(texts) / _BATCH_SIZE)
    arguments = {
        "max_steps": steps,
        "per_device_train_batch_size": _BATCH_SIZE,
        "train_sampling_strategy": "random" if masked else "group_by_length",
        "learning_rate": learning_rate(config) if masked else 1e-3,
        "lr_scheduler_type": "linear" if masked else "constant",
        "warmup_steps": 0.06 if masked else 0,
        "seed": seed,
        "logging_strategy": "steps",
        "logging_steps": math.ceil(steps / 10),
        "save_steps": math.ceil(steps / 10),
    }
    with seeded(seed):
        model = new_language_model(config, len(tokenizer))
        with packed(model):
            trainer = run_trainer(
                model,
                "Pre-training",
                arguments,
                Path(checkpoints) if checkpoints else None,
                train_dataset=[{"input_ids": ids} for ids in tokenizer(texts)["input_ids"]],
                data_collator=DataCollatorForLanguageModeling(
                    tokenizer, mlm=masked, mlm_probability=_MASKED_SHARE
                ),
            )
    losses = [entry["loss"] for entry in trainer.state.log_history if "loss" in entry]
    result = Pretrained(len(texts), steps, losses[-1])
    origin = chosen.id if chosen else None
    with writing(output, "language model", {"recognizer": origin, **vars(result)}) as folder:
        save_stock(folder, model.cpu(), tokenizer)
        write_language_model_card(folder, arch_of(config), origin, vars(result))
        if chosen:
            chosen.save(folder)
    return result


def _default_epochs(config: PreTrainedConfig, preset: str | None) -> int:
    """The paper's, for its models."""
    if arch_of(config) == "cnn-lstm":
        return 30
    return 1 if preset == "paper" else 10
