"""The recogniser's phones, and the way to them from IPA and from espeak-ng's spelling.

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

# Phones that accents, and dictionaries' habits of spelling, put in each other's place.
FAMILIES = [
    family.split()
    for family in (
        "a æ ə, æ ɛ, a ɔ, e ɛ ɪ, i ɪ e, ə ɪ ɨ ɯ, ə ɛ œ, o ɔ ʊ, u ʊ o, ə ʊ, u ɯ, y ø œ, y i, y u, "
        "i j, u w, p pʰ b, t tʰ d ʈ ɖ, k kʰ ɡ q, c ɟ tɕ, m n, n ɳ ɲ ŋ, r ɾ ɹ, r ʁ, ɾ d, l ɭ ʎ, "
        "f v, v β w, b β, θ ð, θ f, ð d, s z, ʃ ʒ ʂ ʐ ɕ ʑ, s ʃ ɕ ʂ, ç ɕ x, x ɣ ʁ h ħ, ɡ ɣ, ʕ ʔ, "
        "ts tsʰ dz, tʃ tʃʰ dʒ ʈʂ ʈʂʰ tɕ tɕʰ dʑ, ts tɕ ʈʂ"
    ).split(",")
]

# Applied in order, to one espeak-ng phoneme at a time.
_RESPELL = {
    "ts.": "ʈʂ", "s.": "ʂ", "r.": "ɾ", "i.": "ɨ", "i̪": "ɨ", "ç": "ç", "ɚ": "əɹ",
    "ɑ": "a", "ɐ": "a", "ɒ": "ɔ", "ʌ": "ə", "ɜ": "ə", "ᵻ": "ɪ", "ε": "ɛ", "ʉ": "ɨ", "ɵ": "ø",
    "ɫ": "l", "ɴ": "ŋ", "ʋ": "v", "χ": "x", "ʝ": "j", "ɽ": "ɾ", "ɻ": "ɹ", "ɗ": "d", "g": "ɡ",
    "aɪ": "ai", "eɪ": "ei", "ɔɪ": "ɔi", "aʊ": "au", "oʊ": "ou",
}  # fmt: skip

# The rest of the IPA chart, for phones that people type.
_NEAREST = dict(
    pair.split(">")
    for pair in "ɓ>b ʄ>ɟ ɠ>ɡ ʛ>ɡ ɢ>ɡ ɱ>m ʙ>b ʀ>ʁ ⱱ>v ɸ>f ɦ>h ɬ>ʃ ɮ>l ɰ>w ʟ>l ɺ>ɾ ʍ>w ɥ>y ʜ>ħ ʢ>ʕ "
    "ʡ>ʔ ɧ>x ʏ>y ɘ>ə ә>ə ɞ>œ ɤ>ə ɶ>œ ɝ>əɹ ɿ>ɨ ʅ>ɨ ʦ>ts ʣ>dz ʧ>tʃ ʤ>dʒ ʨ>tɕ ʥ>dʑ tʂ>ʈʂ "
    "ʘ>p ǀ>t ǃ>k ǂ>c ǁ>k".split()
)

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
            phones += _PHONE.findall(_bare(phoneme, _BY_LANGUAGE.get(language, {})))
    return without_repeats(phones)


def from_ipa(ipa: str, strict: bool = True) -> list[str]:
    """The nearest phones, with or without spaces between them. If `strict`, all must be IPA."""
    text = re.sub("[.\N{COMBINING DOUBLE INVERTED BREVE}]", "", unicodedata.normalize("NFC", ipa))
    bare = _bare(_bare(text, {}), _NEAREST)
    for letter in _PHONE.sub("", bare):
        if strict and unicodedata.category(letter) in ("Ll", "Lu", "Lo"):
            raise ValueError(f"{letter!r} is not an IPA letter")
    return without_repeats(_PHONE.findall(bare))


def _bare(text: str, respelling: dict[str, str]) -> str:
    for old, new in (*respelling.items(), *_RESPELL.items()):
        text = text.replace(old, new)
    bare = "".join(c if c == "ç" else unicodedata.normalize("NFD", c)[0] for c in text)
    return bare.replace("\N{COMBINING DOUBLE INVERTED BREVE}", "")


def without_repeats(phones: list[str]) -> list[str]:
    """A doubled phone is one long sound."""
    return [p for p, before in zip(phones, ["", *phones], strict=False) if p != before]
