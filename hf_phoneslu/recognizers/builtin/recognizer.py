"""The built-in recogniser: the frozen Whisper encoder under our IPA head."""

import copy
import functools
from pathlib import Path

from ...audio.decoding import SAMPLE_RATE, Samples
from ...errors import PhonesluError
from ...transcript import NO_PHONE, Transcript
from ..base import Recognizer
from ..ctc import no_phones, pool_frames
from .features import FRAME_SAMPLES, log_mel, normalized, speech_chunks
from .graph_network import GraphNetwork

HEAD_FILE = "ipa-head-{}.safetensors"
_GRAPH_FILE = "recognizer.onnx"  # in an exported model
PACKAGE_FOLDER = Path(__file__).parent
_FRAME_SECONDS = FRAME_SAMPLES / SAMPLE_RATE


class BuiltinRecognizer(Recognizer):
    def __init__(self, head_hash: str = "", folder: Path | None = None) -> None:
        """With no hash, the head is the one that this release ships."""
        heads = [p for f in (folder, PACKAGE_FOLDER) if f for p in f.glob(HEAD_FILE.format("*"))]
        if head_hash:
            heads = [path for path in heads if path.name == HEAD_FILE.format(head_hash)]
        if not heads:
            raise PhonesluError(
                f"{HEAD_FILE.format(head_hash)}: this phone head made the phones, and is neither "
                "beside them nor in this release"
            )
        self.id = "builtin:" + heads[-1].stem.rpartition("-")[2]
        self._head = heads[-1].name
        self._files = {self._head: heads[-1].read_bytes()}
        if folder and (folder / _GRAPH_FILE).exists():
            self._files[_GRAPH_FILE] = (folder / _GRAPH_FILE).read_bytes()

    @functools.cached_property
    def _network(self) -> GraphNetwork:
        return GraphNetwork(self._graph())

    def _graph(self) -> bytes:
        if _GRAPH_FILE in self._files:
            return self._files[_GRAPH_FILE]
        from .whisper_graph import build_graph

        return build_graph(self._files[self._head])

    def save(self, folder: Path) -> None:
        for name, content in self._files.items():
            (folder / name).write_bytes(content)

    def exported(self) -> Recognizer:
        twin = copy.copy(self)
        twin._files = self._files | {_GRAPH_FILE: self._graph()}
        return twin

    def recognize(self, samples: Samples) -> Transcript:
        network = self._network
        symbols, parts = [NO_PHONE, *network.phones], [no_phones(network.evidence_width)]
        for span in speech_chunks(samples):
            ((posteriors, evidence),) = network([log_mel(normalized(samples[span]))])
            start = span.start / SAMPLE_RATE
            parts.append(pool_frames(posteriors, evidence, symbols, _FRAME_SECONDS, start))
        return Transcript.join(parts)
