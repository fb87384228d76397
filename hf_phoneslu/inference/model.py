"""`IntentModel`: recordings in, intents out."""

import copy
import os
from collections.abc import Generator, Iterable, Iterator, Mapping, Sequence
from dataclasses import fields, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any, TypeAlias, overload

from ..audio import Audio
from ..batching import windows
from ..errors import ClipError, PhonesluError, explained
from ..files import local_or_hub
from ..labels import NONE_LABEL
from ..models.inputs import encode
from ..models.running import Forward, run_batches
from ..phones import Transcript
from ..recognizers import Recognizer, load_recognizer
from ..runtime import Session
from ..storage import copy_files, details_of, own_files, read_manifest, writing
from ..tokenizer import check_length, read_vocabulary
from .decision import Prediction, decide
from .settings import Settings

if TYPE_CHECKING:
    from transformers import PreTrainedModel

Clips: TypeAlias = list[Any] | tuple[Audio, ...] | Generator[Audio, None, None]

EXPORTED = "exported model"
CLASSIFIER_GRAPH = "classifier.onnx"

_KINDS = "model", EXPORTED
_WINDOW_CLIPS = 256


class IntentModel:
    """Get one from `train` or `IntentModel.from_pretrained`."""

    def __init__(
        self,
        forward: Forward,
        vocabulary: Mapping[str, int],
        settings: Settings,
        recognizer: Recognizer | None,
        saved: tuple[Path, dict[str, Any]] | None = None,
    ) -> None:
        self._saved = saved  # its folder, and the manifest that it had there
        self._forward = forward
        self._vocabulary = vocabulary
        self._settings = settings
        self.recognizer = recognizer

    @classmethod
    def from_pretrained(
        cls,
        name: str | os.PathLike[str],
        *,
        threshold: float | None = None,
        revision: str | None = None,
        token: str | bool | None = None,
        cache_dir: str | os.PathLike[str] | None = None,
        local_files_only: bool = False,
    ) -> "IntentModel":
        """Open a model by its folder or hub id. The last keywords are `huggingface_hub`'s."""
        hub = {"revision": revision, "token": token, "cache_dir": cache_dir}
        folder = local_or_hub(name, "model", local_files_only=local_files_only, **hub)
        return cls._open(folder).with_threshold(threshold)

    @classmethod
    def around(cls, stock: "PreTrainedModel") -> "IntentModel":
        """The whole model, for a stock classifier that `transformers` has loaded from it."""
        return cls._open(local_or_hub(stock.name_or_path, "model"), stock)

    @classmethod
    def _open(cls, folder: Path, stock: "PreTrainedModel | None" = None) -> "IntentModel":
        manifest = read_manifest(folder, *_KINDS)
        with explained(f"{folder}: the model is damaged"):
            settings = Settings(**{field.name: manifest[field.name] for field in fields(Settings)})
            vocabulary = read_vocabulary(folder)
            forward: Forward
            if manifest["kind"] == EXPORTED:
                forward = Session((folder / CLASSIFIER_GRAPH).read_bytes(), share_cores=False)
            else:
                from ..models.checkpoint import load_classifier, load_stock

                stock = load_stock(folder) if stock is None else stock
                forward = load_classifier(folder, stock, settings.evidence_width).run
        recognizer = load_recognizer(settings.recognizer, folder) if settings.recognizer else None
        return cls(forward, vocabulary, settings, recognizer, (folder.absolute(), manifest))

    def save_pretrained(self, output_dir: str | os.PathLike[str]) -> None:
        source, manifest = self._source()
        output, details = Path(output_dir).expanduser(), {"threshold": self.threshold}
        with writing(output, manifest["kind"], details_of(manifest) | details) as folder:
            copy_files(own_files(source), folder)
        if output.resolve() == source.resolve():
            self._saved = source, read_manifest(source, *_KINDS)

    def push_to_hub(self, repo_id: str, *, public: bool = False, token: str | None = None) -> str:
        """Publish the model, by default in private, and give its address."""
        from ..hub.pushing import push_to_hub

        with TemporaryDirectory() as folder:
            self.save_pretrained(folder)
            return push_to_hub(folder, repo_id, public=public, token=token)[0].url

    def _source(self) -> tuple[Path, dict[str, Any]]:
        if self._saved is None or read_manifest(self._saved[0], *_KINDS) != self._saved[1]:
            raise PhonesluError("this model's folder now holds another, so its files are gone")
        return self._saved

    @property
    def intents(self) -> list[str]:
        return [label for label in self._settings.labels if label != NONE_LABEL]

    @property
    def threshold(self) -> float:
        """Below this score, `intent` is None. Training sets it, and you may change it."""
        return self._settings.threshold

    @threshold.setter
    def threshold(self, value: float) -> None:
        if not 0 <= value <= 1:
            raise PhonesluError(f"the threshold must be from 0 to 1, not {value}")
        self._settings = replace(self._settings, threshold=float(value))

    def with_threshold(self, threshold: float | None) -> "IntentModel":
        """The same networks, with a threshold of their own. None keeps this one."""
        twin = copy.copy(self)
        twin.threshold = self.threshold if threshold is None else threshold
        return twin

    @property
    def validation(self) -> dict[str, Any] | None:
        """The scores that training measured on rows that it had not learnt from."""
        return self._settings.validation

    def require_recognizer(self) -> Recognizer:
        if self.recognizer is None:
            raise PhonesluError(
                "this model was trained on phones of unknown origin, so it takes phone strings and "
                "not audio; train with --recognizer to say what made them"
            )
        return self.recognizer

    @overload
    def predict(self, audio: Audio, sampling_rate: int | None = None) -> Prediction: ...
    @overload
    def predict(self, audio: Clips, sampling_rate: int | None = None) -> list[Prediction]: ...
    def predict(
        self, audio: Audio | Clips, sampling_rate: int | None = None
    ) -> Prediction | list[Prediction]:
        """The intent of a path, of a file's bytes, or of an array with its `sampling_rate`.

        One clip that cannot be used raises `PhonesluError`. In a list, it gets a prediction with
        `error` set, and the others are still answered.
        """
        if isinstance(audio, list | tuple | Generator):
            return list(self.predict_stream(audio, sampling_rate))
        (heard,) = self.require_recognizer().transcribe([audio], sampling_rate)
        if isinstance(heard, ClipError):
            raise heard
        return self._answer([heard])[0]

    def predict_stream(
        self, clips: Iterable[Audio], sampling_rate: int | None = None
    ) -> Iterator[Prediction]:
        """As `predict` on a list, but answers come as they are ready, so memory stays flat."""
        return self.predict_transcripts(self.require_recognizer().transcribe(clips, sampling_rate))

    def predict_phones(self, phones: str) -> Prediction:
        """The intent of a string of space-separated phones."""
        transcript = Transcript.from_phones(phones)
        check_length("the phone string", len(transcript))
        return self._answer([transcript])[0]

    def predict_transcripts(
        self, transcripts: Iterable[Transcript | ClipError]
    ) -> Iterator[Prediction]:
        for window in windows(transcripts, _WINDOW_CLIPS):
            answers = iter(self._answer([t for t in window if isinstance(t, Transcript)]))
            for heard in window:
                if isinstance(heard, ClipError):
                    yield Prediction.failed(heard.cause)
                else:
                    yield next(answers)

    def _answer(self, transcripts: Sequence[Transcript]) -> list[Prediction]:
        labels, width = self._settings.labels, self._settings.evidence_width
        if not self._settings.alternatives:
            transcripts = [Transcript.from_phones(t.phones) for t in transcripts]
        rows = [encode(transcript, self._vocabulary) for transcript in transcripts]
        return [
            decide(opinion, labels, self.threshold, t.phones, self._knows_any(t.phones))
            for opinion, t in zip(run_batches(self._forward, rows, width), transcripts, strict=True)
        ]

    def _knows_any(self, phones: str) -> bool:
        return any(phone in self._vocabulary for phone in phones.split())
