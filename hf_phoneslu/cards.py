"""The cards of saved models and datasets, from the templates in `model_cards/`."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from importlib import resources
from pathlib import Path
from typing import Any

from huggingface_hub import DatasetCard, DatasetCardData, ModelCard, ModelCardData

from . import __version__

_TAGS = ["phoneslu", "spoken-language-understanding", "ipa"]


def as_text(text: str) -> str:
    """Users' text, safe in Markdown: entities are never read as markup or as a link."""
    return re.sub(r"[^\w ]|_", lambda match: f"&#{ord(match[0])};", text)


def _template(name: str) -> str:
    return resources.files("hf_phoneslu.model_cards").joinpath(name).read_text(encoding="utf-8")


def write_model_card(
    folder: Path, labels: Sequence[str], recognizer: str | None, validation: dict[str, Any] | None
) -> None:
    counts = [(as_text(label), n) for label, n in sorted(Counter(labels).items())]
    data = ModelCardData(
        library_name="transformers", pipeline_tag="text-classification", tags=_TAGS
    )
    ModelCard.from_template(
        data,
        template_str=_template("model.md"),
        counts=counts,
        recognizer=recognizer,
        validation=validation,
        version=__version__,
    ).save(folder / "README.md")


def write_dataset_card(
    folder: Path,
    files: Mapping[str, str],
    rows: Mapping[str, int],
    columns: Sequence[str],
    recognizer: str | None,
    credit: str | None,
) -> None:
    data_files = [{"split": split, "path": file} for split, file in files.items()]
    data = DatasetCardData(
        tags=_TAGS, configs=[{"config_name": "default", "data_files": data_files}]
    )
    DatasetCard.from_template(
        data,
        template_str=_template("dataset.md"),
        rows=rows,
        columns=columns,
        credit=credit,
        recognizer=recognizer,
        version=__version__,
    ).save(folder / "README.md")


def write_language_model_card(
    folder: Path, arch: str, recognizer: str | None, training: dict[str, Any]
) -> None:
    task = "fill-mask" if arch == "roberta" else None
    ModelCard.from_template(
        ModelCardData(library_name="transformers", pipeline_tag=task, tags=_TAGS),
        template_str=_template("language_model.md"),
        arch=arch,
        recognizer=recognizer,
        version=__version__,
        **training,
    ).save(folder / "README.md")


def write_text_model_card(folder: Path, test: dict[str, Any]) -> None:
    ModelCard.from_template(
        ModelCardData(library_name="transformers", pipeline_tag="text-classification"),
        template_str=_template("text_model.md"),
        test=test,
        version=__version__,
    ).save(folder / "README.md")
