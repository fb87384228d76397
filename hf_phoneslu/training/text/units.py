"""Text in any script becomes units that each stand for a few phones at most."""

import logging
import re
import unicodedata
from collections.abc import Callable, Sequence

logger = logging.getLogger(__name__)

_HAN = re.compile("([\u3400-\u9fff]+)")
_KANA = re.compile("[\u3041-\u30fa]")


def spell(texts: Sequence[str]) -> list[list[str]]:
    """Letters, marks and digits, with a space between words. Chinese becomes pinyin if it can."""
    # Decomposing also splits Hangul syllables into their letters.
    plain = [unicodedata.normalize("NFKD", text).casefold() for text in texts]
    plain = [" ".join("".join(map(_spoken, text)).split()) for text in plain]
    # Kanji among kana are not read as Mandarin.
    chinese = sum(map(_has(_HAN), plain)) > 10 * sum(map(_has(_KANA), plain))
    read = _pinyin() if chinese else list
    return [
        [unit for part in _HAN.split(text) for unit in (read if _HAN.match(part) else list)(part)]
        for text in plain
    ]


def _spoken(character: str) -> str:
    kind = unicodedata.category(character)
    return character if kind[0] in "LMN" else "" if kind == "Cf" or character in "'’" else " "


def _has(script: re.Pattern[str]) -> Callable[[str], bool]:
    return lambda text: bool(script.search(text))


def _pinyin() -> Callable[[str], list[str]]:
    try:
        from pypinyin import lazy_pinyin
        from pypinyin.contrib.tone_convert import to_finals, to_initials
    except ImportError:
        logger.warning('Chinese text helps more with pypinyin, from the extra "pinyin"')
        return list

    def read(characters: str) -> list[str]:
        halves = ((f"{to_initials(s)}-", f"-{to_finals(s) or s}") for s in lazy_pinyin(characters))
        return [half for pair in halves for half in pair if half != "-"]

    return read
