"""The built-in recogniser's phone error rate on `field-words`, for each half of its languages."""

import argparse
import csv
import unicodedata
from collections import Counter
from pathlib import Path

from rapidfuzz.distance import Levenshtein

from hf_phoneslu import load_recognizer
from hf_phoneslu.errors import ClipError


def base_letters(phones: str) -> str:
    decomposed = unicodedata.normalize("NFD", phones).replace("g", "ɡ")
    return "".join(c for c in decomposed if unicodedata.category(c) in ("Ll", "Lo"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds field-words/")
    folder = parser.parse_args().data / "field-words"
    with (folder / "metadata.csv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    choosing = sorted({row["language"] for row in rows})[::2]

    errors: Counter[str] = Counter()
    letters: Counter[str] = Counter()
    heard = load_recognizer().transcribe(folder / row["file_name"] for row in rows)
    for row, transcript in zip(rows, heard, strict=True):
        if isinstance(transcript, ClipError):
            raise transcript
        reference = base_letters(row["phones"])
        for part in ("For choosing" if row["language"] in choosing else "Held out", "All"):
            errors[part] += Levenshtein.distance(reference, base_letters(transcript.phones))
            letters[part] += len(reference)

    print("| Languages | Reference letters | Phone error rate |\n|---|---|---|")
    for part in ("For choosing", "Held out", "All"):
        print(f"| {part} | {letters[part]} | {errors[part] / letters[part]:.3f} |")


if __name__ == "__main__":
    main()
