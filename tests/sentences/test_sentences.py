import random
import shutil

import numpy as np
import pytest
import yaml
from hassil import Intents, recognize
from transformers import pipeline

from benchmarks.files import write_audio
from hf_phoneslu import IntentModel, PhonesluError, build_dataset, evaluate, export, register, train
from hf_phoneslu.audio.decoding import load_audio
from hf_phoneslu.demo import CLIPS, SENTENCES, TYPED_EXAMPLES
from hf_phoneslu.recognizers.builtin.inventory import from_ipa
from hf_phoneslu.sentences import compiling
from hf_phoneslu.sentences.pronouncing import Pronouncer
from tests.helpers import in_a_row, phrase, python, shared_data

HOME = """
language: en
skip_words: [could you]
intents:
  Switch:
    data:
      - sentences: ["<turn> ({state};[the] {name}) [right now]"]
        requires_context: {domain: light}
  Dim:
    data:
      - sentences: ["set [the] light[s] to {level:brightness}[ ]%", "dim by {10..30,10:step}"]
        slots: {domain: light}
  Lock:
    data:
      - sentences: ["lock {gadget}"]
        requires_context: {domain: lock}
expansion_rules:
  turn: (turn|switch)
lists:
  state:
    values: [on, off]
  name:
    values:
      - {in: "(desk|table) lamp", out: light.desk, context: {domain: light}}
      - {in: heater, out: climate.heater, context: {domain: climate}}
      - Zöe’s light
  gadget:
    values: [{in: fan, context: {domain: fan}}]
  level:
    range: {from: 0, to: 100}
"""


def typed(folder, text):
    (folder / "sentences.yaml").write_bytes(text if isinstance(text, bytes) else text.encode())
    return train(folder / "sentences.yaml", folder / "model")


def say(model, sentence):
    pronounce = Pronouncer("en", {})
    return model.predict_phones(
        " ".join(x for word in sentence.split() for x in pronounce(word)[0])
    )


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    typed(folder := tmp_path_factory.mktemp("home"), HOME)
    return IntentModel.from_pretrained(folder / "model")


@pytest.mark.parametrize(
    ("said", "intent", "slots", "text"),
    [
        ("turn on the desk lamp", "Switch", {"state": "on", "name": "light.desk"}, None),
        (
            "switch Zöe's light off right now",
            "Switch",
            {"state": "off", "name": "Zöe’s light"},
            None,
        ),
        (
            "set lights to seventy five percent",
            "Dim",
            {"domain": "light", "brightness": 75},
            "set lights to 75%",
        ),
        ("dim by twenty", "Dim", {"domain": "light", "step": 20}, "dim by 20"),
        (
            "could you turn uh the table lamp off please",
            "Switch",
            {"state": "off", "name": "light.desk"},
            "turn the table lamp off",
        ),
        ("turn on the heater", None, {}, None),
        ("my brother lives in a small village", None, {}, None),
    ],
)
def test_every_part_of_the_format(home, said, intent, slots, text):
    answer = say(home, said)
    assert (answer.intent, answer.slots, answer.text) == (intent, slots, text or (intent and said))


@pytest.mark.parametrize("seed", range(8))
def test_it_understands_what_hassil_does(seed, tmp_path):
    rng = random.Random(seed)
    words = iter(
        rng.sample(
            "apple window garden purple seven music table river "
            "candle yellow doctor pencil shadow monkey basket winter".split(),
            16,
        )
    )

    def grown(depth):
        """A template, and one sentence that it allows."""
        if not depth:
            return (word := next(words)), word
        (a, x), (b, y) = grown(depth - 1), grown(depth - 1)
        kinds = [
            (f"{a} {b}", f"{x} {y}"),
            (f"({a}|{b})", y),
            (f"[{a}] {b}", y),
            (f"({a};{b})", f"{y} {x}"),
        ]
        return rng.choice(kinds)

    template, sentence = grown(3)
    content = {
        "language": "en",
        "intents": {"Go": {"data": [{"sentences": [f"start {template} {{end}}"]}]}},
        "lists": {"end": {"values": [{"in": "north[ern]", "out": 1}, {"in": "south", "out": 2}]}},
    }
    sentence = f"start {sentence} {rng.choice(['northern', 'south'])}"
    theirs = recognize(sentence, Intents.from_dict(content))
    ours = say(typed(tmp_path, yaml.safe_dump(content)), sentence)
    assert (ours.text, ours.slots) == (sentence, {"end": theirs.entities["end"].value})


