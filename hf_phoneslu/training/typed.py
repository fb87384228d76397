"""A model from typed sentences, which recordings may adapt. It has the search and no network."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from itertools import compress
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from ..artifacts.cards import Origin, search_card
from ..errors import PhonesluError, few
from ..inference.model import IntentModel
from ..inference.settings import Settings
from ..labels import NONE_LABEL
from ..recognizers import Recognizer
from ..recognizers.builtin.inventory import PHONES
from ..scoring.decision import threshold_for
from ..scoring.ensemble import SEARCH
from ..scoring.search.averaging import average
from ..scoring.search.commands import CommandsBuilder, Wording
from ..scoring.search.recorded import align
from ..scoring.search.scorer import Search
from ..scoring.search.spotter import Spotter
from ..scoring.search.typed import BLANK
from ..sentences.compiling import compile_sentences
from ..sentences.reading import Sentences
from ..sentences.sampling import Sample, homophones, samples

if TYPE_CHECKING:
    from .examples import Rows

logger = logging.getLogger(__name__)

_WEIGHT = 1.0  # the search's scores are log-likelihood ratios already
_EXAMPLES = 3  # of each intent, for the card
_ADAPTING_ROWS = 300
_PRIOR_COUNT = 8  # so that a phone heard once or twice is not yet taken for another
_PHONE_REACH = 25  # frames


def typed_model(
    sentences: Sentences, recognizer: Recognizer, origin: Origin, rows: "Rows | None" = None
) -> IntentModel:
    encoder = recognizer.encoder
    if not encoder or (rows and rows.transcripts[0].frames is None):
        raise PhonesluError("typed sentences need the built-in recogniser, and recordings as audio")
    labels = sorted({*sentences.intents.intents, *(rows.labels if rows else ())})
    builder = compile_sentences(sentences, labels)
    drawn = samples(builder)
    if same := list(homophones(builder, drawn, labels)):
        advice = "reword one, or add recordings" if not rows else "only recordings tell them apart"
        logger.warning("these sound the same when typed (%s): %s", advice, few(same, 20))
    confusions = None
    if rows:
        rows = rows.trusted()
        confusions = _confusions(builder, rows, labels)
        _add_recorded(builder, rows, labels, drawn, sentences.path)
    said = {x: [s.text for s in drawn if labels[s.label] == x] for x in labels}
    examples = {label: list(dict.fromkeys(texts))[:_EXAMPLES] for label, texts in said.items()}
    # A label with no path could never be heard.
    kept = sorted({wording.label for wording in builder.wordings})
    builder.wordings = [replace(x, label=kept.index(x.label)) for x in builder.wordings]
    labels = [labels[index] for index in kept]
    scorers = {SEARCH: Search(builder.build(len(labels), confusions))}
    threshold, weights = threshold_for(len(labels)), {SEARCH: _WEIGHT}
    settings = Settings(labels, recognizer.id, True, encoder.width, threshold, None, weights)
    slots = _slot_values(builder)
    card = search_card(labels, rows.labels if rows else [], origin, examples, slots)
    return IntentModel(scorers, settings, recognizer, card)


def _slot_values(builder: CommandsBuilder) -> dict[str, list[str]]:
    found: dict[str, set[str]] = {}
    for word in builder.words:
        for name, value in word.slots:
            found.setdefault(name, set()).add(word.text.strip() if value is None else str(value))
    return {name: sorted(values) for name, values in sorted(found.items())}


def _confusions(builder: CommandsBuilder, rows: "Rows", labels: Sequence[str]) -> np.ndarray:
    """How these speakers' phones are heard, from the rows that the sentences get right."""
    commands, counts = builder.build(len(labels)), np.zeros((1 + len(PHONES),) * 2, np.float32)
    for row in np.random.default_rng(0).permutation(len(rows.labels))[:_ADAPTING_ROWS]:
        heard, spotter = rows.transcripts[row], Spotter(commands)
        assert heard.frames is not None and heard.posteriors is not None
        for match in spotter.push(heard.frames, heard.posteriors) + spotter.finish():
            if labels[match.label] == rows.labels[row]:
                meant = (
                    np.concatenate([commands.graph.units_of(x)[::2] for x in match.chains]) - BLANK
                )
                posteriors = heard.posteriors[match.start : match.end].astype(np.float32)
                frames = align(np.log(posteriors[:, meant].T + 1e-4), _PHONE_REACH)
                np.add.at(counts.T, meant, posteriors[frames])
    confusions = counts / (counts.sum(axis=1, keepdims=True) + _PRIOR_COUNT)
    confusions[0] = 0
    np.fill_diagonal(confusions, 0)
    return confusions


def _add_recorded(
    builder: CommandsBuilder,
    rows: "Rows",
    labels: Sequence[str],
    drawn: Sequence[Sample],
    file: Path,
) -> None:
    """Paths for each recorded intent that has one meaning. Only sentences tell slots that vary."""
    for index, label in enumerate(labels):
        typed = [sample for sample in drawn if sample.label == index]
        own = [x == label for x in rows.labels]
        meanings = [sample.slots for sample in typed] or list(compress(rows.slots, own))
        if not any(own):
            continue
        if any(slots != meanings[0] for slots in meanings):
            if not typed:
                raise PhonesluError(
                    f"{file}: lacks the intent {label!r}, whose slots vary; type it"
                )
            continue
        paths = average(rows.takes(label), keep_all=not typed)
        if not paths and not typed and label != NONE_LABEL:
            raise PhonesluError(f"no speech was heard in any clip of {label!r}")
        text = min((sample.text for sample in typed), key=len, default=None)
        for path in paths:
            builder.add_recorded(Wording(index, meanings[0], text, path.alike), path.states)
