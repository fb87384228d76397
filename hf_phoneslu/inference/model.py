"""`IntentModel`: recordings in, intents out."""

import copy
import json
import os
from collections.abc import Generator, Iterable, Iterator, Mapping
from dataclasses import asdict, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any, TypeAlias, overload

import numpy as np

from ..artifacts.folders import CARD, own_files, read_manifest, writing
from ..artifacts.locating import local_or_hub
from ..audio.decoding import Audio
from ..errors import MALFORMED, ClipError, PhonesluError, explained
from ..labels import NONE_LABEL
from ..recognizers import Recognizer, load_recognizer
from ..scoring.base import Scorer
from ..scoring.decision import DOUBT, Prediction, decide
from ..scoring.ensemble import NETWORK, RIDGE, SEARCH, TEMPLATES, ClassifierOutput, classify
from ..scoring.network import WEIGHTS_FILE, NetworkScorer
from ..scoring.ridge import RidgeProbe
from ..scoring.search.scorer import Search
from ..scoring.slots import SLOTS_FILE, SlotTagger
from ..scoring.templates import Templates
from ..tokenizer import check_length
from ..transcript import Transcript
from .format1 import COMBINED, CombinedGraph, load_format_1
from .settings import Settings

if TYPE_CHECKING:
    from transformers import PreTrainedModel

    from .listening import Command

Clips: TypeAlias = list[Any] | tuple[Audio, ...] | Generator[Audio, None, None]

EXPORTED = "exported model"
NO_NETWORK = "phoneslu-search"

_KINDS = "model", EXPORTED
_SCORERS: dict[str, Any] = {
    NETWORK: NetworkScorer,
    RIDGE: RidgeProbe,
    TEMPLATES: Templates,
    SEARCH: Search,
    COMBINED: CombinedGraph,
}


