"""phoneslu beside its peers, from file to answer, on the same clips and cores, with no cache."""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from statistics import median

import numpy as np
import torch
from rapidfuzz.distance import Levenshtein

from hf_phoneslu import IntentModel, load_recognizer
from hf_phoneslu._support.devices import fastest_dtype
from hf_phoneslu._support.onnx_graph import Graph
from hf_phoneslu._support.onnx_session import Session
from hf_phoneslu._support.threads import cores, map_in_threads
from hf_phoneslu.audio.decoding import SAMPLE_RATE, load_audio
from hf_phoneslu.audio.files import clips_under
from hf_phoneslu.audio.speech import speech_span
from hf_phoneslu.recognizers.builtin.features import FRAME_SAMPLES
from hf_phoneslu.transcript import Transcript, split_phones

from . import peers, sets
from .files import write_audio
from .processes import RELEASE, ROOT, measured, phoneslu, release_code
from .sets import draw, print_header, print_row, table
from .stock_allosaurus import real_shape, stock

# How many clips of each set: of 1, 2, 5 and 8 seconds.
MIX = {"arabic-commands": 32, "mandarin-words": 32, "mandarin-read": 16, "coffee-orders": 16}
_LONE_CLIPS = 20
_LEAST_SECONDS = 3
# Multiply-adds for one frame, in the weights of the encoder and the heads.
_FRAME_PRODUCTS = 15.0e6
# Runs a release's model on each line of files that it is sent.
_SERVER = """
import json, sys
from hf_phoneslu import IntentModel
model = IntentModel.from_pretrained(sys.argv[1])
for line in sys.stdin:
    print(len(model.predict(json.loads(line))), flush=True)
"""


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def steady(work: Callable[[], object]) -> float:
    """The median time, over as many runs as fill a few seconds."""
    times = [seconds(work)]
    while sum(times) < _LEAST_SECONDS:
        times.append(seconds(work))
    return median(times)


def spread(data: Path, count: int) -> list[np.ndarray]:
    files = clips_under(data)
    return [load_audio(file) for file in files[:: len(files) // count][:count]]


def as_files(clips: Sequence[np.ndarray], folder: Path) -> list[Path]:
    """As 16-bit WAV, which is all that stock Allosaurus reads."""
    folder.mkdir()
    return [write_audio(folder / f"{index}.wav", clip) for index, clip in enumerate(clips)]


def peak_products() -> float:
    """Multiply-adds per second in one large int8 product on each core."""
    graph, size = Graph(), 1024
    product = graph.linear("x", np.ones((size, size), np.float32))
    session = Session(graph.serialized({"x": np.float32}, [product], {}), share_cores=False)
    inputs = [{"x": np.ones((1, size, size), np.float32)}] * 20 * cores()
    return len(inputs) * size**3 / steady(lambda: [0 for _ in map_in_threads(session, inputs)])


def released(code: Path, model: Path) -> peers.Work:
    """In a process of its own, as it has this package's name."""
    command, pipe = [sys.executable, "-c", _SERVER, str(model)], subprocess.PIPE
    server = subprocess.Popen(command, cwd=code, stdin=pipe, stdout=pipe, text=True)

    def run(files: Sequence[Path]) -> range:
        assert server.stdin and server.stdout
        print(json.dumps(list(map(str, files))), file=server.stdin, flush=True)
        return range(int(server.stdout.readline()))

    return run


def run(data: Path, work: Path) -> None:
    clips = [clip for name, count in MIX.items() for clip in spread(data / name, count)]
    files = as_files(clips, work / "clips")
    # Cut from running speech, so that there is no silence for phoneslu to skip.
    sentences = spread(data / "mandarin-read", _LONE_CLIPS)
    lone = as_files(
        [x[len(x) // 2 - SAMPLE_RATE :][: 2 * SAMPLE_RATE] for x in sentences], work / "lone"
    )
    few = table(work / "few.csv", draw(sets.clips(data / "mandarin-words", "train"), 0, shots=5))
    training = phoneslu(work, "train", few, "-o", work / "model")[1]
    code = release_code(work)
    training_then = phoneslu(work, "train", few, "-o", work / "released", code=code)[1]
    model = IntentModel.from_pretrained(work / "model")
    weights = real_shape(data / "allosaurus", work)
    theirs, ours = stock(weights), load_recognizer(weights)

    systems: dict[str, peers.Work] = {
        "phoneslu": lambda files: model.predict(list(files)),
        f"Release {RELEASE}": released(code, work / "released"),
        "`local-wake`'s embedding": peers.local_wake(),
        "phoneslu's Allosaurus": lambda files: list(ours.transcribe(files)),
        "stock `allosaurus`": lambda files: [theirs.recognize(str(file)) for file in files],
        "faster-whisper": peers.faster_whisper(work / "whisper"),
    }
    for dtype in dict.fromkeys([torch.float32, fastest_dtype(torch.device("cpu"))]):
        systems[f"wav2vec2, {str(dtype).removeprefix('torch.')}"] = peers.wav2vec2(dtype)

    audio, times = sum(map(len, clips)) / SAMPLE_RATE, {}
    print(f"{len(files)} clips, {audio:.0f} s of audio, {cores()} cores\n")
    print(
        "| | Seconds of audio per second | One clip, median | 95th percentile |\n|---|---|---|---|"
    )
    for name, system in systems.items():
        system(files[:2])
        times[name] = steady(partial(system, files))
        system(lone[:1])
        alone = np.percentile([1000 * seconds(partial(system, [file])) for file in lone], [50, 95])
        print(f"| {name} | {audio / times[name]:.0f} | {alone[0]:.0f} ms | {alone[1]:.0f} ms |")

    expected = [split_phones(theirs.recognize(str(file))) for file in files]
    heard = [t.phones.split() for t in ours.transcribe(files) if isinstance(t, Transcript)]
    differing = sum(map(Levenshtein.distance, heard, expected)) / sum(map(len, expected))
    print(f"\nPhones that are the same as stock Allosaurus's: {1 - differing:.2%}")
    frames = sum(s.stop - s.start for clip in clips for s in [speech_span(clip)]) / FRAME_SAMPLES
    print(f"Audio left after trimming: {frames * FRAME_SAMPLES / SAMPLE_RATE / audio:.0%}")
    peak = peak_products()
    share = frames * _FRAME_PRODUCTS / times["phoneslu"] / peak
    print(f"Share of the int8 matrix throughput ({2 * peak / 1e9:.0f} GOP/s): {share:.0%}")

    print_header("Whole process", "Seconds", "The release")
    print_row(
        '`python -c "import torch"`',
        f"{steady(partial(measured, work, '-c', 'import torch')):.2f}",
        "",
    )
    calls = {"`predict`, one clip": ["predict", "MODEL", str(lone[0])], "`--help`": ["--help"]}
    for title, arguments in calls.items():
        cells = []
        for folder, source in (("model", ROOT), ("released", code)):
            given = [work / folder if x == "MODEL" else x for x in arguments]
            cells.append(f"{steady(partial(phoneslu, work, *given, code=source)):.2f}")
        print_row(title, *cells)
    print_row("`train`, 12 intents of 5 clips", f"{training:.1f}", f"{training_then:.1f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help=f"the folder of allosaurus, {', '.join(MIX)}")
    with tempfile.TemporaryDirectory() as work:
        run(parser.parse_args().data.resolve(), Path(work))


if __name__ == "__main__":
    main()
