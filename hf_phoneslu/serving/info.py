"""What the service tells a client that asks."""

from collections.abc import Sequence
from typing import Any

from wyoming.info import AsrModel, AsrProgram, Attribution, Info, WakeModel, WakeProgram

from .. import __version__

# Home Assistant offers a service only to the assistants of its languages. A label can be in any.
_LANGUAGES = (
    "af ar bg bn ca cs cy da de el en es et eu fa fi fr ga gl gu he hi hr hu hy id is it ja ka kn "
    "ko kw lb lt lv ml mn ms nb ne nl pa pl pt ro ru sk sl sr sv sw ta te th tr uk ur vi zh"
).split()


def describe(name: str, wake_words: Sequence[str], language: str | None) -> Info:
    def named(title: str) -> dict[str, Any]:
        about = {"attribution": Attribution("hf-phoneslu", ""), "version": __version__}
        return {"name": title, "description": title, "installed": True, **about}

    languages = [language] if language else _LANGUAGES
    words = [WakeModel(**named(word), languages=languages, phrase=word) for word in wake_words]
    return Info(
        asr=[
            AsrProgram(**named("phoneslu"), models=[AsrModel(**named(name), languages=languages)])
        ],
        wake=[WakeProgram(**named("phoneslu"), models=words)] if words else [],
    )
