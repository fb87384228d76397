"""Training from the page. It runs `phoneslu train`, so that torch never weighs on the server."""

import os
import re
import subprocess
import sys
import threading
import unicodedata
from dataclasses import dataclass, field
from pathlib import Path

from ..artifacts.folders import MANIFEST, check_output
from ..errors import PhonesluError, few
from ..inference.model import IntentModel
from .takes import Takes

_BAR = re.compile(r"(.+?): +(?:(\d+)%\||0step \[)")


@dataclass
class Progress:
    running: bool = False
    title: str = ""
    percent: int | None = None
    messages: list[str] = field(default_factory=list)


class Teacher:
    def __init__(self, folder: Path, recordings: Path, threshold: float | None = None) -> None:
        self._folder, self._threshold = folder.expanduser().absolute(), threshold
        self.takes, self.progress = Takes(recordings.expanduser().absolute()), Progress()
        if self.takes.folder.resolve().is_relative_to(self._folder.resolve()):
            raise PhonesluError(
                f"{recordings}: lies in the model's folder, which training replaces"
            )
        check_output(self._folder, "model")
        self.model: IntentModel | None = None
        self._process: subprocess.Popen[str] | None = None
        self._starting = threading.Lock()
        self._load()

    def _load(self) -> None:
        if (self._folder / MANIFEST).exists():
            self.model = IntentModel.from_pretrained(self._folder, threshold=self._threshold)

    def train(self) -> None:
        known = {x["label"] for x in self.takes.listing()} | self.takes.ever_deleted()
        known = {unicodedata.normalize("NFC", label) for label in known}
        if self.model and (lost := [x for x in self.model.intents if x not in known]):
            raise PhonesluError(
                f"the model would lose its commands {few(map(repr, lost))}, which have no "
                "recordings here; add them, or start the page with another MODEL"
            )
        if self.model and self.model.is_typed:
            raise PhonesluError("the model would lose its typed sentences; use train --sentences")
        if not any(x["takes"] for x in self.takes.listing()):
            raise PhonesluError("record a few takes first")
        with self._starting:
            if self.progress.running:
                raise PhonesluError("it is training already")
            command = [
                sys.executable,
                "-m",
                "hf_phoneslu",
                "train",
                self.takes.folder,
                "-o",
                self._folder,
            ]
            environment = {k: v for k, v in os.environ.items() if not k.startswith("TQDM_")}
            self._process = subprocess.Popen(
                list(map(str, command)),
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                env=environment | {"PYTHONIOENCODING": "utf-8"},
                encoding="utf-8",
            )
            self.progress = Progress(True, "Starting")
        threading.Thread(target=self._follow, args=[self._process], daemon=True).start()

    def _follow(self, process: subprocess.Popen[str]) -> None:
        progress = self.progress
        try:
            with process:
                for line in filter(None, map(str.strip, process.stdout or ())):
                    if bar := _BAR.match(line):
                        progress.title, progress.percent = bar[1], int(bar[2] or 0)
                    else:
                        progress.messages.append(line)
            self._load()
            saved = any(line.startswith("Saved ") for line in progress.messages)
            progress.title = "Trained" if saved else "Training failed"
        except PhonesluError as error:
            progress.title = str(error)
        finally:
            progress.running = False

    def stop(self) -> None:
        if self._process:
            self._process.terminate()
