"""Synthetic Mandarin clips of four intents, made by `recipes/demo_clips.py`."""

from pathlib import Path

from ..data.tables import read_table

CLIPS = Path(__file__).with_name("clips")
SENTENCES = CLIPS.with_name("sentences.yaml")
TYPED_EXAMPLES = [CLIPS / "navigation-03.ogg", CLIPS / "weather-01.ogg"]


def examples() -> list[tuple[Path, str]]:
    """One test clip of each intent, and what it says."""
    by_label = {row["label"]: row for _, row in read_table(CLIPS / "test.csv")}
    return [(CLIPS / row["file_name"], row["text"]) for row in by_label.values()]
