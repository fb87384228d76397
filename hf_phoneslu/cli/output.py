"""Results as text and as JSON."""

import json
import logging
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ..scoring.decision import Prediction

logger = logging.getLogger(__name__)


def json_line(fields: dict[str, Any]) -> None:
    print(json.dumps(fields, ensure_ascii=False))


def failure(file: str | None, cause: str, as_json: bool) -> None:
    logger.error("%s: %s", file, cause)
    if as_json:
        json_line({"file": file, "error": cause})


def answer(result: "Prediction", separator: str = "\t") -> str:
    intent = "(not understood)" if result.intent is None else result.intent
    return separator.join([intent, f"{result.score:.3f}", result.phones])


def prediction(file: str | None, result: "Prediction", as_json: bool) -> None:
    if result.error:
        failure(file, result.error, as_json)
    elif as_json:
        json_line({"file": file} | result.as_json())
    else:
        print(answer(result) if file is None else f"{file}\t{answer(result)}")


def scores(results: dict[str, Any]) -> None:
    print(f"{'n':<15}{results['n']}")
    for name in ("accuracy", "macro_f1", "accepted", "false_accepted"):
        if results[name] is not None:
            print(f"{name:<15}{results[name]:.3f}")
    for name in ("skipped", "trained_on"):
        if results[name]:
            print(f"{name:<15}{results[name]}")
    # The label comes last, so that the columns line up in any script.
    print("\nprecision  recall     f1  support  label")
    for label, row in results["per_class"].items():
        print("{precision:9.3f}  {recall:6.3f}  {f1:5.3f}  {support:7}  ".format(**row) + label)
