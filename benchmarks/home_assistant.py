"""Home Assistant's own English sentences, with the names and areas of `home-commands/en`."""

from collections.abc import Iterator
from typing import Any

from hassil import Intents, parse_sentence, recognize_all
from hassil.expression import Group
from home_assistant_intents import get_intents

NAMES = {
    "Bed Light": "light", "Standing Light": "light", "TV": "media_player", "EcoBee": "climate",
    "Front Door": "lock", "Sliding Door": "cover", "Garage Door": "cover", "Party Time": "script",
    "Mood Lighting": "scene", "Outdoor Humidity": "sensor", "New York": "weather",
    "Shopping List": "todo",
}  # fmt: skip
_HERE = "the satellite's area"


def sentences() -> dict[str, Any]:
    """Without those that need a wildcard."""
    content: Any = get_intents("en")
    names = [{"in": x, "out": x, "context": {"domain": domain}} for x, domain in NAMES.items()]
    content["lists"] |= {"name": {"values": names}, "area": {"values": ["Kitchen", "Office"]}}
    content["lists"]["floor"] = {"values": ["Upstairs"]}
    whole = Intents.from_dict(content)
    wildcards = {name for name, x in content["lists"].items() if x.get("wildcard")}

    def usable(text: str) -> bool:
        lists = Group([parse_sentence(text).expression]).list_names(whole.expansion_rules)
        return wildcards.isdisjoint(lists)

    intents = {}
    for name, intent in content["intents"].items():
        blocks = [x | {"sentences": list(filter(usable, x["sentences"]))} for x in intent["data"]]
        blocks = [x for x in blocks if x["sentences"]]
        if blocks:
            intents[name] = {"data": blocks}
    return {x: content[x] for x in ("language", "lists", "expansion_rules", "skip_words")} | {
        "intents": intents
    }


def meanings(text: str, intents: Intents) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each way in which hassil reads the text."""
    for found in recognize_all(text, intents, intent_context={"area": _HERE}):
        yield found.intent.name, {k: x.value for k, x in found.entities.items() if x.value != _HERE}
