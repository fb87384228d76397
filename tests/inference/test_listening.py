import json
import os
import shutil
import signal
import subprocess
import sys
import time
import tracemalloc
from functools import partial
from itertools import cycle, islice

import numpy as np
import pytest

from benchmarks.files import write_audio
from hf_phoneslu import IntentModel, PhonesluError, evaluate, export, train
from hf_phoneslu.audio.decoding import load_audio
from hf_phoneslu.demo import CLIPS, TYPED_EXAMPLES
from hf_phoneslu.inference.listening import Listener
from tests.helpers import in_a_row, pcm, phrase, python

SAID = ["music", "weather", "weather", "video"]
TALK = load_audio(CLIPS / "navigation-03.ogg")
SOUND, SPANS = in_a_row(
    1, phrase("music"), 2, phrase("weather"), 1, phrase("weather"), 1.5, TALK, 1, phrase("video"), 1
)
del SPANS[3]


@pytest.fixture(scope="module")
def model(word_model):
    return IntentModel.from_pretrained(word_model)


def intents(commands):
    return [command.intent for command in commands]


def test_each_command_comes_once_with_its_times_and_soon(model):
    listener, heard = Listener(model), []
    for start in range(0, len(SOUND), 320):
        heard += [(x, start / 16_000) for x in listener.push(SOUND[start : start + 320])]
    assert intents(command for command, _ in heard) == SAID
    for (command, now), span in zip(heard, SPANS, strict=True):
        assert (command.start, command.end) == pytest.approx(span, abs=0.25)
        assert now - span[1] < 0.7
    assert listener.finish() == []


