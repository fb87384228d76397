"""The cards of saved models and datasets, from the templates in `model_cards/`."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from importlib import resources
from pathlib import Path
from typing import Any

from huggingface_hub import (
    CardData,
    DatasetCard,
    DatasetCardData,
    EvalResult,
    ModelCard,
    ModelCardData,
    RepoCard,
    SpaceCard,
    SpaceCardData,
)

from .. import __version__
from .card_edits import stamped
from .folders import CARD

PLACE = "path/to/this/folder"  # in usage snippets, until a push puts the repo's id there

_TAGS = ["phoneslu", "spoken-language-understanding", "ipa"]
# The page is not made with Gradio, but a Space of this kind runs any `app.py`.
_SPACE: dict[str, Any] = {"sdk": "gradio", "sdk_version": "6.34.0", "python_version": "3.11"}
_METRICS = {
    "accuracy": ("accuracy", "Accuracy"),
    "macro_f1": ("f1", "Macro-F1"),
    "phones_accuracy": ("accuracy", "Accuracy on phone strings"),
    "phones_macro_f1": ("f1", "Macro-F1 on phone strings"),
    "loss": ("loss", "Training loss"),
}


@dataclass(frozen=True)
class Origin:
    """Where training data came from. A local path is never part of it."""

    recognizer: str | None = None
    credit: str | None = None
    hub_id: str | None = None


def as_text(text: str) -> str:
    """Users' text, safe in Markdown: entities are never read as markup or as a link."""
    return re.sub(r"[^\w ,.]|_|\.(?=\S)", lambda match: f"&#{ord(match[0])};", text)


def model_card(
    arch: str,
    labels: Sequence[str],
    origin: Origin,
    scores: Mapping[str, Mapping[str, Any] | None],
    text_assisted: bool = False,
    slots: Mapping[str, Sequence[str]] | None = None,
) -> bytes:
    """`labels` has each training row's, and `scores` each measured split's."""
    measured = {split: values for split, values in scores.items() if values}
    data = _model_data("Spoken-command model", "text-classification", origin, measured)
    details = {"arch": arch, "scores": measured, "text_assisted": text_assisted}
    return _filled(ModelCard, data, "model.md", origin, labels, slots=slots, **details)


def search_card(
    labels: Sequence[str],
    rows: Sequence[str],
    origin: Origin,
    examples: Mapping[str, Sequence[str]],
    slots: Mapping[str, Sequence[str]],
) -> bytes:
    """For a model with no network. `rows` has each recording's label."""
    data = _model_data("Spoken-command model", "audio-classification", origin, {})
    data.library_name = "phoneslu"
    details = {"recordings": Counter(rows), "examples": examples, "slots": slots}
    return _filled(ModelCard, data, "search_model.md", origin, labels, **details)


def exported_card(labels: Sequence[str], settings: Mapping[str, Any]) -> bytes:
    origin, scores = Origin(settings["recognizer"]), {"validation": settings["validation"] or {}}
    data = _model_data("Spoken-command model, in ONNX", "audio-classification", origin, scores)
    data.library_name = "onnx"
    return _filled(ModelCard, data, "exported.md", origin, labels, settings=settings)


def language_model_card(arch: str, origin: Origin, training: Mapping[str, Any]) -> bytes:
    task = "fill-mask" if arch == "roberta" else "text-generation"
    data = _model_data("Language model of phones", task, origin, {"train": training})
    return _filled(ModelCard, data, "language_model.md", origin, arch=arch, **training)


def text_model_card(labels: Sequence[str], origin: Origin, test: Mapping[str, Any]) -> bytes:
    data = _model_data("Intent from written text", "text-classification", origin, {"test": test})
    return _filled(ModelCard, data, "text_model.md", origin, labels, test=test)


def space_card(labels: Sequence[str]) -> bytes:
    data = SpaceCardData(title="Say a command", app_file="app.py", tags=_TAGS, **_SPACE)
    return _filled(SpaceCard, data, "space.md", Origin(), labels)


def tokenizer_card(origin: Origin) -> bytes:
    data = ModelCardData(library_name="transformers", tags=_TAGS)
    return _filled(ModelCard, data, "tokenizer.md", origin)


def reproduction_card(tables: str, parts: Mapping[str, str]) -> bytes:
    """`parts` maps the id of each model's and dataset's repo to its address."""
    data = DatasetCardData(tags=_TAGS, viewer=False)
    return _filled(DatasetCard, data, "reproduction.md", Origin(), tables=tables, parts=parts)


def dataset_card(
    files: Mapping[str, str],
    rows: Mapping[str, int],
    columns: Sequence[str],
    labels: Sequence[str],
    origin: Origin,
) -> bytes:
    data = DatasetCardData(tags=_TAGS, configs=_configs(files))
    details = {"rows": rows, "columns": columns, "evidence": _template("with_evidence.md")}
    return _filled(DatasetCard, data, "dataset.md", origin, labels, **details)


def card_without_evidence(original: Path, files: Mapping[str, str]) -> bytes:
    """The card of a dataset's copy, with whatever its owner has added to the original's."""
    card = DatasetCard.load(original / CARD) if (original / CARD).exists() else DatasetCard("")
    card.data["configs"] = _configs(files)
    kept = card.text.replace(_template("with_evidence.md").strip(), "").rstrip()
    card.text = f"{kept}\n\n{_template('without_evidence.md')}"
    return _content(card)


def _configs(files: Mapping[str, str]) -> list[dict[str, Any]]:
    data_files = [{"split": split, "path": file} for split, file in files.items()]
    return [{"config_name": "default", "data_files": data_files}]


def _model_data(
    name: str, task: str, origin: Origin, scores: Mapping[str, Mapping[str, Any]]
) -> ModelCardData:
    results = [
        EvalResult(
            task_type=task,
            dataset_type=origin.hub_id or "unpublished",
            dataset_name=origin.hub_id or "The data that the card describes",
            dataset_split=split,
            metric_type=metric,
            metric_name=title,
            metric_value=round(values[key], 4),
        )
        for split, values in scores.items()
        for key, (metric, title) in _METRICS.items()
        if key in values
    ]
    return ModelCardData(
        library_name="transformers",
        pipeline_tag=task,
        tags=_TAGS,
        datasets=[origin.hub_id] if origin.hub_id else None,
        model_name=name,
        eval_results=results or None,
    )


def _template(name: str) -> str:
    return resources.files("hf_phoneslu.model_cards").joinpath(name).read_text(encoding="utf-8")


def _filled(
    kind: Any,
    data: CardData,
    template: str,
    origin: Origin,
    labels: Iterable[str] = (),
    **details: Any,
) -> bytes:
    counts = dict(sorted(Counter(labels).items()))
    card = kind.from_template(
        data,
        template_str=_template("parts.md") + _template(template),
        origin=origin,
        counts=counts,
        text=as_text,
        place=PLACE,
        version=__version__,
        **details,
    )
    card.data["labels"] = list(counts) or None
    return _content(card)


def _content(card: RepoCard) -> bytes:
    return stamped(card.data.to_dict(), card.text).encode()
