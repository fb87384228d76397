"""The head's phones, and the way from a synthesiser's spelling to them.

The inventory is broad on purpose. It leaves out length, stress, tone and secondary articulation,
which synthesisers mark unreliably and which the encoder's evidence still carries.
"""

import re
import unicodedata

VOWELS = "a æ e ɛ ə i ɪ ɨ o ɔ u ʊ ɯ y ø œ"
CONSONANTS = (
    "p pʰ b t tʰ d ʈ ɖ c ɟ k kʰ ɡ q ʔ m n ɳ ɲ ŋ r ɾ ɹ l ɭ ʎ j w "
    "f v β θ ð s z ʃ ʒ ʂ ʐ ɕ ʑ ç x ɣ ʁ ħ ʕ h ts tsʰ dz tʃ tʃʰ dʒ ʈʂ ʈʂʰ tɕ tɕʰ dʑ"
)
PHONES: list[str] = [*VOWELS.split(), *CONSONANTS.split()]

# Applied in order, to one espeak-ng phoneme at a time.
_RESPELL = {
    "ts.": "ʈʂ", "s.": "ʂ", "r.": "ɾ", "i.": "ɨ", "i̪": "ɨ", "ç": "ç", "ɚ": "əɹ",
    "ɑ": "a", "ɐ": "a", "ɒ": "ɔ", "ʌ": "ə", "ɜ": "ə", "ᵻ": "ɪ", "ε": "ɛ", "ʉ": "ɨ", "ɵ": "ø",
    "ɫ": "l", "ɴ": "ŋ", "ʋ": "v", "χ": "x", "ʝ": "j", "ɽ": "ɾ", "ɻ": "ɹ", "ɗ": "d", "g": "ɡ",
    "aɪ": "ai", "eɪ": "ei", "ɔɪ": "ɔi", "aʊ": "au", "oʊ": "ou",
}  # fmt: skip

# Where espeak-ng writes one sound and says another.
_BY_LANGUAGE = {
    "cmn-latn-pinyin": {"ɜ": "", "onɡ": "ʊŋ", "o-": "ə", "h": "ʰ", "ər": "əɹ"},
    "de": {"ɜ": "a"},
    "hr": {"æ": "a", "ɪ": "i", "ʊ": "u"},
    "fi": {"ɪ": "i"},
    "hi": {"c": "tʃ", "ɟ": "dʒ", "ʂ": "ʃ"},
    "ur": {"c": "tʃ", "ɟ": "dʒ", "ʂ": "ʃ", "ʐ": "z"},
    "bn": {"ɟ": "dʒ"},
    "it": {"ɪ": "i", "ʊ": "u"},
    "ko": {"ph": "pʰ", "th": "tʰ", "kh": "kʰ", "q": "ɡ"},
    "lt": {"ɭ": "l", "ʂ": "s"},
    "mk": {"æ": "a", "ɪ": "i", "ʊ": "u"},
    "pt": {"ɹ": "ɾ"},
    "ru": {"ɭ": "l", "y": "ɨ"},
    "uk": {"ɭ": "l", "y": "ɨ"},
    "vi": {"ɜ": "", "y": "ɯ"},
}

_PHONE = re.compile("|".join(sorted(PHONES, key=len, reverse=True)))


def from_espeak(ipa: str, language: str) -> list[str] | None:
    """Clean the output of `espeak-ng --ipa --sep=_`; None where it switched language."""
    if "(" in ipa:
        return None
    phones: list[str] = []
    for word in ipa.split():
        if language.startswith("en"):
            # English aspirates a stop that opens a word or a stressed syllable.
            word = re.sub(r"^([ptk])(?=_)|(?<!s_)([ptk])(?=_ˈ)", lambda m: m[0] + "ʰ", word)
        for phoneme in word.split("_"):
            for old, new in (*_BY_LANGUAGE.get(language, {}).items(), *_RESPELL.items()):
                phoneme = phoneme.replace(old, new)
            bare = "".join(c if c == "ç" else unicodedata.normalize("NFD", c)[0] for c in phoneme)
            phones += _PHONE.findall(bare.replace("\N{COMBINING DOUBLE INVERTED BREVE}", ""))
    return without_repeats(phones)


def without_repeats(phones: list[str]) -> list[str]:
    """A doubled phone is one long sound."""
    return [p for p, before in zip(phones, ["", *phones], strict=False) if p != before]
