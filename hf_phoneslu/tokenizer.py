"""The IPA tokenizer: one token per space-separated phone."""

import json
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING

from .errors import PhonesluError

if TYPE_CHECKING:
    from tokenizers import Tokenizer

TOKENIZER_FILE = "tokenizer.json"

# In RoBERTa's order.
SPECIAL_TOKENS = ("<s>", "<pad>", "</s>", "<unk>", "<mask>")
BOS, PAD, EOS, UNK, MASK = range(len(SPECIAL_TOKENS))

# No clip of a command's length has more phones than this.
MAX_PHONES = 1500


def check_length(name: str, phones: int) -> None:
    if phones > MAX_PHONES:
        raise PhonesluError(
            f"{name}: {phones} phones, over the limit of {MAX_PHONES}; give one command at a time"
        )


def vocabulary_of(tokenizer_file: bytes) -> dict[str, int]:
    return json.loads(tokenizer_file)["model"]["vocab"]


def build_tokenizer(phones: Iterable[str], known: Mapping[str, int] | None = None) -> "Tokenizer":
    """The tokens of a `known` vocabulary keep their ids."""
    from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, processors

    first = sorted(known, key=known.__getitem__) if known else SPECIAL_TOKENS
    tokens = [*first, *sorted(set(phones) - {*first, ""})]
    tokenizer = Tokenizer(models.WordLevel({token: i for i, token in enumerate(tokens)}, "<unk>"))
    tokenizer.normalizer = normalizers.NFC()
    # `Whitespace` would also split at marks that belong to a phone, as in `ə˞` and `ts'`.
    tokenizer.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    tokenizer.post_processor = processors.TemplateProcessing(
        single="<s> $A </s>", special_tokens=[("<s>", BOS), ("</s>", EOS)]
    )
    return tokenizer
