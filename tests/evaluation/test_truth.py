"""`check`, and scores that tell the truth."""

import shutil

import numpy as np
import pytest

from benchmarks.files import write_audio
from hf_phoneslu import evaluate, train
from hf_phoneslu.audio.decoding import load_audio
from hf_phoneslu.training import validation
from tests.helpers import phrase


@pytest.fixture
def messy(few_words, tmp_path):
    data = shutil.copytree(few_words / "train", tmp_path / "data")
    write_audio(data / "music" / "wrong.wav", phrase("video", 13_500))
    write_audio(data / "music" / "silent.wav", np.zeros(9000))
    write_audio(data / "video" / "loud.wav", (30 * phrase("video", 19_000)).clip(-1, 1))
    write_audio(
        data / "weather" / "again.mp3", load_audio(data / "weather" / "0.wav"), "libmp3lame"
    )
    return data


def test_check_names_each_kind_of_problem(cli, messy):
    found = {x["file"].rpartition("/")[2]: x["problem"] for x in cli("check", messy, "--json").json}
    assert found["wrong.wav"] == "probably mislabelled: sounds like 'video'"
    assert (found["silent.wav"], found["loud.wav"]) == ("no speech", "clipped")
    assert found["again.mp3"].startswith("copy of") and found["again.mp3"].endswith("0.wav")
    assert sum("mislabelled" in problem for problem in found.values()) == 1


def test_few_rows_are_all_validated_and_copies_stay_together(cli, messy, tmp_path, monkeypatch):
    shutil.copy(messy / "music" / "0.wav", messy / "music" / "copy.wav")
    sides, fit, score = [], validation.fit_evidence_scorers, validation._held_out

    def contents(rows):
        return {heard.frames.tobytes() for heard in rows.transcripts}

    monkeypatch.setattr(
        validation, "fit_evidence_scorers", lambda x, *y: sides.append(contents(x)) or fit(x, *y)
    )
    monkeypatch.setattr(
        validation, "_held_out", lambda x, y: sides.append(contents(y)) or score(x, y)
    )
    result = cli("train", messy, "-o", tmp_path / "model", "--steps", 5)
    assert "1 of 21 training clips may be mislabelled" in result.err
    assert "95% interval" in result.out and "Validation accuracy: 1.000" not in result.out
    assert len(sides) == 11 and not any(
        a & b for a, b in zip(sides[:-1:2], sides[1::2], strict=True)
    )
    assert (
        cli("predict", tmp_path / "model", messy / "video" / "1.wav", "--json").json[0]["intent"]
        == "video"
    )


def test_evaluate_says_what_was_trained_on_skipped_silent_or_unknown(
    word_model, messy, tmp_path, caplog
):
    (messy / "music" / "broken.wav").write_text("no sound")
    (messy / "navigation").rename(messy / "other")
    scores = evaluate(word_model, messy, report=tmp_path / "report.html")
    assert (scores["n"], scores["trained_on"], scores["skipped"], scores["false_accepted"]) == (
        16,
        16,
        1,
        1,
    )
    assert scores["accuracy"] == 14 / 16
    assert (
        "their 4 rows count as not commands" in caplog.text and "scores are too high" in caplog.text
    )
    page = (tmp_path / "report.html").read_text()
    assert (
        "<bdi>words</bdi> does on <bdi>data</bdi>" in page and "could not be read: 1 clip" in page
    )


def test_a_test_label_that_training_lacks_does_not_stop_it(few_words, tmp_path):
    data = shutil.copytree(few_words, tmp_path / "data")
    shutil.rmtree(data / "train" / "video")
    assert train(data, tmp_path / "model", steps=2).intents == ["music", "navigation", "weather"]
