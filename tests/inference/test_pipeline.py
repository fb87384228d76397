from pathlib import Path

import pytest
from datasets import Audio, Dataset
from transformers import AutoModelForSequenceClassification, pipeline
from transformers.pipelines.pt_utils import KeyDataset

from hf_phoneslu import IntentModel, PhonesluError, register
from hf_phoneslu.audio.decoding import load_audio
from tests.helpers import SPEECH


@pytest.fixture(scope="module")
def listen(audio_model):
    register()
    return pipeline("spoken-intent", audio_model)


def test_it_agrees_with_the_command_line(cli, listen, audio_model, recordings):
    lines = cli("predict", audio_model, recordings, "--json").json
    files = [line.pop("file") for line in lines]
    assert listen(files, batch_size=4) == lines

    paths = Dataset.from_dict({"audio": files})
    cells = [{"bytes": Path(file).read_bytes(), "path": None} for file in files]
    embedded = Dataset.from_dict({"audio": cells}).cast_column("audio", Audio())
    for clips in (paths, paths["audio"], KeyDataset(paths, "audio"), embedded, iter(files)):
        assert list(listen(clips)) == lines


def test_every_form_of_one_clip(listen):
    samples, answer = load_audio(SPEECH), listen(str(SPEECH))
    assert answer["intent"] == "weather"
    assert listen(SPEECH) == listen(SPEECH.read_bytes()) == listen({"path": SPEECH}) == answer
    assert listen(samples, sampling_rate=16_000) == answer
    assert listen({"array": samples, "sampling_rate": 16_000}) == answer
    assert listen([{"raw": samples, "sampling_rate": 16_000}]) == [answer]
    assert listen(SPEECH, top_k=1)["scores"] == {"weather": answer["score"]}
    with pytest.raises(PhonesluError, match="needs its sampling_rate"):
        listen(samples)


def test_a_bad_clip_leaves_the_others_answered(listen):
    bad, good = listen([b"", SPEECH])
    assert (bad, good["intent"]) == ({"intent": None, "error": "the file is empty"}, "weather")
    assert listen([]) == []


def test_around_a_loaded_model_and_saved_whole(listen, audio_model, tmp_path):
    stock = AutoModelForSequenceClassification.from_pretrained(audio_model)
    other = pipeline("spoken-intent", stock, device="cpu", top_k=1)
    assert other(SPEECH) == listen(SPEECH, top_k=1)
    other.save_pretrained(tmp_path / "copy")
    assert IntentModel.from_pretrained(tmp_path / "copy").predict(SPEECH).as_json() == listen(
        SPEECH
    )
    assert b"custom_pipelines" not in (tmp_path / "copy" / "config.json").read_bytes()


def test_an_iterator_is_answered_clip_by_clip(listen, audio_model):
    for stream in (listen, IntentModel.from_pretrained(audio_model).predict_stream):
        clips = iter([SPEECH, b"", SPEECH])
        next(stream(clips))
        assert next(clips) == b""