def one(sentence, rest="", language="en"):
    return f"language: {language}\nintents:\n  Go:\n    data:\n" + (
        f"      - sentences:\n          - {sentence}\n{rest}"
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (one("go to {room}"), r"intent Go, 'go to \{room\}': there is no list \{room\}"),
        (one("go <far>"), "intent Go.*no rule <far>"),
        (one("go <far>", "expansion_rules: {far: very <far>}"), "<far> refers to itself"),
        (
            one("play {song}", "lists: {song: {wildcard: true}}"),
            r"intent Go.*\{song\} is a wildcard",
        ),
        (one("go (home"), "intent Go, 'go .home': cannot be parsed"),
        (one("go to 北京"), "intent Go.*'北京' has no pronunciation"),
        (one("sɔ kanea", language="tw"), "lacks the language 'tw', so 'sɔ' has no pronunciation"),
        (one("go", "pronunciations: {go: Gж}"), "intent Go.*'G' is not an IPA letter"),
        (one("go {1..999999:far}"), "limit of 10,000 numbers"),
        (one("go", "lists: {room: {value: [a]}}"), "lists, room: cannot be parsed"),
        (one("{room} on"), "not YAML.*line 6.*quote a sentence"),
        (one("[the]"), "put quotes round"),
        (one("go", "  Go: {data: []}"), "line 7: 'Go' stands twice"),
        (one("go").replace("language: en", ""), 'needs a "language"'),
        ("", 'has no "intents"'),
    ],
)
def test_a_fault_is_named_with_its_place(tmp_path, text, message):
    with pytest.raises(PhonesluError, match=message):
        typed(tmp_path, text)


def test_a_graph_past_the_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(compiling, "MAX_STATES", 2000)
    with pytest.raises(PhonesluError, match=r"intent Go.*limit of 2,000 states"):
        typed(tmp_path, one("go {1..99:far} {1..99:high}"))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_language_that_espeak_lacks_is_typed_as_ipa(tmp_path, encoding):
    text = one("Sɔ kanea no!", "pronunciations: {sɔ: sɔ́, kanea: ka.ˈneː.a, no: [n o, n ʊ]}", "tw")
    model = typed(tmp_path, text.replace("\n", "\r\n").encode(encoding))
    assert model.predict_phones("s ɔ k a n e a n ʊ").text == "Sɔ kanea no"
    assert from_ipa("t͡ʃʰa˥˩ ɓɐ̃g") == ["tʃʰ", "a", "b", "a", "ɡ"]


def test_commands_that_sound_the_same_are_named_and_doubted(tmp_path, caplog):
    rest = "  Back: {data: [{sentences: [背景]}]}\n  Say: {data: [{sentences: ['说{x}']}]}\n"
    rest += "lists: {x: {values: [妈, 马, 好]}}"
    model = typed(tmp_path, one("北京", rest, "zh-CN"))
    assert "'北京' (Go) and '背景' (Back)" in caplog.text and "'说妈' and '说马'" in caplog.text
    assert model.predict_phones("p e i tɕ i ŋ").reason == "doubt"


def test_it_is_a_model_like_any_other(cli, typed_model, hub, tmp_path):
    expected = {"intent": "navigation", "slots": {"place": "hospital"}, "text": "导航到医院"}
    export(typed_model, tmp_path / "exported")
    assert cli("push", typed_model, "me/typed").status == 0
    register()
    answers = [
        cli("predict", x, TYPED_EXAMPLES[0], "--json").json[0]
        for x in (tmp_path / "exported", "me/typed")
    ]
    for answer in (*answers, pipeline("spoken-intent", typed_model)(TYPED_EXAMPLES[0])):
        assert answer.items() >= expected.items()
    assert "| place | airport, bank" in (typed_model / "README.md").read_text()
    script = """
import sys, hf_phoneslu
assert hf_phoneslu.IntentModel.from_pretrained(sys.argv[1]).predict(sys.argv[2]).slots
assert not {"hassil", "espeakng_loader", "torch"} & set(sys.modules)
"""
    python("-c", script, typed_model, TYPED_EXAMPLES[0], check=True)


