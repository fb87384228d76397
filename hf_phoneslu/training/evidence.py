"""Fitting the scorers that need no gradient descent."""

from collections.abc import Sequence

from ..labels import NONE_LABEL
from ..scoring.base import Scorer
from ..scoring.ensemble import RIDGE, SEARCH, TEMPLATES
from ..scoring.ridge import fit_ridge
from ..scoring.search.scorer import fit_search
from ..scoring.template_fitting import fit_templates
from .examples import Rows


def fit_evidence_scorers(rows: Rows, labels: Sequence[str], seed: int) -> dict[str, Scorer]:
    """There are none where no row has evidence."""
    rows = rows.trusted()
    if all(transcript.clear_evidence is None for transcript in rows.transcripts):
        return {}
    targets, noisy = list(map(labels.index, rows.labels)), rows.with_copies()
    is_intent = [label != NONE_LABEL for label in labels]
    scorers: dict[str, Scorer] = {
        TEMPLATES: fit_templates(rows.transcripts, targets, is_intent, seed)
    }
    if len(labels) > 1:
        every = list(map(labels.index, noisy.labels))
        scorers[RIDGE] = fit_ridge(noisy.transcripts, every, len(labels), originals=len(targets))
    # An intent whose slots vary is worded freely, whatever its clips have in common.
    meanings = {(x, *sorted(y.items())) for x, y in zip(rows.labels, rows.slots, strict=True)}
    fixed = [x != NONE_LABEL and sum(x == y[0] for y in meanings) == 1 for x in labels]
    takes = [rows.takes(label) if ok else [] for label, ok in zip(labels, fixed, strict=True)]
    return scorers | ({SEARCH: search} if (search := fit_search(takes)) else {})
