"""Words become phones: by the user's own IPA, or else by espeak-ng."""

import ctypes
import functools
import re
import threading
from collections.abc import Mapping, Sequence
from typing import Any

import espeakng_loader

from ..recognizers.builtin.inventory import from_espeak, from_ipa
from .reading import spelling

Phones = tuple[str, ...]

# Home Assistant's codes that espeak-ng spells otherwise.
_VOICES = {"en": "en-us", "en-gb": "en", "no": "nb", "zh-hk": "yue", "zh": "cmn"}
_NEXT_WORD = "tata"  # before a word, "a" and "the" are said as they are in a sentence
_UTF_8, _IPA = 1, 2 | ord("_") << 8
_TURN = threading.Lock()  # espeak-ng has one voice for the whole process


@functools.cache
def _library() -> Any:
    library = ctypes.CDLL(espeakng_loader.get_library_path())
    library.espeak_Initialize(2, 0, espeakng_loader.get_data_path().encode(), 0)
    library.espeak_TextToPhonemes.restype = ctypes.c_char_p
    return library


@functools.lru_cache(1)
def _speak_as(voice: str) -> bool:
    """Loading a voice takes far longer than a word does."""
    return not _library().espeak_SetVoiceByName(voice.encode())


class Pronouncer:
    def __init__(self, language: str, overrides: Mapping[str, Sequence[str]]) -> None:
        self._language, self._overrides = language, overrides
        code = language.lower().replace("_", "-")
        voices = [
            _VOICES.get(x, x)
            for x in (code, code.partition("-")[0])
            if re.fullmatch("[a-z0-9-]+", x)
        ]
        with _TURN:
            usable = (x for x in voices if _speak_as(x))
            self._voice = next(usable, None)
        self._known: dict[str, list[Phones]] = {}

    def __call__(self, word: str) -> list[Phones]:
        """The ways to say it. Raises `ValueError` if there is none."""
        if word not in self._known:
            self._known[word] = list(dict.fromkeys(self._looked_up(word)))
        return self._known[word]

    def _looked_up(self, word: str) -> list[Phones]:
        if (own := self._overrides.get(spelling(word))) is not None:
            found = [tuple(from_ipa(ipa)) for ipa in own]
            if not found or not all(found):
                raise ValueError(f'{word!r} has no phones under "pronunciations"')
            return found
        # A script without spaces is typed in phrases, of which the user may have listed the parts.
        for part in sorted(self._overrides, key=len, reverse=True) if is_unspaced(word) else ():
            if part in word:
                pieces = filter(None, word.partition(part))
                return [tuple(phone for piece in pieces for phone in self(piece)[0])]
        lacking = f'{word!r} has no pronunciation; give its IPA under "pronunciations"'
        if not self._voice:
            raise ValueError(f"espeak-ng lacks the language {self._language!r}, so {lacking}")
        alone, before = self._espeak(word), self._espeak(f"{word} {_NEXT_WORD}").split()
        ways = [alone] + [" ".join(before[:-1])] * (len(before) == len(alone.split()) + 1)
        accent = "cmn-latn-pinyin" if self._voice == "cmn" else self._voice
        found = [tuple(from_espeak(ipa, accent) or ()) for ipa in ways]
        # For a letter that it cannot read, espeak-ng says the name of its script.
        if not found[0] or (
            word.isalpha() and not word.isascii() and len(found[0]) > 4 * len(word) + 3
        ):
            raise ValueError(lacking)
        return list(filter(None, found))

    def _espeak(self, text: str) -> str:
        """Without the marks of a foreign word, whose phones are kept."""
        rest, clauses = ctypes.pointer(ctypes.c_char_p(kept := text.encode())), []
        with _TURN:
            _speak_as(str(self._voice))
            while kept and rest.contents.value:
                clauses.append(_library().espeak_TextToPhonemes(rest, _UTF_8, _IPA).decode())
        return re.sub(r"\([^)]*\)", "", " ".join(clauses))


def is_unspaced(text: str) -> bool:
    """Whether it has Chinese, Japanese, Thai, Lao, Burmese or Khmer letters."""
    return bool(
        re.search("[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff]", text)
    )
