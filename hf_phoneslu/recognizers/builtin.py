"""The built-in recogniser: the frozen Whisper encoder under our IPA head."""

import functools
import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from ..audio import SAMPLE_RATE, Samples
from ..batching import length_batches
from ..devices import gpu
from ..errors import PhonesluError
from ..phones import NO_PHONE, Transcript
from .base import Recognizer
from .ctc import no_phones, pool_frames
from .features import FRAME_SAMPLES, log_mel, normalized, speech_chunks
from .graph_network import GraphNetwork

if TYPE_CHECKING:
    from .network import PhoneNetwork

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
        self._head = heads[-1]
        self._graph = folder / _GRAPH_FILE if folder and (folder / _GRAPH_FILE).exists() else None
        self.id = "builtin:" + self._head.stem.rpartition("-")[2]

    @functools.cached_property
    def _network(self) -> "GraphNetwork | PhoneNetwork":
        if self._graph is None and (device := gpu(self.device)):
            from .network import PhoneNetwork

            return PhoneNetwork(self._head, device)
        return GraphNetwork(self._graph_bytes())

    def _graph_bytes(self) -> bytes:
        if self._graph:
            return self._graph.read_bytes()
        from .builtin_graph import build_graph

        return build_graph(self._head)

    @property
    def clip_by_clip(self) -> bool:
        return isinstance(self._network, GraphNetwork)

    def save(self, folder: Path) -> None:
        shutil.copyfile(self._head, folder / self._head.name)

    def export(self, folder: Path) -> None:
        self.save(folder)
        (folder / _GRAPH_FILE).write_bytes(self._graph_bytes())

    def recognize(self, clips: Sequence[Samples]) -> list[Transcript]:
        network = self._network
        symbols = [NO_PHONE, *network.phones]
        chunks = [(i, span) for i, clip in enumerate(clips) for span in speech_chunks(clip)]
        heard = {}
        lengths = [(span.stop - span.start) // FRAME_SAMPLES for _, span in chunks]
        for batch in length_batches(lengths, network.batch_frames):
            mels = [log_mel(normalized(clips[i][span])) for i, span in (chunks[c] for c in batch)]
            for c, (posteriors, evidence) in zip(batch, network(mels), strict=True):
                start = chunks[c][1].start / SAMPLE_RATE
                heard[c] = pool_frames(posteriors, evidence, symbols, _FRAME_SECONDS, start)
        parts = [[no_phones(network.evidence_width)] for _ in clips]
        for c, (i, _) in enumerate(chunks):
            parts[i].append(heard.pop(c))
        return [Transcript.join(pieces) for pieces in parts]
