"""The scorers of format 1, whose weights were folded into their files."""

from dataclasses import replace

import numpy as np

from .._support.tensors import read_safetensors
from ..models.inputs import collate, encode
from ..scoring.base import Files, Scorer, Scores
from ..scoring.ensemble import NETWORK, RIDGE, TEMPLATES
from ..scoring.network import EVIDENCE_FILE, GRAPH_FILE, NetworkScorer
from ..scoring.ridge import RidgeProbe, summarize
from ..scoring.templates import Templates, in_context
from ..transcript import Transcript
from .settings import Settings

COMBINED = "combined"


class CombinedGraph(NetworkScorer):
    """The `classifier.onnx` of an export, which holds all three scorers."""

    def score(self, transcript: Transcript) -> Scores:
        width = self._session.input_shapes.get("evidence", [0])[-1]
        inputs = collate([encode(transcript, self.vocabulary)], width)
        # This graph takes zeros for missing evidence.
        evidence = transcript.clear_evidence if width else None
        evidence = np.zeros((1, width), np.float32) if evidence is None else evidence
        inputs |= {"summary": summarize(evidence)[None], "sounds": in_context(evidence)[None]}
        (scorer_logits,), (in_domain,) = self._session(inputs)
        return Scores(scorer_logits.sum(axis=0), in_domain)


def load_format_1(files: Files, settings: Settings) -> tuple[dict[str, Scorer], Settings]:
    if GRAPH_FILE in files:
        graph = CombinedGraph.load(files)
        return {COMBINED: graph}, replace(settings, scorer_weights={COMBINED: 1.0})
    scorers: dict[str, Scorer] = {NETWORK: NetworkScorer.load(files)}
    if not settings.evidence_width:
        return scorers, settings
    arrays = read_safetensors(files[EVIDENCE_FILE].read_bytes())[0]
    scorers[RIDGE] = RidgeProbe(arrays["shortcut_weight"], arrays["shortcut_bias"])
    scorers[TEMPLATES] = Templates.load(files)
    weights = {NETWORK: arrays["gain"].item(), RIDGE: 1.0, TEMPLATES: 1.0}
    return scorers, replace(settings, scorer_weights=weights)
