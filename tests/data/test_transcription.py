import shutil

import numpy as np
import pytest
from datasets import ClassLabel, load_dataset

from hf_phoneslu import load_recognizer
from hf_phoneslu.data.arrow import column, read_transcripts
from hf_phoneslu.data.loading import load_data
from hf_phoneslu.data.transcription import transcribe_splits
from hf_phoneslu.demo import CLIPS
from hf_phoneslu.training import noisy_copies


@pytest.fixture
def transcribe(tmp_path, monkeypatch):
    """Gives the dataset, and how many clips went through the real recogniser for it."""
    monkeypatch.setenv("PHONESLU_CACHE", str(tmp_path / "cache"))
    recognizer = load_recognizer()
    recognize = recognizer.recognize

    def run(folder, recognizer_id=recognizer.id):
        seen = []
        recognizer.recognize = lambda samples: seen.append(samples) or recognize(samples)
        recognizer.id = recognizer_id
        return transcribe_splits(load_data(folder).splits, recognizer)["train"], len(seen)

    return run


def test_cache_goes_by_content_and_recognizer(recordings, tmp_path, transcribe):
    first, count = transcribe(recordings)
    assert count == 8

    moved = shutil.copytree(recordings, tmp_path / "moved")
    second, count = transcribe(moved)
    assert count == 0
    assert column(second, "phones") == column(first, "phones")

    shutil.copy(CLIPS / "video-00.ogg", moved / "music" / "s0_music.ogg")
    third, count = transcribe(moved)
    assert count == 1
    changed = np.array(column(third, "phones")) != column(first, "phones")
    assert changed.tolist() == [True] + [False] * 7

    assert transcribe(moved, "builtin:another")[1] == 8


def test_a_damaged_cache_file_is_redone(recordings, tmp_path, transcribe):
    transcribe(recordings)
    path, _ = (tmp_path / "cache").rglob("*.arrow")
    cut = path.read_bytes()[:1000]
    path.unlink()
    path.write_bytes(cut)
    assert transcribe(recordings)[1] == 4


def test_arrow_keeps_the_whole_transcript(recordings, transcribe):
    stored = read_transcripts(transcribe(recordings)[0])
    heard = load_recognizer().transcribe(sorted(recordings.glob("*/*")))
    for before, after in zip(heard, stored, strict=True):
        assert after.segments == before.segments
        np.testing.assert_array_equal(after.evidence, before.evidence)
        assert not after.evidence.flags.writeable  # a view of the mapped file


def test_plain_load_dataset_opens_the_output_and_sees_a_rewrite(cli, recordings, tmp_path):
    output = tmp_path / "dataset"
    assert cli("dataset", recordings, "-o", output, "--speaker-pattern", "^s.").status == 0
    train = load_dataset(str(output), cache_dir=tmp_path / "hf")["train"]
    assert train.features["label"] == ClassLabel(names=["music", "weather"])
    row = train[7]
    assert (row["id"], row["label"], row["speaker"]) == ("weather/s3_weather.ogg", 1, "s3")
    assert len(row["times"]) == len(row["evidence"]) >= len(row["phones"].split()) > 5
    assert str(recordings) not in str(row)

    assert cli("dataset", recordings / "music", "-o", output).status == 0
    train = load_dataset(str(output), cache_dir=tmp_path / "hf")["train"]
    assert len(train) == 4
    assert "label" not in train.column_names


def test_training_on_a_dataset_lacks_only_the_noisy_copies(cli, recordings, tmp_path, monkeypatch):
    monkeypatch.setattr(noisy_copies, "_SECONDS", 0)
    cli("train", recordings, "-o", audio_model := tmp_path / "direct", "--steps", 40)
    cli("dataset", recordings, "-o", tmp_path / "dataset")
    assert cli("train", tmp_path / "dataset", "-o", tmp_path / "model", "--steps", 40).status == 0
    direct, stored = (
        cli("predict", model, CLIPS / "music-00.ogg", "--json").json[0]["scores"]
        for model in (audio_model, tmp_path / "model")
    )
    assert stored == pytest.approx(direct, abs=0.01)
