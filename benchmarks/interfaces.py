"""`listen`, `serve` and a typed model as users call them, on small and large inputs."""

import asyncio
import subprocess
import sys
import time
from statistics import median

import numpy as np
from wyoming.asr import Transcribe
from wyoming.audio import AudioChunk, AudioStart, AudioStop
from wyoming.client import AsyncClient

from hf_phoneslu.audio.decoding import SAMPLE_RATE, load_audio

from .files import write_audio
from .processes import phoneslu
from .sets import clips, folders, print_header, print_row, trained

_CHUNK_BYTES = 2048


async def delay(uri: str, content: bytes) -> float:
    """From the end of the audio, sent all at once, to its text."""
    form = SAMPLE_RATE, 2, 1
    chunks = (content[x : x + _CHUNK_BYTES] for x in range(0, len(content), _CHUNK_BYTES))
    async with AsyncClient.from_uri(uri) as client:
        for event in (
            Transcribe(),
            AudioStart(*form),
            *(AudioChunk(*form, x) for x in chunks),
            AudioStop(),
        ):
            await client.write_event(event.event())
        start = time.perf_counter()
        await client.read_event()
        return time.perf_counter() - start


async def delays(uri: str, contents: list[bytes]) -> list[float]:
    return await asyncio.gather(*(delay(uri, content) for content in contents))


def main() -> None:
    data, work = folders(__doc__)
    orders = [path for path, _ in clips(data / "coffee-orders", "test")]
    typed = trained(work, "typed-orders", data / "coffee-orders" / "sentences.yaml")
    sounds = list(map(load_audio, orders))
    files = [write_audio(work / f"{len(x)}.wav", np.concatenate(x)) for x in (sounds[:1], sounds)]

    def whole(*arguments: object) -> str:
        return "{1:.1f} s, {2:.1f} GB".format(*phoneslu(work, *arguments))

    minutes = sum(map(len, sounds)) / SAMPLE_RATE / 60
    print_header("Work", "One order", f"{len(orders)} orders, {minutes:.0f} minutes")
    print_row(
        "`predict`, typed", whole("predict", typed, orders[0]), whole("predict", typed, *orders)
    )
    print_row("`listen`, typed", *(whole("listen", typed, file) for file in files))
    words = trained(work, "arabic-commands", data / "arabic-commands")
    print_row("`listen`, 40 recorded commands", *(whole("listen", words, file) for file in files))

    command = [
        sys.executable,
        "-m",
        "hf_phoneslu",
        "serve",
        str(typed),
        "--uri",
        "tcp://127.0.0.1:0",
    ]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        assert server.stdout
        uri = server.stdout.readline().strip()
        contents = [(x * 32_000).astype("<i2").tobytes() for x in sounds[:16]]
        alone = median(asyncio.run(delay(uri, content)) for content in contents)
        together = max(asyncio.run(delays(uri, contents)))
        server.terminate()
    print(f"\n`serve` answers an order in {alone:.2f} s, and 16 at once in {together:.2f} s")


if __name__ == "__main__":
    main()
