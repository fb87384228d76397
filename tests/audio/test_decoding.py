import numpy as np
import pytest

from benchmarks.files import write_audio
from hf_phoneslu.audio.decoding import load_audio
from hf_phoneslu.errors import ClipError
from tests.helpers import SPEECH

TONE = (0.5 * np.sin(2 * np.pi * 440 * np.arange(16_000) / 16_000)).astype(np.float32)


def assert_is_tone(samples, amplitude=0.5):
    assert samples.dtype == np.float32
    assert len(samples) == pytest.approx(16_000, abs=1500)
    middle = samples[4000:12_000]
    assert np.abs(np.fft.rfft(middle)).argmax() * 2 == 440
    assert middle.std() == pytest.approx(amplitude / 2**0.5, rel=0.1)


@pytest.mark.parametrize(
    ("name", "codec", "rate"),
    [
        ("a.wav", "pcm_u8", 8000),
        ("a.wav", "pcm_s16le", 16_000),
        ("a.wav", "pcm_s24le", 44_100),
        ("a.wav", "pcm_s32le", 96_000),
        ("a.wav", "pcm_f32le", 22_050),
        ("a.flac", "flac", 48_000),
        ("a.mp3", "libmp3lame", 44_100),
        ("a.m4a", "aac", 44_100),
        ("a.ogg", "libopus", 48_000),
        ("a.webm", "libopus", 48_000),
    ],
)
def test_every_format_gives_the_same_sound(tmp_path, name, codec, rate):
    path = write_audio(tmp_path / name, TONE, codec, rate)
    assert_is_tone(load_audio(path))
    assert_is_tone(load_audio(path.read_bytes()))
    assert_is_tone(load_audio(path.rename(tmp_path / "wrong [1] 开: %d.AL")))


@pytest.mark.parametrize("channel", range(6))
def test_a_voice_in_any_one_channel_is_heard(tmp_path, channel):
    channels = np.zeros((6, len(TONE)))
    channels[channel] = TONE
    assert_is_tone(load_audio(write_audio(tmp_path / "a.wav", channels)), 0.5 / 6)


def test_channels_in_opposite_phase_do_not_cancel(tmp_path):
    assert_is_tone(load_audio(write_audio(tmp_path / "a.wav", np.stack([TONE, -TONE]))))


@pytest.mark.parametrize(
    "array",
    [
        TONE.astype(np.float64),
        (TONE * 2**15).astype(np.int16),
        (TONE * 128 + 128).astype(np.uint8),
        np.stack([TONE, TONE]),
        np.stack([TONE, TONE], axis=1),
        np.stack([TONE, -TONE]),
    ],
)
def test_arrays_of_any_type_and_channel_order(array):
    np.testing.assert_allclose(load_audio(array, 16_000), TONE, atol=0.01)


def test_an_array_is_resampled():
    assert_is_tone(load_audio(np.repeat(TONE, 3), 48_000))


@pytest.mark.parametrize(
    ("array", "rate", "cause"),
    [
        (TONE, None, "needs its sampling_rate"),
        (TONE[:0], 16_000, "no samples"),
        (TONE * np.nan, 16_000, "not finite"),
        (np.zeros((100, 1000)), 16_000, "as a list"),
    ],
)
def test_bad_arrays(array, rate, cause):
    with pytest.raises(ClipError, match=cause):
        load_audio(array, rate)


@pytest.mark.parametrize(
    ("content", "cause"),
    [(None, "No such file"), (b"", "is empty"), (b"a shopping list\n" * 50, "not audio")],
)
def test_bad_files_are_named_with_the_cause(tmp_path, content, cause):
    path = tmp_path / "bad.wav"
    if content is not None:
        path.write_bytes(content)
    with pytest.raises(ClipError, match=f"bad.wav: .*{cause}"):
        load_audio(path)


@pytest.mark.parametrize(
    "playlist",
    [
        "ffconcat version 1.0\nfile other.ogg\n",
        "#EXTM3U\n#EXT-X-TARGETDURATION:9\n#EXTINF:9,\n{folder}/other.ogg\n#EXT-X-ENDLIST\n",
    ],
)
def test_a_playlist_opens_no_other_file(tmp_path, monkeypatch, playlist):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "other.ogg").write_bytes(SPEECH.read_bytes())
    (tmp_path / "clip.m3u8").write_text(playlist.format(folder=tmp_path))
    with pytest.raises(ClipError, match="not audio"):
        load_audio("clip.m3u8")


def test_a_clip_past_the_limit_is_refused_and_not_cut(tmp_path):
    path = write_audio(tmp_path / "long.wav", np.tile(TONE, 3))
    assert len(load_audio(path, max_seconds=3)) == 48_000
    with pytest.raises(ClipError, match="longer than the limit of 2 seconds"):
        load_audio(path, max_seconds=2)


def test_tags_in_a_legacy_encoding_do_no_harm(tmp_path):
    clean = write_audio(tmp_path / "tagged.wav", load_audio(SPEECH)).read_bytes()
    tagged = clean.replace(b"Lavf", "开灯".encode("gbk"), 1)
    assert tagged != clean
    assert np.array_equal(load_audio(tagged), load_audio(clean))
