"""With the library's own client, and the events in the order that Home Assistant sends them."""

import asyncio
import socket

import numpy as np
import pytest
from wyoming.asr import Transcribe, Transcript
from wyoming.audio import AudioChunk, AudioStart, AudioStop
from wyoming.client import AsyncClient
from wyoming.info import Describe, Info
from wyoming.wake import Detect, Detection

from hf_phoneslu.audio.decoding import load_audio
from hf_phoneslu.demo import TYPED_EXAMPLES
from tests.helpers import in_a_row, pcm, phrase, running


def serving(model):
    return running("-m", "hf_phoneslu", "serve", model, "--uri", "tcp://127.0.0.1:0")


@pytest.fixture(scope="module")
def uri(word_model):
    with serving(word_model) as uri:
        yield uri


def audio(sound, rate=16_000, channels=1, width=2, stop=True):
    samples = np.repeat(load_audio(sound, 16_000**2 // rate), channels)
    content = pcm(samples) if width == 2 else (samples * 2**30).astype("<i4").tobytes()
    yield AudioStart(rate, width, channels)
    for start in range(0, len(content), 2050):
        yield AudioChunk(rate, width, channels, content[start : start + 2050])
    yield from [AudioStop()] * stop


async def exchange(uri, *events, answers=1):
    async with asyncio.timeout(60), AsyncClient.from_uri(uri) as client:
        for event in events:
            await client.write_event(event.event())
        return [await client.read_event() for _ in range(answers)]


async def transcribed(uri, sound, **form):
    (event,) = await exchange(uri, Transcribe(language="en"), *audio(sound, **form))
    return Transcript.from_event(event).text


def test_info_has_what_home_assistant_reads(uri):
    info = Info.from_event(*asyncio.run(exchange(uri, Describe())))
    (speech,), (wake,) = info.asr, info.wake
    assert speech.installed and speech.models[0].installed and "en" in speech.models[0].languages
    assert wake.installed and [x.name for x in wake.models] == [
        "music",
        "navigation",
        "video",
        "weather",
    ]


def test_several_satellites_at_once_at_other_rates_and_channel_counts(uri):
    async def together():
        return await asyncio.gather(
            transcribed(uri, phrase("music")),
            transcribed(uri, phrase("video"), rate=48_000, channels=2),
            transcribed(uri, phrase("weather"), rate=8000, width=4),
            transcribed(uri, load_audio(TYPED_EXAMPLES[0])),
            transcribed(uri, np.zeros(8000)),
        )

    assert asyncio.run(together()) == ["music", "video", "weather", "", ""]


def test_only_the_chosen_wake_word_wakes_and_before_the_stream_ends(uri):
    sound, spans = in_a_row(1, phrase("video"), 1, phrase("music"), load_audio(TYPED_EXAMPLES[0]))
    (event,) = asyncio.run(exchange(uri, Detect(["music"]), *audio(sound, stop=False)))
    detection = Detection.from_event(event)
    assert (detection.name, detection.timestamp) == (
        "music",
        pytest.approx(1000 * spans[1][1], abs=300),
    )
    (event,) = asyncio.run(exchange(uri, Detect(["weather"]), *audio(sound)))
    assert event.type == "not-detected"


def test_a_stream_that_never_ends_gets_an_empty_text(uri):
    assert asyncio.run(transcribed(uri, np.resize(phrase("music"), 40 * 16_000), stop=False)) == ""


def test_clients_that_vanish_or_talk_nonsense_harm_no_other(uri):
    for content in (
        b'{"type": "audio-chunk", "payload_length": 999}\nshort',
        b'{"type": "audio-chunk", "payload_length": 99999999999}\n',
        b'{"type": "audio-chunk", "data": {"rate": 1, "width": 2, "channels": 1}}\n',
        b"[]\n",
    ):
        with socket.create_connection(("127.0.0.1", int(uri.rpartition(":")[2])), 30) as client:
            client.sendall(content)
            assert content.endswith(b"short") or b'"error"' in client.recv(999)
    assert asyncio.run(exchange(uri, Detect(["Alexa"])))[0].type == "error"
    assert asyncio.run(transcribed(uri, phrase("music"))) == "music"


def test_a_typed_model_gives_its_sentence(typed_model):
    with serving(typed_model) as uri:
        assert asyncio.run(transcribed(uri, load_audio(TYPED_EXAMPLES[0]))) == "导航到医院"


def test_a_bad_address_gets_one_line(cli, word_model, uri):
    for address in (uri, "127.0.0.1:10300"):
        (error,) = cli("serve", word_model, "--uri", address).errors
        assert "choose another with --uri" in error
