"""The search: Viterbi against brute force, and what it takes for a command."""

import functools
from itertools import pairwise

import numpy as np
import pytest

from hf_phoneslu import IntentModel, load_recognizer
from hf_phoneslu.audio.decoding import load_audio
from hf_phoneslu.demo import CLIPS
from hf_phoneslu.scoring.search.averaging import Take, average
from hf_phoneslu.scoring.search.graph import START, Chain, GraphBuilder
from hf_phoneslu.scoring.search.viterbi import Trellis, Viterbi, as_tokens, score_of
from tests.helpers import in_a_row, phrase


def random_graph(rng):
    builder = GraphBuilder()
    junctions = [START, builder.junction(), builder.junction(), builder.final()]
    for source, target in [(0, 1), (1, 2), (2, 3), *np.sort(rng.integers(4, size=(5, 2)))]:
        if source < target:
            size = rng.integers(1, 4)
            units, skippable = rng.integers(1, 5, size).tolist(), rng.random(size) < 0.5
            builder.add(Chain(junctions[source], junctions[target], units, skippable))
    builder.link(junctions[1], junctions[2])
    return builder


@pytest.mark.parametrize("seed", range(15))
def test_viterbi_finds_the_best_path_from_any_start(seed):
    rng = np.random.default_rng(seed)
    builder, emissions = random_graph(rng), rng.integers(-8, 8, (12, 5)) / 2
    emissions[:, 0] = -0.5

    @functools.cache
    def at_junction(junction, frames):
        if junction == START or not frames:
            return 0 if junction == START else -np.inf
        arriving = [c for c in builder.chains if junction in builder.reach(c.target)]
        best = max(in_state(builder.chains.index(c), len(c.units) - 1, frames) for c in arriving)
        waits = junction not in builder.finals
        return max(best, at_junction(junction, frames - 1) - 0.5) if waits else best

    @functools.cache
    def in_state(number, state, frames):
        chain = builder.chains[number]
        if state < 0 or not frames:
            return at_junction(chain.source, frames) if state < 0 else -np.inf
        before = [state, state - 1, *[state - 2] * bool(state and chain.skippable[state - 1])]
        return emissions[frames - 1, chain.units[state]] + max(
            in_state(number, x, frames - 1) for x in before
        )

    builder.chains = [c._replace(skippable=list(c.skippable)) for c in builder.chains]
    search = Viterbi(Trellis(builder.build()))
    # Past the end of the ring of frame numbers, too.
    for _ in range(1020 * (seed % 3 == 0)):
        search.step(as_tokens(np.full(5, -100)))
    for frames, row in enumerate(as_tokens(emissions), 1):
        (token,) = search.step(row).tolist()
        if (expected := at_junction(builder.finals[0], frames)) > -np.inf:
            path = search.path_of(token, search.frame)
            assert score_of(token) == expected
            assert path[0].start == search.start_of(token) >= search.frame - frames
            waited = sum(b.start - a.end for a, b in pairwise(path))
            assert sum(x.score for x in path) - 0.5 * waited == expected
            assert builder.chains[path[-1].chain].target == builder.finals[0]


@pytest.fixture(scope="module")
def model(word_model):
    return IntentModel.from_pretrained(word_model)


def test_only_one_whole_command_in_order_is_understood(model):
    music, weather = phrase("music", 15_200), phrase("weather", 16_800)
    half = len(weather) // 2
    clips = [
        (None, weather),
        ("no command", weather[:half]),
        ("no command", np.concatenate([weather[half:], weather[:half]])),
        ("no command", load_audio(CLIPS / "navigation-03.ogg")),
        ("several commands", in_a_row(music, 0.1, weather)[0]),
        ("several commands", in_a_row(music, 1, music)[0]),
        ("no speech", 0 * music),
    ]
    answers = model.predict([clip for _, clip in clips], 16_000)
    assert [answer.reason for answer in answers] == [reason for reason, _ in clips]
    assert [answer.intent for answer in answers] == ["weather", *[None] * 6]


def takes(*clips):
    return [Take(load_recognizer().recognize(clip), []) for clip in clips]


def test_each_wording_gets_a_path_and_junk_gets_none():
    said = [phrase(x, rate) for x in ("music", "weather") for rate in (15_000, 16_000, 17_000)]
    assert [path.takes for path in average(takes(*said, phrase("video")))] == [3, 3]


def test_free_wording_gets_no_path():
    assert average(takes(*(load_audio(CLIPS / f"weather-0{n}.ogg") for n in (0, 1, 2, 3, 8)))) == []
