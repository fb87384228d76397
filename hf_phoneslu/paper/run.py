"""`reproduce`: the paper's systems, tables and figures."""

import json
import logging
import os
import tempfile
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from filelock import FileLock

from .._support import ranks
from ..artifacts.folders import MANIFEST, claim
from ..data.arrow import column
from ..data.loading import load_data
from ..errors import PhonesluError, few
from .corpora import save_corpus
from .experiment import Experiment, Setup
from .figures import draw_figures
from .systems import SYSTEMS, TEXT_MODEL
from .tables import tables_page

logger = logging.getLogger(__name__)

_CORPORA = "catslu", "thchs30"


def reproduce(
    output_dir: str | os.PathLike[str],
    *,
    source: str | os.PathLike[str] | None = None,
    recognizer: str | None = None,
    systems: Sequence[str] | None = None,
    seeds: Sequence[int] = (0,),
    quick: bool = False,
    patience: int | None = None,
    text_model: str | None = None,
) -> list[dict[str, Any]]:
    """Run what `output_dir` does not hold yet, and report on all that it holds.

    An interrupted run goes on from its last checkpoint, and several processes can share the folder.
    A system that fails is logged as an error, and the others still run.
    """
    if unknown := sorted(set(systems or ()) - set(SYSTEMS)):
        raise PhonesluError(f"{few(unknown)}: not a system; the choices are {', '.join(SYSTEMS)}")
    if ranks.count() > 1:
        raise PhonesluError("reproduce runs on one rank; start one process for each system instead")
    root, setup = Path(output_dir).expanduser(), Setup(quick, text_model or TEXT_MODEL)
    claim(root, "reproduction", asdict(setup) | {"text_model": Path(setup.text_model).name})
    (locks := root / ".locks").mkdir(exist_ok=True)
    with FileLock(locks / "folder"):
        for corpus in _CORPORA:
            _prepare(root / "data" / corpus, source, recognizer)
    for seed in seeds:
        for name in systems or SYSTEMS:
            experiment = Experiment(root, setup, name, seed, patience)
            try:
                with FileLock(locks / experiment.folder.name):
                    experiment.run()
            except PhonesluError as error:
                logger.error("%s: %s", name, error)
            with FileLock(locks / "folder"):
                _write_tables(root, quick)
    with FileLock(locks / "folder"):
        draw_figures(root, *map(_phone_rows, (root / "data" / corpus for corpus in _CORPORA)))
    return _results(root)


def _prepare(folder: Path, source: str | os.PathLike[str] | None, recognizer: str | None) -> None:
    if not folder.exists():
        save_corpus(folder.name, folder, source, recognizer)
    elif source or recognizer:
        with tempfile.TemporaryDirectory() as scratch:
            fresh = Path(scratch, folder.name)
            save_corpus(folder.name, fresh, source, recognizer)
            if _phone_rows(fresh) != _phone_rows(folder):
                raise PhonesluError(f"{folder}: was made from other data; choose another folder")


def _phone_rows(folder: Path) -> list[list[str]]:
    splits = load_data(folder).splits.values()
    return [(phones or "").split() for split in splits for phones in column(split, "phones")]


def _results(root: Path) -> list[dict[str, Any]]:
    manifests = (json.loads(p.read_bytes()) for p in root.glob(f"models/[!.]*/{MANIFEST}"))
    results = [manifest["result"] for manifest in manifests if "result" in manifest]
    return sorted(results, key=lambda run: (list(SYSTEMS).index(run["system"]), run["seed"]))


def _write_tables(root: Path, quick: bool) -> None:
    results = _results(root)
    catslu, thchs30 = (load_data(root / "data" / corpus).splits for corpus in _CORPORA)
    page = tables_page(results, catslu, thchs30, quick)
    (root / "tables.md").write_text(page, encoding="utf-8")
    (root / "results.json").write_text(json.dumps(results, indent=1) + "\n")