def test_evaluate_scores_each_slot_and_datasets_keep_them(typed_model, tmp_path):
    rows = f"{TYPED_EXAMPLES[0]},navigation,hospital,\n{TYPED_EXAMPLES[1]},weather,,Beijing\n"
    (tmp_path / "orders.csv").write_text("file_name,label,slots.place,Slots.city\n" + rows)
    build_dataset(tmp_path / "orders.csv", tmp_path / "dataset")
    for data in ("orders.csv", "dataset"):
        scores = evaluate(typed_model, tmp_path / data, report=tmp_path / "report.html")
        assert (scores["accuracy"], scores["exact"]) == (1, 0.5)
        assert {k: x["accuracy"] for k, x in scores["per_slot"].items()} == {"city": 0, "place": 1}
    assert "<bdi>Chengdu</bdi>, not <bdi>Beijing</bdi>" in (tmp_path / "report.html").read_text()


def test_recorded_intents_stand_beside_typed_ones(few_words, tmp_path):
    shutil.copytree(few_words / "train" / "music", tmp_path / "data" / "music")
    model = train(tmp_path / "data", tmp_path / "model", sentences=SENTENCES)
    answers = model.predict(
        [phrase("music", 15_000), load_audio(TYPED_EXAMPLES[1]), phrase("video")], 16_000
    )
    assert [(x.intent, x.slots) for x in answers] == [
        ("music", {}),
        ("weather", {"city": "Chengdu"}),
        (None, {}),
    ]


def test_recordings_settle_what_the_phones_cannot(tmp_path):
    data, twins = shared_data("mandarin-words"), ("北京", "背景")
    for split in ("train", "validation"):
        for word in twins:
            shutil.copytree(data / split / word, tmp_path / "data" / split / word)
    alone = typed(
        tmp_path, one("北京", "  背景: {data: [{sentences: [背景]}]}", "zh").replace("Go", "北京")
    )
    both = train(tmp_path / "data", tmp_path / "both", sentences=tmp_path / "sentences.yaml")
    scores = [evaluate(x, tmp_path / "data", split="validation")["accuracy"] for x in (alone, both)]
    assert scores[0] <= 0.5 < 0.8 < scores[1]


def test_slots_from_recordings_alone_in_a_combination_never_heard(tmp_path):
    def word(name, rate):
        return load_audio(load_audio(CLIPS / f"{name}.ogg")[:12_000], rate)

    sounds = {"big": "music-00", "red": "video-01", "blue": "weather-02", "cup": "navigation-03"}
    lines = ["file_name,label,slots.look,slots.thing"]
    orders = [("red", "cup"), ("big red", ""), ("blue", ""), ("big blue", "cup"), ("red", "")]
    for number, (look, thing) in enumerate(orders * 3):
        rate = 15_000 + 1000 * (number // len(orders))
        sound = np.concatenate([word(sounds[x], rate) for x in f"{look} {thing}".split()])
        lines.append(f"{write_audio(tmp_path / f'{number}.wav', sound).name},order,{look},{thing}")
    (tmp_path / "orders.csv").write_text("\n".join(lines))
    train(tmp_path / "orders.csv", tmp_path / "model")
    export(tmp_path / "model", tmp_path / "exported")
    new = in_a_row(1, np.concatenate([word(sounds[x], 15_500) for x in ("blue", "cup")]), 1.5)[0]
    model = IntentModel.from_pretrained(tmp_path / "exported")
    assert model.predict(new, 16_000).slots == {"look": "blue", "thing": "cup"}
    assert [x.slots for x in model.listen(new, 16_000)] == [{"look": "blue", "thing": "cup"}]
