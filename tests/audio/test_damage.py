"""Files that every player plays, and clips that are not files."""

import io
import subprocess
import sys

import numpy as np
import pytest
import torch

from benchmarks.files import write_audio
from hf_phoneslu import load_recognizer
from hf_phoneslu.audio.decoding import load_audio
from hf_phoneslu.errors import ClipError
from tests.helpers import SPEECH

SOUND = load_audio(SPEECH)
DAMAGE = {
    "cut": lambda x: x[:-90],
    "zeros at the end": lambda x: x + bytes(3000),
    "junk inside": lambda x: x[: len(x) // 2] + bytes(range(200)) + x[len(x) // 2 :],
    "joined": lambda x: x + x,
}


@pytest.mark.parametrize("damage", DAMAGE)
@pytest.mark.parametrize(
    ("name", "codec"), [("a.mp3", "libmp3lame"), ("a.aac", "aac"), ("a.flac", "flac")]
)
def test_one_bad_packet_does_not_refuse_a_file(tmp_path, name, codec, damage):
    content = write_audio(tmp_path / name, SOUND, codec).read_bytes()
    assert len(load_audio(DAMAGE[damage](content))) > 0.85 * len(SOUND)


def test_lost_sound_gets_a_warning_and_a_whole_file_none(tmp_path, caplog):
    content = write_audio(tmp_path / "a.flac", SOUND, "flac").read_bytes()
    load_audio(content)
    assert not caplog.text
    load_audio(content[: len(content) * 3 // 4])
    assert "some sound may be lost" in caplog.text


def test_a_wav_header_that_was_never_finished(tmp_path):
    content = write_audio(tmp_path / "a.wav", SOUND).read_bytes()
    size = content.index(b"data") + 4
    for stale in (0, 3200):
        unfinished = content[:size] + stale.to_bytes(4, "little") + content[size + 4 :]
        assert len(load_audio(unfinished)) == len(SOUND)
    assert len(load_audio(content + b"LIST\4\0\0\0INFO")) == len(SOUND)


@pytest.mark.parametrize(("name", "codec"), [("a.wav", "pcm_s16le"), ("a.m4a", "aac")])
def test_a_pipe_is_as_good_as_a_file(cli, tmp_path, name, codec):
    file = write_audio(tmp_path / name, SOUND, codec)
    command = [sys.executable, "-m", "hf_phoneslu", "transcribe", "-"]
    piped = subprocess.run(command, input=file.read_bytes(), capture_output=True, check=True)
    assert piped.stdout.decode().split()[1:] == cli("transcribe", file).out.split()[1:] != []


def test_file_objects_and_tensors():
    np.testing.assert_array_equal(load_audio(io.BytesIO(SPEECH.read_bytes())), SOUND)
    tensor = torch.tensor(SOUND[None], requires_grad=True)
    np.testing.assert_array_equal(load_audio(tensor, 16_000), SOUND)
    with SPEECH.open() as text, pytest.raises(ClipError, match='open it with "rb"'):
        load_audio(text)


@pytest.mark.parametrize(
    ("name", "codec"), [("a.mp3", "libmp3lame"), ("a.aac", "aac"), ("a.ogg", "libopus")]
)
def test_exactly_30_seconds_pass(tmp_path, name, codec):
    file = write_audio(tmp_path / name, np.resize(SOUND, 30 * 16_000), codec, 8000)
    assert next(load_recognizer().transcribe([file])).phones


def test_an_absurd_rate_is_refused(tmp_path):
    content = write_audio(tmp_path / "a.wav", SOUND).read_bytes()
    for rate in (1, 2_000_000_000):
        with pytest.raises(ClipError, match=f"sampling rate of {rate} Hz"):
            load_audio(content[:24] + rate.to_bytes(4, "little") + content[28:])
