"""Each scorer alone, and how they are weighed."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from sklearn.linear_model import Ridge

from hf_phoneslu import IntentModel, load_recognizer
from hf_phoneslu.models.architectures import new_classifier, new_config
from hf_phoneslu.models.classifier import TranscriptClassifier
from hf_phoneslu.models.inputs import collate, encode
from hf_phoneslu.scoring.base import Scores
from hf_phoneslu.scoring.ensemble import ClassifierOutput, classify
from hf_phoneslu.scoring.ridge import fit_ridge, summarize
from hf_phoneslu.scoring.template_fitting import fit_templates
from hf_phoneslu.tokenizer import build_tokenizer
from hf_phoneslu.training.calibration import best_weights
from hf_phoneslu.training.fitting import as_scorer
from hf_phoneslu.training.trainer import seeded
from hf_phoneslu.transcript import Transcript
from tests.helpers import SPEECH


def said(evidence):
    phones = Transcript.from_phones("a " * len(evidence))
    return Transcript(phones.candidates, phones.probabilities, None, evidence.astype(np.float32))


def test_the_ridge_probe_is_scikit_learns_at_the_same_penalty():
    # With more features than rows, and of few causes, the answers depend on the penalty.
    rng = np.random.default_rng(0)
    mixing, labels = rng.standard_normal((60, 40)) * 0.8 ** np.arange(60)[:, None], [0, 1, 2] * 10
    clips = [said(rng.standard_normal((4, 60)) @ mixing + 1) for _ in range(40)]
    probe = fit_ridge(clips[:30], labels, 3)
    ours = np.ravel([probe.score(clip).logits for clip in clips[30:]])

    features = np.array([summarize(clip.evidence) for clip in clips])
    features = (features - features[:30].mean(0)) / (features[:30].std(0) + 1e-3)

    def distance(alpha):
        ridge = Ridge(alpha).fit(features[:30], np.eye(3)[labels])
        theirs = (ridge.predict(features[30:]) - ridge.intercept_).ravel()
        return np.linalg.norm(ours / np.linalg.norm(ours) - theirs / np.linalg.norm(theirs))

    assert distance(0.3 * 120) < 1e-3 < 0.01 < min(distance(0.2 * 120), distance(0.4 * 120))


@pytest.mark.parametrize("takes", [1, 2, 9])
def test_templates_know_their_own_sounds_and_no_others(takes):
    rng = np.random.default_rng(takes)
    words = [rng.standard_normal((length, 256)) for length in (1, 4, 7, 5)]
    labels = [0, 1, 2] * takes
    clips = [said(words[i] + rng.normal(0, 0.5, words[i].shape)) for i in [*labels, 0, 1, 2, 3]]
    templates = fit_templates(clips[:-4], labels, [True] * 3, seed=0)
    scores = list(map(templates.score, clips[-4:]))
    assert [s.logits.argmax() for s in scores[:3]] == [0, 1, 2]
    assert [s.in_domain.max() > 0 for s in scores] == [True, True, True, False]


def test_evidence_is_missing_only_where_a_transcript_says_so(audio_model):
    scorers = IntentModel.from_pretrained(audio_model).scorers
    (heard,) = load_recognizer().transcribe([SPEECH])
    zeros = classify(scorers, replace(heard, evidence=0 * heard.evidence))
    assert zeros.scores.keys() >= {"network", "ridge", "templates"}
    missing = classify(scorers, replace(heard, evidence=None, frames=None))
    assert (list(missing.scores), missing.in_domain(0, "ab")) == (["network"], None)


@pytest.mark.parametrize("arch", ["roberta", "cnn-lstm"])
@pytest.mark.parametrize("length", [0, 1, 9])
def test_the_graph_gives_the_logits_of_training(arch, length):
    tokenizer, rng = build_tokenizer("abcde"), np.random.default_rng(length)
    with seeded(0), torch.no_grad():
        classifier = TranscriptClassifier(new_classifier(new_config(arch, None), 10, "xyz"), 6)
        for tensor in classifier.state_dict().values():
            if tensor.is_floating_point():
                tensor += 0.1 * torch.randn_like(tensor)
    scorer = as_scorer(classifier.eval(), tokenizer)
    candidates = rng.choice(np.array([*"abcdz", ""], object), (length, 3))
    whole = Transcript(candidates, rng.random((length, 3), "f"), None, rng.random((length, 6), "f"))
    for heard in (whole, replace(whole, evidence=None)):
        inputs = collate([encode(heard, tokenizer.get_vocab())], 6)
        expected = classifier(**{name: torch.from_numpy(x) for name, x in inputs.items()})
        np.testing.assert_allclose(scorer.score(heard).logits, expected[0].detach(), atol=1e-4)


def test_calibration_trusts_the_scorer_that_is_right():
    rng = np.random.default_rng(0)
    labels = rng.integers(4, size=200).tolist()
    logits = ({"right": np.eye(4)[x] * 2, "random": rng.normal(0, 4, 4)} for x in labels)
    outputs = [ClassifierOutput({k: Scores(x) for k, x in row.items()}) for row in logits]
    weights = best_weights(outputs, labels, {"right": 1, "random": 1})
    assert weights["right"] > 2 and weights["random"] < 0.5
