"""Festival's diphone voices: made-up words, joined from scraps of recorded speech.

They bring human timbre to sounds that English lacks, and we set each phone's length and pitch.
"""

import random
import subprocess
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from hf_phoneslu.audio.decoding import Samples, load_audio
from hf_phoneslu.recognizers.builtin.inventory import without_repeats

from . import texts


@dataclass(frozen=True)
class PhoneSet:
    """Sounds as `name`, or `name=ipa` where the two differ. A repeated sound is likelier."""

    silence: str
    onsets: str
    vowels: str
    codas: str


_COMMON = "p t t k k b b d d g=ɡ g=ɡ m m n n l l s s f v"
_CZECH = PhoneSet(
    "#",
    f"{_COMMON} r=ɾ r=ɾ j j z h c=ts c~=tʃ ch=x d~=ɟ t~=c n~=ɲ s~=ʃ z~=ʒ",
    "a a a:=a e=ɛ e:=e i=ɪ i:=i i:=i o o:=o u u:=u",
    "n n m l s t k p r=ɾ j",
)
_ITALIAN = PhoneSet(
    "#",
    f"{_COMMON} r r j w w z S=ʃ ts dz tS=tʃ dZ=dʒ J=ɲ L=ʎ",
    "a a a1=a e e1=e E1=ɛ i i1=i o o1=o O1=ɔ u u1=u",
    "n n m l s r",
)
_FINNISH = PhoneSet(
    "#",
    "p t t k k d m m n n l l s s v r h h j N=ŋ",
    "a a a:=a e e:=e i i i:=i o o:=o u u:=u y @=æ 7=ø",
    "n n N=ŋ m l s t k r",
)
_ENGLISH = PhoneSet(
    "pau",
    "p=pʰ t=tʰ k=kʰ b d g=ɡ m n l s f v z r=ɹ y=j w hh=h sh=ʃ zh=ʒ ch=tʃ jh=dʒ th=θ dh=ð",
    "aa=a aa=a aa=a ae=æ ah=ə ao=ɔ eh=ɛ ih=ɪ iy=i iy=i uh=ʊ uw=u",
    "n ng=ŋ ng=ŋ m l s t k p",
)
# Each voice's phone set and usual pitch in hertz.
VOICES = {
    "czech_dita": (_CZECH, 200),
    "czech_krb": (_CZECH, 230),
    "czech_machac": (_CZECH, 110),
    "czech_ph": (_CZECH, 110),
    "lp_diphone": (_ITALIAN, 200),
    "pc_diphone": (_ITALIAN, 115),
    "suo_fi_lj_diphone": (_FINNISH, 190),
    "hy_fi_mv_diphone": (_FINNISH, 105),
    "kal_diphone": (_ENGLISH, 105),
    "ked_diphone": (_ENGLISH, 105),
}


def _script(rng: random.Random, sounds: list[str], phone_set: PhoneSet, pitch: float) -> str:
    pace = rng.uniform(0.8, 1.6)
    pitch *= rng.uniform(0.8, 1.3)
    segments = [f'("{phone_set.silence}" 0.15 (0 {pitch:.0f}))']
    for index, sound in enumerate(sounds, 1):
        name = sound.partition("=")[0]
        if sound in phone_set.vowels.split():
            seconds = rng.uniform(0.07, 0.16) * (1.5 if index >= len(sounds) - 1 else 1)
        else:
            seconds = rng.uniform(0.03, 0.05) if name == "r" else rng.uniform(0.06, 0.11)
        seconds *= pace
        target = f"({seconds / 2:.3f} {pitch * rng.uniform(0.8, 1.2):.0f})"
        segments.append(f'("{name}" {seconds:.3f} {target})')
    segments.append(f'("{phone_set.silence}" 0.15 (0.14 {pitch * 0.8:.0f}))')
    return f"(utt.synth (Utterance Segments ({' '.join(segments)})))"


def utterances(voice: str, rng: random.Random, count: int) -> Iterator[tuple[Samples, list[str]]]:
    phone_set, pitch = VOICES[voice]
    lists = phone_set.onsets.split(), phone_set.vowels.split(), phone_set.codas.split()
    phrases = [
        [
            sound
            for _ in range(rng.choice([1, 1, 2, 3]))
            for sound in texts.made_up_word(rng, *lists)
        ]
        for _ in range(count)
    ]
    with tempfile.TemporaryDirectory() as folder:
        lines = [f"(voice_{voice})"]
        for index, sounds in enumerate(phrases):
            save = f'(utt.save.wave {_script(rng, sounds, phone_set, pitch)} "{index}.wav" \'riff)'
            lines.append(f'(format stderr "@@") (unwind-protect {save} nil)')
        Path(folder, "say.scm").write_text("\n".join(lines))
        log = subprocess.run(["festival", "-b", "say.scm"], cwd=folder, capture_output=True).stderr
        for index, complaint in enumerate(log.split(b"@@")[1:]):
            # Festival complains when a voice lacks a diphone, and says something else.
            if not complaint.strip():
                phones = [sound.rpartition("=")[2] for sound in phrases[index]]
                yield load_audio(Path(folder, f"{index}.wav")), without_repeats(phones)