class IntentModel:
    """Get one from `train` or `IntentModel.from_pretrained`."""

    def __init__(
        self,
        scorers: Mapping[str, Scorer],
        settings: Settings,
        recognizer: Recognizer | None,
        card: bytes | None = None,
        kind: str = "model",
        tagger: SlotTagger | None = None,
    ) -> None:
        self.scorers, self.settings, self.recognizer = scorers, settings, recognizer
        self.tagger = tagger
        self._card, self._kind = card, kind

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
    def from_transformers(cls, hf_model: "PreTrainedModel") -> "IntentModel":
        """The whole model, for a stock classifier that `transformers` has loaded from it."""
        from safetensors.torch import save

        model = cls._open(local_or_hub(hf_model.name_or_path, "model"))
        if not model.network:
            return model
        weights = {name: x.float().contiguous() for name, x in hf_model.state_dict().items()}
        contents = {**model.network.contents, WEIGHTS_FILE: save(weights, {"format": "pt"})}
        model.scorers = {**model.scorers, NETWORK: NetworkScorer(contents)}
        return model

    @classmethod
    def _open(cls, folder: Path) -> "IntentModel":
        manifest, files = read_manifest(folder, *_KINDS), own_files(folder)
        with explained(f"{folder}: the model is damaged", *MALFORMED):
            settings = Settings.from_manifest(manifest)
            if manifest["format_version"] == 1:
                scorers, settings = load_format_1(files, settings)
            else:
                scorers = {name: _SCORERS[name].load(files) for name in settings.scorer_weights}
            tagger = SlotTagger.load(files) if SLOTS_FILE in files else None
        recognizer = load_recognizer(settings.recognizer, folder) if settings.recognizer else None
        card = files[CARD].read_bytes() if CARD in files else None
        return cls(scorers, settings, recognizer, card, manifest["kind"], tagger)

    def save_pretrained(self, output_dir: str | os.PathLike[str]) -> None:
        with writing(Path(output_dir).expanduser(), self._kind, asdict(self.settings)) as folder:
            for part in (*self.scorers.values(), self.recognizer, self.tagger):
                if part:
                    part.save(folder)
            if not self.network:  # `pipeline` finds its way to a model by this file
                (folder / "config.json").write_text(json.dumps({"model_type": NO_NETWORK}))
            if self._card:
                (folder / CARD).write_bytes(self._card)

    def push_to_hub(self, repo_id: str, *, public: bool = False, token: str | None = None) -> str:
        """Publish the model, by default in private, and give its address."""
        from ..hub.contents import artifact
        from ..hub.pushing import connect, push

        api, repo_id = connect(repo_id, token)
        with TemporaryDirectory() as folder:
            self.save_pretrained(folder)
            return push(api, [artifact(Path(folder), repo_id)], public)[0].url

    @property
    def network(self) -> NetworkScorer | None:
        return next((x for x in self.scorers.values() if isinstance(x, NetworkScorer)), None)

    @property
    def is_typed(self) -> bool:
        search = self.scorers.get(SEARCH)
        return isinstance(search, Search) and bool(search.commands.words)

    @property
    def intents(self) -> list[str]:
        return [label for label in self.settings.labels if label != NONE_LABEL]

    @property
    def threshold(self) -> float:
        """Below this score, `intent` is None. Training sets it, and you may change it."""
        return self.settings.threshold

    @threshold.setter
    def threshold(self, value: float) -> None:
        if not 0 <= value <= 1:
            raise PhonesluError(f"the threshold must be from 0 to 1, not {value}")
        self.settings = replace(self.settings, threshold=float(value))

    def with_threshold(self, threshold: float | None) -> "IntentModel":
        """The same scorers, with a threshold of their own. None keeps this one."""
        twin = copy.copy(self)
        twin.threshold = self.threshold if threshold is None else threshold
        return twin

    @property
    def validation(self) -> dict[str, Any] | None:
        """The scores that training measured on rows that it had not learnt from."""
        return self.settings.validation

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
            transcripts = self.require_recognizer().transcribe(audio, sampling_rate)
            return list(self.predict_transcripts(transcripts))
        (heard,) = self.require_recognizer().transcribe([audio], sampling_rate)
        if isinstance(heard, ClipError):
            raise heard
        return self.predict_transcript(heard)

    def predict_stream(
        self, clips: Iterable[Audio], sampling_rate: int | None = None
    ) -> Iterator[Prediction]:
        """As `predict` on a list, but answers come as they are ready, so memory stays flat.

        An iterator may be waiting for a speaker, so each clip is answered before the next is taken.
        """
        recognizer = self.require_recognizer()
        batches = ([clip] for clip in clips) if isinstance(clips, Iterator) else [clips]
        heard = (x for batch in batches for x in recognizer.transcribe(batch, sampling_rate))
        return self.predict_transcripts(heard)

    def listen(
        self,
        source: Audio | Iterable[Any] | None = None,
        sampling_rate: int | None = None,
        *,
        wake: str | None = None,
    ) -> Iterator["Command"]:
        """Each command, once, as soon as it has ended.

        `source` is a file of any length, or an array or chunks of one with their `sampling_rate`.
        Without it, the microphone. With `wake`, other commands count only just after that one.
        """
        from .listening import Listener

        return Listener(self, wake).hear(source, sampling_rate)

    def predict_phones(self, phones: str) -> Prediction:
        """The intent of a string of space-separated phones."""
        transcript = Transcript.from_phones(phones)
        check_length("the phone string", len(transcript))
        return self.predict_transcript(transcript)

    def predict_transcripts(
        self, transcripts: Iterable[Transcript | ClipError]
    ) -> Iterator[Prediction]:
        for heard in transcripts:
            if isinstance(heard, ClipError):
                yield Prediction.failed(heard.cause)
            else:
                yield self.predict_transcript(heard)

    def predict_transcript(self, transcript: Transcript) -> Prediction:
        if not self.settings.alternatives:
            transcript = Transcript.from_phones(transcript.phones)
        return self.decide(classify(self.scorers, transcript), transcript)

    def decide(self, output: ClassifierOutput, transcript: Transcript) -> Prediction:
        settings, phones, network = self.settings, transcript.phones, self.network
        if phones and not output.scores:
            raise PhonesluError("this model goes by sound alone, so it needs audio and not phones")
        logits = output.logits(settings.scorer_weights) + np.zeros(len(settings.labels))
        heard = bool(phones) and not (
            network and network.vocabulary.keys().isdisjoint(phones.split())
        )
        answer = decide(output, logits, settings.labels, self.threshold, phones, heard)
        if not (self.tagger and answer.intent):
            return answer
        if (slots := self.tagger.slots(transcript, answer.intent)) is None:
            return replace(answer, intent=None, reason=DOUBT, eligible=False)
        return replace(answer, slots=slots)
