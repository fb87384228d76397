"""Which recogniser made, or is to make, a corpus's phones."""

from pathlib import Path

from ..errors import PhonesluError
from ..recognizers import load_recognizer
from ..recognizers.base import Recognizer
from .arrow import column
from .loading import Corpus


def recorded_recognizer(corpus: Corpus) -> str | None:
    """The id of the recogniser that made the corpus's phones, where it says."""
    recorded = {
        name
        for dataset in corpus.splits.values()
        if "recognizer" in dataset.column_names
        for name in column(dataset, "recognizer")
    }
    if len(recorded) > 1:
        raise PhonesluError(f"{corpus.name}: mixes the phones of several recognisers")
    return recorded.pop() if recorded else None


def choose_recognizer(
    corpus: Corpus,
    requested: str | None,
    lang: str | None = None,
    default: tuple[str | None, Path | None] = (None, None),
) -> Recognizer | None:
    """The recogniser behind the corpus's phones, or None for phones of unknown origin.

    `default` names the one for audio when none is requested, and the folder that recorded it.
    """
    if recorded := recorded_recognizer(corpus):
        # The bare name of a kind or of a hub model fits any version of it.
        names = (
            None,
            recorded,
            recorded.partition(":")[0],
            recorded.partition("@")[0][len("ctc:") :],
        )
        name = recorded if requested in names else requested
        chosen = load_recognizer(name, corpus.folder, lang=lang)
        if chosen.id != recorded:
            raise PhonesluError(f"{corpus.name}: was transcribed by {recorded}, not {chosen.id}")
        return chosen
    if requested:
        return load_recognizer(requested, lang=lang)
    audio = {"audio" in dataset.column_names for dataset in corpus.splits.values()}
    if len(audio) > 1:
        raise PhonesluError(
            f"{corpus.name}: mixes audio and phones; say which --recognizer made them"
        )
    return load_recognizer(*default, lang=lang) if lang or any(audio) else None
