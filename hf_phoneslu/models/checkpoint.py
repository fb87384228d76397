"""A classifier's files: a stock `transformers` checkpoint, with the evidence layers beside it."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from safetensors.torch import load_file, save_file
from tokenizers import Tokenizer
from transformers import AutoModelForSequenceClassification, PreTrainedTokenizerFast
from transformers.utils.logging import set_tqdm_hook

from ..tokenizer import MAX_PHONES, SPECIAL_TOKENS
from .evidence import SlotClassifier

_EVIDENCE_FILE = "evidence.safetensors"


@contextmanager
def _no_progress_bar() -> Iterator[None]:
    """These files take milliseconds."""
    earlier = set_tqdm_hook(lambda bar, args, options: bar(*args, **options | {"disable": True}))
    try:
        yield
    finally:
        set_tqdm_hook(earlier)


def save_classifier(folder: Path, classifier: SlotClassifier, tokenizer: Tokenizer) -> None:
    with _no_progress_bar():
        classifier.stock.save_pretrained(folder)
    roles = "bos_token", "pad_token", "eos_token", "unk_token", "mask_token"
    PreTrainedTokenizerFast(
        tokenizer_object=tokenizer,
        model_max_length=MAX_PHONES + 2,
        model_input_names=["input_ids", "attention_mask"],
        **dict(zip(roles, SPECIAL_TOKENS, strict=True)),
    ).save_pretrained(folder)
    if classifier.evidence is not None:
        save_file(classifier.evidence.state_dict(), folder / _EVIDENCE_FILE)


def load_classifier(folder: Path, evidence_width: int) -> SlotClassifier:
    with _no_progress_bar():
        stock = AutoModelForSequenceClassification.from_pretrained(
            folder, use_safetensors=True, trust_remote_code=False
        )
    classifier = SlotClassifier(stock, evidence_width)
    if classifier.evidence is not None:
        classifier.evidence.load_state_dict(load_file(folder / _EVIDENCE_FILE))
    return classifier.eval()
