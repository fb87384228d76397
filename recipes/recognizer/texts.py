"""What the synthesisers say: frequent words in random order, and made-up words.

Neither has a grammar, so the head learns to listen and not to guess.
"""

import functools
import random
from collections.abc import Sequence

import wordfreq
from pypinyin import Style, lazy_pinyin

MANDARIN = "cmn-latn-pinyin"
_WORD_LISTS = (
    "ar bg bn ca cs de el es fa fi he hi hu id is it ko lt lv mk ms nb nl pl pt ro ru sk sl sv "
    "ta tr uk ur vi"
)
_LIST_OF = {code: code for code in _WORD_LISTS.split()} | {
    "en-us": "en", "en-gb": "en", "fr-fr": "fr", "hr": "sh", MANDARIN: "zh",
}  # fmt: skip
# These have no word list, but a spelling regular enough for made-up words.
_SPELLED = ["sw", "qu", "om", "tn", "eu", "eo"]
LANGUAGES = [*_LIST_OF, *_SPELLED]


@functools.cache
def _frequent_words(code: str) -> list[str]:
    words = wordfreq.top_n_list(code, 12_000)[50:]
    words = [w for w in words if len(w) > 1 and not any(c.isdigit() for c in w)]
    return [w for w in words if not w.isascii()] if code == "zh" else words


def word_count(rng: random.Random) -> int:
    return rng.choice([1, 1, 1, 2, 2, 3, 4, 5])


def made_up_word(
    rng: random.Random, onsets: Sequence[str], vowels: Sequence[str], codas: Sequence[str]
) -> list[str]:
    """One to four syllables, mostly open. Repeat a sound in its list to make it likelier."""
    word: list[str] = []
    for syllable in range(rng.choice([1, 2, 2, 2, 3, 3, 4])):
        if syllable or rng.random() < 0.8:
            word.append(rng.choice(onsets))
        word.append(rng.choice(vowels))
        if rng.random() < 0.22:
            word.append(rng.choice(codas))
    return word


def phrase(rng: random.Random, language: str) -> str:
    """A few words for the espeak-ng voice `language`."""
    count = word_count(rng)
    if language in _SPELLED:
        onsets = [*"ptkbdgmnlrswyhfzjmnk", "ch", "ny", "ng", "mb", "nd", "kw"]
        return " ".join(
            "".join(made_up_word(rng, onsets, "aaaeiiou", "nmlrs")) for _ in range(count)
        )
    text = " ".join(rng.choices(_frequent_words(_LIST_OF[language]), k=count))
    return pinyin(text) if language == MANDARIN else text


def running_english(rng: random.Random) -> str:
    """With the short words between the others, which natural speech half swallows."""
    short, frequent = wordfreq.top_n_list("en", 50), _frequent_words("en")[:6000]
    lists = rng.choices([short, frequent], [2, 3], k=rng.randint(2, 8))
    return " ".join(map(rng.choice, lists))


def pinyin(text: str) -> str:
    return " ".join(lazy_pinyin(text, Style.TONE3, neutral_tone_with_five=True, errors="ignore"))