@pytest.mark.parametrize(("seed", "rate"), [(0, 16_000), (1, 44_100), (2, 8000)])
def test_the_chunks_change_nothing(model, seed, rate):
    rng, sound = np.random.default_rng(seed), load_audio(SOUND, 16_000**2 // rate)
    content = pcm(sound)
    cuts = [0, *np.sort(rng.integers(len(content), size=300)), len(content)]
    chunks = (content[a:b] for a, b in zip(cuts, cuts[1:], strict=False))  # noqa: RUF007
    whole = list(model.listen(np.frombuffer(content, "<i2"), rate))
    assert list(model.listen(chunks, rate)) == whole
    assert intents(whole) == SAID


def test_two_commands_with_no_pause_and_one_at_the_very_end(model):
    sound = in_a_row(0.5, phrase("music"), 0.05, phrase("video"))[0]
    assert intents(model.listen(sound, 16_000)) == ["music", "video"]


def test_other_commands_count_only_just_after_the_wake_word(model):
    wake, command = phrase("music"), phrase("video")
    sound = in_a_row(1, command, 2, wake, 0.03, command, 7, command, 1, wake, 2, command, 1)[0]
    assert intents(model.listen(sound, 16_000, wake="music")) == ["music", "video"] * 2
    with pytest.raises(PhonesluError, match="cannot wake"):
        model.listen(sound, 16_000, wake="Alexa")


def test_one_intent_is_a_wake_word(few_words, tmp_path):
    shutil.copytree(few_words / "train" / "weather", tmp_path / "data" / "weather")
    train(tmp_path / "data", tmp_path / "model")
    model = IntentModel.from_pretrained(tmp_path / "model")
    assert intents(model.listen(SOUND, 16_000)) == ["weather"] * 2
    assert intents(model.predict([phrase("weather"), TALK], 16_000)) == ["weather", None]
    with pytest.raises(PhonesluError, match="needs audio"):
        model.predict_phones("t a")


def test_free_wording_and_typed_sentences_work_in_streams(audio_model, typed_model):
    sound = in_a_row(
        1, *(x for c in ("music", "weather") for x in (load_audio(CLIPS / f"{c}-21.ogg"), 1.5))
    )[0]
    assert intents(IntentModel.from_pretrained(audio_model).listen(sound, 16_000)) == [
        "music",
        "weather",
    ]
    first, second = map(load_audio, TYPED_EXAMPLES)
    sound = in_a_row(1, first, 2, phrase("music"), 2, second, 1)[0]
    heard = IntentModel.from_pretrained(typed_model).listen(sound, 16_000)
    assert [x.slots for x in heard] == [{"place": "hospital"}, {"city": "Chengdu"}]


def test_memory_stays_flat(model):
    heard = model.listen(islice(cycle(np.array_split(SOUND, 20)), 20 * 8), 16_000)
    tracemalloc.start()
    try:
        used = [tracemalloc.get_traced_memory()[0] for _ in heard]
    finally:
        tracemalloc.stop()
    assert len(used) == 8 * len(SAID)
    assert max(used[-8:]) - max(used[8:16]) < 200_000


def listening(*arguments, **options):
    command = [sys.executable, "-m", "hf_phoneslu", "listen", *map(str, arguments)]
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    # A shell's background jobs would hand down a Ctrl-C that is ignored.
    heed = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    return subprocess.Popen(command, preexec_fn=heed, **pipes, **options)


@pytest.mark.parametrize("raw", [True, False])
def test_a_pipe_is_answered_while_it_is_open_and_ctrl_c_is_quiet(word_model, tmp_path, raw):
    content = pcm(SOUND) if raw else write_audio(tmp_path / "a.wav", SOUND).read_bytes()
    with listening(word_model, "--json", *["--raw-rate", 16_000] * raw, "-") as process:
        process.stdin.write(content)
        process.stdin.flush()
        assert [json.loads(process.stdout.readline())["intent"] for _ in SAID] == SAID
        process.send_signal(signal.SIGINT)
        assert (process.wait(), process.stderr.read()) == (130, b"")


def test_a_reader_that_leaves_ends_it_quietly(word_model, tmp_path):
    with listening(word_model, write_audio(tmp_path / "a.wav", SOUND)) as process:
        process.stdout.close()
        assert (process.wait(), process.stderr.read()) == (141, b"")


def test_an_export_listens_without_torch(word_model, tmp_path):
    export(word_model, tmp_path / "exported")
    script = """
import sys
from hf_phoneslu.cli import main
main(["listen", *sys.argv[1:], "--json"])
assert not {"torch", "scipy", "onnx", "yaml", "datasets", "hassil"} & set(sys.modules)
"""
    file = write_audio(tmp_path / "a.wav", SOUND)
    lines = python("-c", script, tmp_path / "exported", file, check=True).stdout.splitlines()
    assert [json.loads(line)["intent"] for line in lines] == SAID


def test_what_cannot_be_heard_gets_one_line(cli, word_model, phone_model, tmp_path):
    assert "No such file" in cli("listen", word_model, tmp_path / "gone.wav").errors[0]
    assert "unknown origin" in cli("listen", phone_model, tmp_path).errors[0]
    assert cli("listen", word_model, "--raw-rate", 16_000).status == 2


def test_a_virtual_microphone_that_is_missing_then_there_then_unplugged(word_model, tmp_path):
    if not (shutil.which("pulseaudio") and shutil.which("pacat")):
        pytest.skip("PulseAudio is not on PATH")
    socket = tmp_path / "s"
    own = dict.fromkeys(["HOME", "XDG_RUNTIME_DIR", "XDG_CONFIG_HOME"], str(tmp_path))
    environment = os.environ | own | {"PULSE_SERVER": f"unix:{socket}"}
    if not os.path.exists("/dev/snd"):  # noqa: PTH110
        with listening(word_model, env=environment) as process:
            (line,) = process.stderr.read().splitlines()
            assert line.startswith(b"error: no microphone") and process.wait() == 1
    modules = f"module-native-protocol-unix auth-anonymous=1 socket={socket}", "module-null-sink"
    server = ["pulseaudio", "-n", "--exit-idle-time=-1", *(f"--load={x}" for x in modules)]
    with subprocess.Popen(server, env=environment, stderr=subprocess.DEVNULL) as pulse:
        try:
            while not socket.exists() and pulse.poll() is None:
                time.sleep(0.05)
            with listening(word_model, env=environment) as process:
                assert process.stderr.readline().startswith(b"Listening")
                sound = pcm(in_a_row(2.5, phrase("video"), 0.5)[0])
                player = ["pacat", "--rate=16000", "--channels=1", "--format=s16le"]
                subprocess.run(player, input=sound, env=environment, check=True)
                assert process.stdout.readline().split(b"\t")[2] == b"video"
                pulse.kill()
                (line,) = process.stderr.read().splitlines()
                assert b"unplugged" in line and process.wait() == 1
        finally:
            pulse.kill()


def test_evaluate_takes_a_long_recording_with_or_without_marks(model, tmp_path):
    file, hours = write_audio(tmp_path / "room.wav", SOUND), len(SOUND) / 16_000 / 3600
    scores = evaluate(model, file, report=tmp_path / "report.html")
    assert (scores["found"], scores["false_per_hour"]) == (None, pytest.approx(4 / hours))
    marks = zip(SPANS[:3], ["music", "weather", "video"], strict=True)
    file.with_suffix(".txt").write_text("".join(f"{a}\t{b}\t{x}\n" for (a, b), x in marks))
    scores = evaluate(model, file, report=tmp_path / "report.html")
    assert (scores["n"], scores["found"], scores["false_commands"]) == (3, 2 / 3, 2)
    assert scores["threshold"] in [point["threshold"] for point in scores["curve"]]
    assert "False per hour" in (tmp_path / "report.html").read_text()
