"""What a saved model's manifest says beside its files."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from typing import Any

from ..scoring.ensemble import NETWORK


@dataclass(frozen=True)
class Settings:
    labels: list[str]  # in the order of the classifier's outputs
    recognizer: str | None  # None for phones of unknown origin
    alternatives: bool  # whether training saw more than the best phone strings
    evidence_width: int  # 0 if it saw no evidence
    threshold: float  # the least score that is understood
    validation: dict[str, Any] | None = None
    # Names the scorers, each with the factor on its logits.
    scorer_weights: dict[str, float] = field(default_factory=lambda: {NETWORK: 1.0})
    training_rows: str = ""  # their fingerprints, by which `evaluate` knows them again

    @classmethod
    def from_manifest(cls, manifest: Mapping[str, Any]) -> "Settings":
        """A new field needs a default, which the models saved before it then get."""
        return cls(**{f.name: manifest[f.name] for f in fields(cls) if f.name in manifest})
