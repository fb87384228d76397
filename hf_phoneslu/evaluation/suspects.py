"""Clips that the other clips of their label speak against, by cross-validation."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import Ridge

from ..data.splits import folds
from ..labels import NONE_LABEL
from ..scoring.base import best_scale
from ..scoring.ensemble import PRIOR_WEIGHTS, RIDGE, TEMPLATES
from ..scoring.ridge import fit_ridge
from ..scoring.template_fitting import GAINS, fit_states
from ..scoring.templates import in_context
from ..transcript import Transcript

_FOLDS = 5
_FEWEST = 4  # clips of a label, for them to outvote one
# Chosen on the benchmarks' train splits, with wrong labels and noises planted in them.
_LOG_ODDS = 2.3  # of another label over the clip's own
_GRAM_PENALTY, _GRAM_GAIN = 0.3, 4.0
_UNLIKE = 0.45  # its similarity to its label, as a share of the median


def find_suspects(
    transcripts: Sequence[Transcript], labels: Sequence[str], originals: Sequence[int]
) -> dict[int, str | None]:
    """Each suspect row, with the label that it sounds like, or None if it is like none.

    A second round leaves out the suspects of the first, so that they cannot vouch for each other.
    """
    names = sorted(set(labels))
    # A clip that is filed under two labels is judged under each.
    firsts: dict[tuple[int, str], int] = {}
    judged_as = [
        firsts.setdefault(key, row) for row, key in enumerate(zip(originals, labels, strict=True))
    ]
    rows = [row for row in firsts.values() if transcripts[row].clear_evidence is not None]
    sizes = Counter(labels[row] for row in rows)
    if len(sizes) < 2 or max(sizes.values()) < _FEWEST:
        return {}
    targets = np.array([names.index(labels[row]) for row in rows])
    judged = np.array([sizes[labels[row]] >= _FEWEST for row in rows])
    heard, groups = [transcripts[row] for row in rows], np.array([originals[row] for row in rows])
    suspect = np.zeros(len(rows), bool)
    for _ in range(2):
        logits, similarity = _left_out(heard, targets, groups, suspect, len(names))
        own = np.arange(len(rows)), targets
        usual = {x: np.median(similarity[targets == x, x]) for x in set(targets.tolist())}
        like = similarity >= _UNLIKE * np.array([usual.get(x, np.inf) for x in range(len(names))])
        is_none = np.array(names) == NONE_LABEL  # whose clips need be like nothing
        wrong = logits.max(axis=1) - logits[own] > _LOG_ODDS
        suspect = judged & (wrong | ~(like[own] | is_none[targets]))
        if not suspect.any():
            break
    best = logits.argmax(axis=1)
    found = {
        rows[i]: names[best[i]] if wrong[i] and like[i, best[i]] else None
        for i in np.flatnonzero(suspect)
        if like[i, best[i]] or not is_none[targets[i]]
    }
    return {row: found[first] for row, first in enumerate(judged_as) if first in found}


def _left_out(
    heard: Sequence[Transcript],
    targets: np.ndarray,
    groups: np.ndarray,
    left: np.ndarray,
    count: int,
) -> tuple[np.ndarray, np.ndarray]:
    """Each row's logits and its similarity to each label, with no row that is `left` learnt."""
    ridge, similarity, wording = np.zeros((3, len(heard), count))
    grams = TfidfVectorizer(analyzer=_phone_grams, sublinear_tf=True).fit_transform(heard)
    for fold in folds(targets.tolist(), None, _FOLDS, seed=0):
        rest = np.flatnonzero(~np.isin(groups, groups[fold]) & ~left).tolist()
        if not rest:
            continue
        learnt = [heard[row] for row in rest], targets[rest].tolist(), count
        probe, templates = fit_ridge(*learnt), fit_states(*learnt)
        fitted = Ridge(_GRAM_PENALTY).fit(grams[rest], np.eye(count)[targets[rest]])
        wording[fold] = fitted.predict(grams[fold])
        for row in fold:
            scores, evidence = probe.score(heard[row]), heard[row].clear_evidence
            assert scores and evidence is not None
            ridge[row], similarity[row] = scores.logits, templates.similarity(in_context(evidence))
    gain = best_scale(similarity[~left], targets[~left], GAINS) if not left.all() else 0
    sound = PRIOR_WEIGHTS[RIDGE] * ridge + PRIOR_WEIGHTS[TEMPLATES] * gain * similarity
    return sound + _GRAM_GAIN * wording, similarity


def _phone_grams(transcript: Transcript) -> list[str]:
    """They find the word that decides a long sentence, which averages of its sound drown."""
    phones = transcript.phones.split()
    return [" ".join(phones[i : i + size]) for size in (1, 2, 3, 4) for i in range(len(phones))]
