"""The IPA tokenizer: one token per space-separated phone."""

from collections.abc import Iterable

from tokenizers import Tokenizer, normalizers, pre_tokenizers, processors
from tokenizers.models import WordLevel

from .errors import PhonesluError

# In RoBERTa's order.
SPECIAL_TOKENS = ("<s>", "<pad>", "</s>", "<unk>", "<mask>")
BOS, PAD, EOS, UNK, MASK = range(len(SPECIAL_TOKENS))

# No clip of a command's length has more frames than this, and so none has more phones.
MAX_PHONES = 1500


def check_length(name: str, phones: int) -> None:
    if phones > MAX_PHONES:
        raise PhonesluError(
            f"{name}: {phones} phones, over the limit of {MAX_PHONES}; give one command at a time"
        )


def build_tokenizer(phones: Iterable[str]) -> Tokenizer:
    tokens = [*SPECIAL_TOKENS, *sorted(set(phones) - {*SPECIAL_TOKENS, ""})]
    tokenizer = Tokenizer(WordLevel({token: i for i, token in enumerate(tokens)}, "<unk>"))
    tokenizer.normalizer = normalizers.NFC()
    # `Whitespace` would also split at marks that belong to a phone, as in `ə˞` and `ts'`.
    tokenizer.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    tokenizer.post_processor = processors.TemplateProcessing(
        single="<s> $A </s>", special_tokens=[("<s>", BOS), ("</s>", EOS)]
    )
    return tokenizer
