"""The `transformers` pipeline from audio to an intent."""

import os
from collections.abc import Iterable, Iterator
from typing import Any

import torch
from datasets import Dataset
from transformers import AutoConfig, Pipeline, PreTrainedConfig, PreTrainedModel
from transformers.pipelines import PIPELINE_REGISTRY

from ..artifacts.folders import read_manifest
from ..artifacts.locating import local_or_hub
from ..audio.decoding import Audio, is_one_clip
from ..data.loading import clips_of
from ..errors import PhonesluError
from ..models.checkpoint import load_hf_model
from ..scoring.decision import Prediction
from ..scoring.ensemble import NETWORK
from .model import NO_NETWORK, IntentModel

TASK = "spoken-intent"

_HUB_OPTIONS = "revision", "token", "cache_dir", "local_files_only", "force_download"


def register() -> None:
    """Make the `spoken-intent` pipeline and the CNN+LSTM known to `transformers`."""
    # The CNN+LSTM registers itself when this module's imports load it.
    if TASK not in PIPELINE_REGISTRY.get_supported_tasks():
        AutoConfig.register(NO_NETWORK, _NoNetworkConfig)
        PIPELINE_REGISTRY.register_pipeline(TASK, IntentPipeline, _WholeFolder, type="audio")


class _NoNetworkConfig(PreTrainedConfig):
    model_type = NO_NETWORK


class _NoNetwork(PreTrainedModel):
    """A pipeline must have a torch model, which typed sentences and a lone intent lack."""

    config_class = _NoNetworkConfig

    def __init__(self, config: _NoNetworkConfig) -> None:
        super().__init__(config)
        self.placeholder = torch.nn.Parameter(torch.zeros(()))  # a pipeline asks for its device
        self.post_init()


class _WholeFolder:
    """In place of an auto class, which would fetch the stock checkpoint's files alone."""

    @staticmethod
    def from_pretrained(name: str, **options: Any) -> PreTrainedModel:
        hub = {key: options[key] for key in _HUB_OPTIONS if key in options}
        folder = local_or_hub(name, "model", **hub)
        if NETWORK in read_manifest(folder, "model").get("scorer_weights", [NETWORK]):
            return load_hf_model(folder)
        return _NoNetwork(_NoNetworkConfig(name_or_path=os.fspath(folder)))


class IntentPipeline(Pipeline):
    """Each answer has the keys of `phoneslu predict --json`; `top_k` shortens its `scores`.

    Clips are shared among the cores, whatever `batch_size` is.
    """

    _load_tokenizer = None
    _load_feature_extractor = _load_processor = False
    _load_image_processor = _load_video_processor = False

    def __init__(self, model: PreTrainedModel, device: Any = None, **options: Any) -> None:
        self._intents = IntentModel.from_transformers(model)
        # The device is the recogniser's, which does nearly all the work.
        super().__init__(model, device="cpu", **options)
        if device is not None:
            self._intents.require_recognizer().device = "cpu" if device == -1 else device

    def _sanitize_parameters(
        self,
        sampling_rate: int | None = None,
        threshold: float | None = None,
        top_k: int | None = None,
        **_: Any,
    ) -> tuple[dict, dict, dict]:
        if top_k is not None and top_k < 1:
            raise PhonesluError(f"top_k must be at least 1, not {top_k}")
        rate = {"sampling_rate": sampling_rate} if sampling_rate else {}
        deciding = {} if threshold is None else {"threshold": threshold}
        return rate, deciding, {"top_k": top_k} if top_k else {}

    def preprocess(self, audio: Audio, sampling_rate: int | None = None) -> Audio:
        if hasattr(audio, "__dlpack__"):
            return {"array": audio, "sampling_rate": sampling_rate}
        return audio

    def _forward(
        self, clips: Iterable[Audio], threshold: float | None = None
    ) -> Iterator[Prediction]:
        """For clips that are all at hand, which are read ahead to keep every core busy."""
        heard = self._intents.require_recognizer().transcribe(clips)
        return self._intents.with_threshold(threshold).predict_transcripts(heard)

    def postprocess(self, prediction: Prediction, top_k: int | None = None) -> dict[str, Any]:
        if prediction.error:
            return {"intent": None, "error": prediction.error}
        return prediction.as_json() | {"scores": dict(list(prediction.scores.items())[:top_k])}

    def __call__(self, inputs: Any, **options: Any) -> Any:
        """One clip gives a dict, a list gives a list, and a dataset or a generator an iterator."""
        before, deciding, after = self._sanitize_parameters(**options)
        before = self._preprocess_params | before
        threshold = (self._forward_params | deciding).get("threshold")
        after = after if "top_k" in options else self._postprocess_params
        if is_one_clip(inputs):
            model = self._intents.with_threshold(threshold)
            return self.postprocess(model.predict(self.preprocess(inputs, **before)), **after)
        clips = clips_of(inputs) if isinstance(inputs, Dataset) else inputs
        clips = (self.preprocess(clip, **before) for clip in clips)
        if isinstance(inputs, Iterator):
            predictions = self._intents.with_threshold(threshold).predict_stream(clips)
        else:
            predictions = self._forward(clips, threshold)
        answers = (self.postprocess(prediction, **after) for prediction in predictions)
        return list(answers) if isinstance(inputs, list | tuple) else answers

    def save_pretrained(self, save_directory: str | os.PathLike[str]) -> None:
        """The stock method would lose the other scorers, and demand `trust_remote_code`."""
        self._intents.save_pretrained(save_directory)

    def push_to_hub(self, repo_id: str, **options: Any) -> str:
        return self._intents.push_to_hub(repo_id, **options)
