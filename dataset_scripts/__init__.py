"""The paper's corpora, as `datasets` builders."""

from .base import CorpusBuilder
from .catslu import Catslu
from .smart_lights import SmartLights
from .thchs30 import Thchs30

__all__ = ["SCRIPTS", "Catslu", "CorpusBuilder", "SmartLights", "Thchs30"]

SCRIPTS: dict[str, type[CorpusBuilder]] = {
    "catslu": Catslu,
    "thchs30": Thchs30,
    "smart-lights": SmartLights,
}
