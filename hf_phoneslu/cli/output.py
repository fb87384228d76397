"""Results as text and as JSON."""

import json
import logging
import sys
from collections.abc import Mapping
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ..inference.listening import Command
    from ..scoring.decision import Prediction

logger = logging.getLogger(__name__)

_SHARES = "accuracy macro_f1 accepted false_accepted exact found hours false_per_hour".split()


def json_line(fields: dict[str, Any]) -> None:
    print(json.dumps(fields, ensure_ascii=False))


def failure(file: str | None, cause: str, as_json: bool) -> None:
    logger.error("%s: %s", file, cause)
    if as_json:
        json_line({"file": file, "error": cause})


def _slots(slots: Mapping[str, Any]) -> list[str]:
    return [json.dumps(slots, ensure_ascii=False)] if slots else []


def answer(result: "Prediction", separator: str = "\t") -> str:
    intent = "(not understood)" if result.intent is None else result.intent
    why = [result.reason] if result.reason else _slots(result.slots)
    return separator.join([intent, f"{result.score:.3f}", result.phones, *why])


def command(heard: "Command", as_json: bool) -> None:
    if as_json:
        json_line(asdict(heard))
    else:
        times = f"{heard.start:.2f}", f"{heard.end:.2f}"
        print(*times, heard.intent, f"{heard.score:.3f}", *_slots(heard.slots), sep="\t")
    sys.stdout.flush()


def prediction(file: str | None, result: "Prediction", as_json: bool) -> None:
    if result.error:
        failure(file, result.error, as_json)
    elif as_json:
        json_line({"file": file} | result.as_json())
    else:
        print(answer(result) if file is None else f"{file}\t{answer(result)}")


def scores(results: dict[str, Any]) -> None:
    print(f"{'n':<15}{results['n']}")
    for name in _SHARES:
        if results.get(name) is not None:
            print(f"{name:<15}{results[name]:.3f}")
    for name in ("false_commands", "skipped", "trained_on"):
        if results.get(name):
            print(f"{name:<15}{results[name]}")
    for name, row in results["per_slot"].items():
        print(f"{row['accuracy']:<15.3f}slot {name}")
    if not results["per_class"]:
        return
    # The label comes last, so that the columns line up in any script.
    print("\nprecision  recall     f1  support  label")
    for label, row in results["per_class"].items():
        print("{precision:9.3f}  {recall:6.3f}  {f1:5.3f}  {support:7}  ".format(**row) + label)
