"""The built-in recogniser. Its file is named by its content, and travels with what it heard."""

import copy
import functools
from pathlib import Path
from typing import cast

from ...audio.decoding import SAMPLE_RATE, Samples
from ...audio.speech import speech_span
from ...errors import PhonesluError
from ...transcript import NO_PHONE, Transcript
from ..base import Recognizer
from ..ctc import no_phones, pool_frames
from .encoder import Encoder
from .whisper_base import WhisperBase

ENCODER_FILE = "encoder-{}.onnx"
HEAD_FILE = "ipa-head-{}.safetensors"  # of format 1, for the encoder of `whisper_files`
PACKAGE_FOLDER = Path(__file__).parent

_GRAPH_FILE = "recognizer.onnx"  # such a head with its encoder, in an export


class BuiltinRecognizer(Recognizer):
    def __init__(self, version: str = "", folder: Path | None = None) -> None:
        """With no `version`, it is the one that this release ships."""
        path = _find(version, folder)
        self.id = "builtin:" + path.stem.rpartition("-")[2]
        self._name, self._is_head = path.name, path.match(HEAD_FILE.format("*"))
        self._contents = {path.name: path.read_bytes()}
        if self._is_head and folder and (folder / _GRAPH_FILE).exists():
            self._contents[_GRAPH_FILE] = (folder / _GRAPH_FILE).read_bytes()

    @functools.cached_property
    def network(self) -> Encoder | WhisperBase:
        if self._is_head:
            return WhisperBase(self._whisper_graph())
        return Encoder(self._contents[self._name])

    def _whisper_graph(self) -> bytes:
        if _GRAPH_FILE in self._contents:
            return self._contents[_GRAPH_FILE]
        from .whisper_graph import build_graph

        return build_graph(self._contents[self._name])

    def save(self, folder: Path) -> None:
        for name, content in self._contents.items():
            (folder / name).write_bytes(content)

    def exported(self) -> Recognizer:
        twin = copy.copy(self)
        if self._is_head:
            twin._contents = self._contents | {_GRAPH_FILE: self._whisper_graph()}
        return twin

    def recognize(self, samples: Samples) -> Transcript:
        network = self.network
        if isinstance(network, Encoder):
            span = speech_span(samples)
            return network.transcript(network(samples[span])).shifted(span.start / SAMPLE_RATE)
        symbols, step = [NO_PHONE, *network.phones], network.frame_seconds
        parts = [
            pool_frames(*network(samples[span]), symbols, step, span.start / SAMPLE_RATE)
            for span in network.spans(samples)
        ]
        return Transcript.join(parts or [no_phones(network.width)])

    @property
    def encoder(self) -> Encoder | None:
        return None if self._is_head else cast(Encoder, self.network)


def _find(version: str, folder: Path | None) -> Path:
    if not version:
        (shipped,) = PACKAGE_FOLDER.glob(ENCODER_FILE.format("*"))
        return shipped
    places = filter(None, (folder, PACKAGE_FOLDER))
    for path in (place / x.format(version) for place in places for x in (ENCODER_FILE, HEAD_FILE)):
        if path.is_file():
            return path
    raise PhonesluError(
        f"builtin:{version}: this recogniser made the phones, and is neither beside them nor in "
        "this release"
    )
