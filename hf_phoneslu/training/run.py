"""`train`: from recordings, phones or typed sentences to a saved model."""

import os
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from .._support import ranks
from ..artifacts.cards import Origin
from ..artifacts.folders import check_output
from ..errors import PhonesluError, few
from ..inference.model import IntentModel
from ..recognizers import load_recognizer

if TYPE_CHECKING:
    from ..data.loading import Data
    from .options import Options

_SENTENCE_FILES = ".yaml", ".yml"


def train(
    data: "Data",
    output_dir: str | os.PathLike[str],
    *,
    sentences: str | os.PathLike[str] | None = None,
    arch: str | None = None,
    preset: str | None = None,
    start_from: str | os.PathLike[str] | None = None,
    recognizer: str | None = None,
    lang: str | None = None,
    speaker_pattern: str | None = None,
    label_pattern: str | None = None,
    text_column: str | None = None,
    seed: int = 0,
    steps: int | None = None,
    training_args: "Options" = None,
) -> IntentModel:
    """Train on labelled recordings or phones, save the model in `output_dir`, and return it.

    `data` may be a file of typed sentences instead, or such a file may be added as `sentences`.
    `start_from` is a saved model, pre-trained or fine-tuned, which then sets `arch` and `preset`.
    `text_column` names the training rows' written text, which only training ever needs.
    A clip that cannot be read is logged as an error, by name, and training goes on without it.
    """
    if steps is not None and steps < 1:
        raise PhonesluError(f"steps must be at least 1, not {steps}")
    output = Path(output_dir).expanduser()
    check_output(output, "model")
    only_typed = (
        isinstance(data, str | os.PathLike) and Path(data).suffix.lower() in _SENTENCE_FILES
    )
    if only_typed and sentences:
        raise PhonesluError(f"{data}: is a file of sentences too; give recordings as DATA")
    if not only_typed and not sentences:
        # Imported here, as sentences alone need neither torch nor `datasets`.
        from .recordings import Network, recorded_model

        network = Network(arch, preset, start_from, text_column, steps, training_args)
        patterns = speaker_pattern, label_pattern
        model = recorded_model(data, output, network, recognizer, lang, *patterns, seed)
    else:
        from ..sentences.reading import read_sentences
        from .typed import typed_model

        unused = {
            "--arch": arch,
            "--preset": preset,
            "--from": start_from,
            "--text-column": text_column,
        }
        if given := [flag for flag, value in unused.items() if value]:
            raise PhonesluError(f"{few(given)}: a model of sentences has no network to set")
        typed = read_sentences(Path(sentences or data).expanduser())
        if only_typed:
            chosen = load_recognizer(recognizer, lang=lang)
            model = typed_model(typed, chosen, Origin(chosen.id))
        else:
            from .preparing import load_training_data, prepare

            corpus = load_training_data(
                data, speaker_pattern, label_pattern, typed=typed.intents.intents
            )
            ready = prepare(corpus, recognizer, lang, seed)
            model = typed_model(
                typed, ready.recognizer or load_recognizer(), ready.origin, ready.rows
            )
            model.settings = replace(model.settings, training_rows=ready.fingerprints)
    if ranks.is_main():
        model.save_pretrained(output)
    ranks.wait()
    return model
