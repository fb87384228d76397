"""Recordings from Debian's packages, with their text where a package has it."""

import gzip
import re
import subprocess
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree

import av
import numpy as np
from pypinyin import Style
from pypinyin.contrib.tone_convert import to_normal
from pypinyin.pinyin_dict import pinyin_dict
from pypinyin.style import convert

from hf_phoneslu.audio.decoding import Samples, load_audio

from .texts import MANDARIN

_ASTERISK = {"en": "en-us", "es": "es-419", "fr": "fr-fr", "it": "it", "ru": "ru"}
_TUX_PAINT = {"fr": "fr-fr", "pt_BR": "pt-br"} | {
    code: code for code in "be bg ca da el es lt nl ro ru".split()
}
# Those whose syllables espeak-ng reads as they are said.
_KLETTRES = {"pt_BR": "pt-br"} | {code: code for code in "cs de es hu it lt ml nl tn uk".split()}


@dataclass(frozen=True)
class Recording:
    path: Path
    language: str = ""  # espeak-ng's voice for `text`
    text: str = ""

    def samples(self) -> Samples:
        if self.path.suffix != ".g722":
            return load_audio(self.path)
        with av.open(self.path, format="g722") as file:  # it has no header to know it by
            pieces = [frame.to_ndarray()[0] for frame in file.decode(audio=0)]
        return (np.concatenate(pieces) / 2**15).astype(np.float32)


def unpacked(folder: Path, package: str) -> Path:
    """The package's `usr/share`. One that is not in `folder` is fetched, and never installed."""
    if not (folder / package).exists():
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder) as scratch:
            subprocess.run(["apt-get", "download", package], cwd=scratch, check=True)
            subprocess.run(["dpkg", "-x", *Path(scratch).iterdir(), "x"], cwd=scratch, check=True)
            Path(scratch, "x").rename(folder / package)
    return folder / package / "usr/share"


def asterisk(folder: Path) -> Iterator[Recording]:
    for code, language in _ASTERISK.items():
        (script,) = unpacked(folder, f"asterisk-core-sounds-{code}").rglob("core-sounds-*.gz")
        lines = gzip.decompress(script.read_bytes()).decode(errors="replace")
        texts = dict(re.findall(r"^([\w/-]+): *([^\[<(\n]+)$", lines, re.MULTILINE))
        (voice,) = unpacked(folder, f"asterisk-core-sounds-{code}-g722").glob("asterisk/sounds/*")
        for name, text in texts.items():
            path = voice / f"{name}.g722"
            if path.exists() and path.stat().st_size and not re.search("silence|beep|tone", name):
                yield Recording(path, language, text)


def fillets(folder: Path) -> Iterator[Recording]:
    scripts = unpacked(folder, "fillets-ng-data") / "games/fillets-ng/script"
    for code in ("cs", "nl"):
        lines = "".join(p.read_text("utf-8") for p in sorted(scripts.rglob(f"*dialogs_{code}.lua")))
        texts = dict(re.findall(r'dialogId\("(.+?)".*\s+dialogStr\("(.*)"\)', lines))
        for path in sorted(unpacked(folder, f"fillets-ng-data-{code}").rglob("*.ogg")):
            if text := texts.get(path.stem):
                yield Recording(path, code, text)


def tux_paint(folder: Path) -> Iterator[Recording]:
    for path in sorted(unpacked(folder, "tuxpaint-stamps-default").rglob("*_desc_*.???")):
        stamp, _, code = path.stem.partition("_desc_")
        script = path.with_name(f"{stamp}.txt")
        if code in _TUX_PAINT and script.exists():
            found = re.search(rf"^{code}\.utf8=(.+)", script.read_text("utf-8"), re.MULTILINE)
            # Signs and letters are often not said as their captions are written.
            text = found[1] if found and "symbols" not in path.parts else ""
            yield Recording(path, _TUX_PAINT[code], text)


def klettres(folder: Path) -> Iterator[Recording]:
    root = unpacked(folder, "klettres-data") / "klettres"
    texts = {
        root / sound.attrib["file"]: (language, sound.attrib["name"].lower())
        for code, language in _KLETTRES.items()
        for sound in ElementTree.parse(root / code / "sounds.xml").iterfind(".//syllables/sound")
    }
    for path in sorted(root.rglob("*.ogg")):
        yield Recording(path, *texts.get(path, ()))


def ktuberling(folder: Path) -> Iterator[Recording]:
    sounds = unpacked(folder, "ktuberling-data").glob("ktuberling/sounds/*/*")
    return (Recording(path) for path in sorted(sounds) if "@" not in path.parent.name)


def gcin(folder: Path) -> Iterator[Recording]:
    """Every Mandarin syllable in every tone, in a folder named in Bopomofo."""
    toned = {syllable for readings in pinyin_dict.values() for syllable in readings.split(",")}
    pinyin = {convert(s, Style.BOPOMOFO, True).strip("ˊˇˋ˙"): to_normal(s) for s in sorted(toned)}
    for path in sorted(unpacked(folder, "gcin-voice").rglob("*.ogg")):
        syllable = pinyin.get(path.parent.name.rstrip("1234"))
        yield Recording(path, MANDARIN, f"{syllable}1" if syllable else "")


def music(folder: Path) -> Iterator[Recording]:
    yield from map(Recording, sorted(unpacked(folder, "asterisk-moh-opsound-g722").rglob("*.g722")))
    yield from map(Recording, sorted(unpacked(folder, "fillets-ng-data").glob("*/*/music/*.ogg")))


def effects(folder: Path) -> Iterator[Recording]:
    """Animals, tools, dishes, keys, bubbles and bangs."""
    stamps = unpacked(folder, "tuxpaint-stamps-default").rglob("*.ogg")
    yield from (
        Recording(path)
        for path in sorted(stamps)
        if "_desc" not in path.name and not {"symbols", "seasonal", "town"} & {*path.parts}
    )
    game = unpacked(folder, "fillets-ng-data") / "games/fillets-ng/sound"
    for pattern in ("share/sp-[ib]*.ogg", "linux/en/*.ogg", "*/en/*-x-*.ogg"):
        yield from map(Recording, sorted(game.glob(pattern)))
