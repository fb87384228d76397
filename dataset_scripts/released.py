"""The Allosaurus transcripts that the paper's authors released."""

import ast
import csv
import logging
from pathlib import Path, PurePosixPath

from hf_phoneslu.artifacts.downloads import cache_folder, download
from hf_phoneslu.artifacts.folders import sha256
from hf_phoneslu.errors import PhonesluError
from hf_phoneslu.recognizers.allosaurus.recognizer import PUBLISHED_ID

from .base import Row

logger = logging.getLogger(__name__)

REPOSITORY = "danielmonster/SLU-M-BERT"
COMMIT = "a53e340810875ffda01b324a1799baade1a935ad"
URL = f"https://raw.githubusercontent.com/{REPOSITORY}/{COMMIT}"
CHECKSUMS = {
    "Datasets/catslu_v2/preprocessed/audio/dev.csv": (
        "0bb9c487d6ef6e9c19339b8b2a9d86f33c11c971be87422a137b7b4ba198c727"
    ),
    "Datasets/catslu_v2/preprocessed/audio/test.csv": (
        "b0bf9263a0fc285e43133c3a57e83f37a0422c9adfa8a934ec8d1c48e9daecc8"
    ),
    "Datasets/catslu_v2/preprocessed/audio/train.csv": (
        "8e7299acb3f02eb0bdfcd05eec706b7cd61f93971e9565ca79bf475d1837590b"
    ),
    "Datasets/catslu_v2/preprocessed/man/dev_man.csv": (
        "ce699a1b4c384e5c6b7d5e8c816dc35557b906129c85611f5b48c7cda840aabc"
    ),
    "Datasets/catslu_v2/preprocessed/man/test_man.csv": (
        "46f6cf46e06650a09c7042bc03e4c318b4a79958b650a74e02c294382f071106"
    ),
    "Datasets/catslu_v2/preprocessed/man/train_man.csv": (
        "50461d696ca408e0d471f5dd8e361a3e4a3b572a45a1819a05e59cc0e0667dbf"
    ),
    "Datasets/chinese_LM_data/partition_A.csv": (
        "8990047ae3841eba4cde47865bf08f696480e45efb1ac19b2dee752239671c4d"
    ),
    "Datasets/chinese_LM_data/partition_B.csv": (
        "4cfcce4616f1ac74abd1fdf52e5b002808f8b63d2b3f3332183f105713b2bee8"
    ),
    "Datasets/chinese_LM_data/partition_C.csv": (
        "113d18afe86bf1da42565bcf90110ce4864771798054f3528adfb46fb2decbc6"
    ),
    "Datasets/smart-devices-en-fr/smart-lights-en-close.csv": (
        "68545d53eb0def203cbb311c4fff9cb534d87667840a01dd9aad4887879b068f"
    ),
}


def released_file(name: str, source: Path | None) -> Path:
    """One of `CHECKSUMS`. `source` may be the repository's root, or any folder on the way down."""
    if source is None:
        path = cache_folder() / "paper" / COMMIT / name
        advice = f"get a copy of github.com/{REPOSITORY} and give its folder as --source"
        download(f"{URL}/{name}", CHECKSUMS[name], path, advice)
        return path
    parts = PurePosixPath(name).parts
    places = [source.joinpath(*parts[depth:]) for depth in range(len(parts))]
    if source.name == parts[-1]:
        places.append(source)
    for path in filter(Path.is_file, places):
        if sha256(path) != CHECKSUMS[name]:
            logger.warning("%s: differs from the file that the paper's authors released", path)
        return path
    raise PhonesluError(f"{source}: holds neither the raw corpus nor the released {name}")


def read_table(name: str, source: Path | None) -> list[Row]:
    with released_file(name, source).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def transcript(cell: str) -> Row:
    """The columns for a cell of phones, which is a Python list or space-separated."""
    phones = " ".join(ast.literal_eval(cell)) if cell.startswith("[") else cell
    return {"phones": phones, "recognizer": PUBLISHED_ID}
