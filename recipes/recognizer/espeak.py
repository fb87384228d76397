"""espeak-ng: formant synthesis, with many languages and voices but a machine's timbre."""

import random
import re
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

from hf_phoneslu.audio.decoding import Samples, load_audio
from hf_phoneslu.recognizers.builtin.inventory import from_espeak

from . import texts

VOICES = (
    "m1 m2 m3 m4 m5 m6 m7 m8 f1 f2 f3 f4 f5 klatt klatt2 klatt3 klatt4 Alex Alicia Andrea Andy "
    "Annie Denis Gene Hugo Lee Mario Michael adam anika antonio aunty belinda benjamin boris "
    "caleb david edward grandma grandpa iven john linda max michel norbert pablo paul quincy "
    "rob robert sandro shelby steph steph2 travis victor zac"
).split()


def run(text: str, *options: str) -> str:
    command = ["espeak-ng", "--ipa", "--sep=_", *options]
    return subprocess.run(command, input=text, capture_output=True, text=True, check=True).stdout


def say(rng: random.Random, text: str, language: str, voice: str) -> tuple[Samples, str]:
    """The sound of `text` at a random speed and pitch, and espeak-ng's own IPA for it."""
    with tempfile.TemporaryDirectory() as folder:
        wav = Path(folder, "speech.wav")
        style = f"-s{rng.randint(105, 195)}", f"-p{rng.randint(20, 80)}", "-a70"
        ipa = run(text, f"-v{language}+{voice}", "-w", str(wav), *style)
        return load_audio(wav), ipa


def utterances(rng: random.Random, count: int) -> Iterator[tuple[Samples, list[str]]]:
    # Only Mandarin has aspirated and retroflex affricates, so it gets more turns.
    languages = [*texts.LANGUAGES, *[texts.MANDARIN] * 5]
    for language in rng.choices(languages, k=count):
        text = texts.phrase(rng, language) + rng.choice("..,?!")
        samples, ipa = say(rng, text, language, rng.choice(VOICES))
        if phones := from_espeak(ipa, language):
            yield samples, phones


def pronounce(lines: Sequence[str], language: str) -> list[list[str] | None]:
    """The phones of each line. Without its punctuation, a line gives one line of IPA."""
    text = "".join(re.sub(r"[^\w'’\u0300-\u036f\u0d00-\u0d7f]+", " ", x) + "\n" for x in lines)
    said = run(text, "-q", f"-v{language}").splitlines()
    return [from_espeak(ipa, language) for _, ipa in zip(lines, said, strict=True)]
