"""The search as one of a model's scorers."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ...recognizers.builtin.inventory import from_ipa
from ...transcript import Transcript
from ..base import Files, Scores
from .averaging import Take, average
from .commands import Commands, CommandsBuilder, Wording
from .frames import CLEAR
from .spotter import Match, Spotter
from .typed import as_posteriors

_NO_MATCH = -12.0  # log odds
_SECOND = -4  # the log odds from which another match makes a clip one of several commands


@dataclass(frozen=True)
class Search:
    commands: Commands

    @classmethod
    def load(cls, files: Files) -> "Search":
        return cls(Commands.load(files))

    def save(self, folder: Path) -> None:
        self.commands.save(folder)

    def score(self, transcript: Transcript) -> Scores | None:
        frames, posteriors = transcript.frames, transcript.posteriors
        if frames is None or posteriors is None:
            if not self.commands.words:
                return None
            posteriors = as_posteriors(from_ipa(transcript.phones, strict=False))
            width = self.commands.states.shape[-1] or 1
            frames = np.full((len(posteriors), width), CLEAR / width**0.5)
        if not len(frames):
            return None
        spotter = Spotter(self.commands)
        matches = sorted(spotter.push(frames, posteriors) + spotter.finish(), key=lambda x: -x.odds)
        if not matches:
            return _scores(spotter.best_scores(), _NO_MATCH)
        best, *others = matches
        several = best.alone > 0 and any(x.alone > _SECOND for x in others)
        return scores_of(best)._replace(several=several)


def scores_of(match: Match) -> Scores:
    return _scores(match.scores, match.odds)._replace(slots=match.slots, text=match.text)


def _scores(scores: np.ndarray, odds: float) -> Scores:
    """A label with no path is neither held back nor vouched for."""
    pathless = np.isnan(scores)
    return Scores(np.where(pathless, np.nanmax(scores), scores), np.where(pathless, np.nan, odds))


def fit_search(takes: Sequence[Sequence[Take]]) -> Search | None:
    """From the takes of each label. None if no label has a fixed wording."""
    builder = CommandsBuilder()
    for label, own in enumerate(takes):
        for path in average(own):
            builder.add_recorded(Wording(label, alike=path.alike), path.states)
    return Search(builder.build(len(takes))) if builder.wordings else None
