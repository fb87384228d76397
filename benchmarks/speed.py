"""phoneslu beside its peers, from file to answer, on the same clips and cores, with no cache."""

import argparse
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

from hf_phoneslu import IntentModel, export, load_recognizer, train
from hf_phoneslu._support.devices import fastest_dtype
from hf_phoneslu._support.onnx_graph import Graph
from hf_phoneslu._support.onnx_session import Session
from hf_phoneslu._support.threads import cores, map_in_threads
from hf_phoneslu.audio.decoding import SAMPLE_RATE, load_audio
from hf_phoneslu.audio.files import clips_under
from hf_phoneslu.recognizers.builtin.features import FRAME_SAMPLES, speech_chunks
from hf_phoneslu.transcript import Transcript, split_phones

from . import peers
from .files import write_audio
from .stock_allosaurus import real_shape, stock

# How many clips of each set: of 1, 2, 5 and 8 seconds.
MIX = {"arabic-commands": 32, "mandarin-words": 32, "mandarin-read": 16, "coffee-orders": 16}
_LONE_CLIPS = 20
_LEAST_SECONDS = 3
# Multiply-adds for one frame, in the weights of the encoder and the head.
_FRAME_PRODUCTS = 20.6e6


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
    session = Session(graph.serialized("x", [product], {}), share_cores=False)
    inputs = [{"x": np.ones((1, size, size), np.float32)}] * 20 * cores()
    return len(inputs) * size**3 / steady(lambda: [0 for _ in map_in_threads(session, inputs)])


def processes(exported: Path, clip: Path) -> None:
    command = str(Path(sys.executable).with_name("phoneslu"))
    print("\n| Whole process | Seconds |\n|---|---|")
    for title, arguments in {
        '`python -c "import torch"`': [sys.executable, "-c", "import torch"],
        "`phoneslu predict`, exported model, one clip": [
            command,
            "predict",
            str(exported),
            str(clip),
        ],
        "`phoneslu --help`": [command, "--help"],
    }.items():
        run = partial(subprocess.run, arguments, check=True, capture_output=True)
        print(f"| {title} | {steady(run):.2f} |")


def run(data: Path, work: Path) -> None:
    clips = [clip for name, count in MIX.items() for clip in spread(data / name, count)]
    files = as_files(clips, work / "clips")
    # Cut from running speech, so that there is no silence for phoneslu to skip.
    sentences = spread(data / "mandarin-read", _LONE_CLIPS)
    lone = as_files(
        [x[len(x) // 2 - SAMPLE_RATE :][: 2 * SAMPLE_RATE] for x in sentences], work / "lone"
    )
    # Its speed does not depend on how long it has trained.
    train(data / "mandarin-words", work / "model", steps=50)
    export(work / "model", work / "exported")
    model, exported = (IntentModel.from_pretrained(work / name) for name in ("model", "exported"))
    weights = real_shape(data / "allosaurus", work)
    theirs, ours = stock(weights), load_recognizer(weights)

    systems: dict[str, peers.Work] = {
        "phoneslu": lambda files: model.predict(list(files)),
        "phoneslu, exported": lambda files: exported.predict(list(files)),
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
    frames = sum(s.stop - s.start for clip in clips for s in speech_chunks(clip)) / FRAME_SAMPLES
    print(f"Audio left after trimming: {frames * FRAME_SAMPLES / SAMPLE_RATE / audio:.0%}")
    peak = peak_products()
    share = frames * _FRAME_PRODUCTS / times["phoneslu"] / peak
    print(f"Share of the int8 matrix throughput ({2 * peak / 1e9:.0f} GOP/s): {share:.0%}")
    processes(work / "exported", lone[0])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help=f"the folder of allosaurus, {', '.join(MIX)}")
    with tempfile.TemporaryDirectory() as work:
        run(parser.parse_args().data.resolve(), Path(work))


if __name__ == "__main__":
    main()
