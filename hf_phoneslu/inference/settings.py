"""What a saved model's manifest says beside its files."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Settings:
    labels: list[str]  # in the order of the classifier's outputs
    recognizer: str | None  # None for phones of unknown origin
    alternatives: bool  # whether training saw more than the best phone strings
    evidence_width: int  # 0 if it saw no evidence
    threshold: float  # the least score that is understood
    validation: dict[str, Any] | None = None
