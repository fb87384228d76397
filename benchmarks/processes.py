"""Whole processes of this checkout, or of the last release."""

import io
import os
import subprocess
import sys
import tarfile
import tempfile
import time
from pathlib import Path

RELEASE = "f147d73"
ROOT = Path(__file__).parent.parent


def release_code(work: Path) -> Path:
    """The release's package, out of git history."""
    if not (folder := work / "release-code").exists():
        archive = subprocess.run(
            ["git", "archive", RELEASE], cwd=ROOT, capture_output=True, check=True
        )
        with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
            files.extractall(folder, filter="data")
        for name in ("dataset_scripts", "model_cards"):
            (folder / name).rename(folder / "hf_phoneslu" / name)
    return folder


def phoneslu(work: Path, *arguments: object, code: Path = ROOT) -> tuple[str, float, float]:
    return measured(work, "-m", "hf_phoneslu", *arguments, code=code)


def measured(work: Path, *arguments: object, code: Path = ROOT) -> tuple[str, float, float]:
    """A Python process's output, its seconds, and its peak memory in gigabytes."""
    command = [sys.executable, *map(str, arguments)]
    environment = os.environ | {
        "PHONESLU_CACHE": str(work / "cache"),
        "TQDM_DISABLE": "1",
        "PYTHONPATH": str(code),
    }
    start = time.perf_counter()
    with tempfile.TemporaryFile("w+", encoding="utf-8") as output:
        process = subprocess.Popen(command, stdout=output, env=environment, cwd=code)
        _, status, usage = os.wait4(process.pid, 0)
        output.seek(0)
        printed = output.read()
        # A command does its work, and still exits with 1, where a clip cannot be read.
        if status and not printed:
            sys.exit(f"failed: {command}")
        peak = usage.ru_maxrss / (1e9 if sys.platform == "darwin" else 1e6)
        return printed, time.perf_counter() - start, peak
