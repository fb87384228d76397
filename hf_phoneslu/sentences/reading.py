"""A file of sentences, checked so that each message names its place."""

import re
import unicodedata
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml
from hassil import Intents
from hassil.parse_expression import ParseExpressionError
from hassil.parser import ParseError

from ..errors import MALFORMED, PhonesluError, explained
from ..labels import NONE_LABEL

_MOST_BYTES = 5_000_000
_BOOL, _DATE = "tag:yaml.org,2002:bool", "tag:yaml.org,2002:timestamp"


class _Loader(yaml.SafeLoader):
    """`on`, `off` and `no` stay words, and a key that stands twice does not hide the first."""

    def resolve(self, kind: Any, value: Any, implicit: Any) -> Any:
        tag = super().resolve(kind, value, implicit)
        is_word = tag == _DATE or (tag == _BOOL and value.lower() not in ("true", "false"))
        return self.DEFAULT_SCALAR_TAG if is_word else tag

    def construct_mapping(self, node: Any, deep: bool = False) -> Any:
        seen = set()
        for key, value in node.value:
            if isinstance(key, yaml.ScalarNode) and key.value != "<<":
                if key.value in seen:
                    raise ValueError(f"line {key.start_mark.line + 1}: {key.value!r} stands twice")
                seen.add(key.value)
                key.tag = self.DEFAULT_SCALAR_TAG
                if key.value in ("sentences", "values", "skip_words", "in"):
                    _as_words(value)
        return super().construct_mapping(node, deep)


def _as_words(node: yaml.Node) -> None:
    """What is to be said stays as it was typed, though it looks like a number."""
    for item in node.value if isinstance(node, yaml.SequenceNode) else [node]:
        if isinstance(item, yaml.ScalarNode):
            item.tag = _Loader.DEFAULT_SCALAR_TAG


@dataclass(frozen=True)
class Sentences:
    path: Path
    intents: Intents
    pronunciations: dict[str, list[str]]


@contextmanager
def parsing(place: str) -> Iterator[None]:
    kinds = ParseError, ParseExpressionError, AssertionError, RecursionError, *MALFORMED
    with explained(f"{place}: cannot be parsed", *kinds):
        yield


def read_sentences(path: Path) -> Sentences:
    if not path.is_file():
        raise PhonesluError(f"{path}: no such file")
    if path.stat().st_size > _MOST_BYTES:
        raise PhonesluError(f"{path}: larger than the limit of {_MOST_BYTES // 10**6} MB")
    try:
        content = yaml.load(path.read_bytes(), _Loader)
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        cause = re.sub(r'\s+in "<byte string>", (line \d+)[^^]*\^', r" at \1;", str(error))
        advice = "quote a sentence that starts with { or [, and save the file as UTF-8"
        raise PhonesluError(f"{path}: not YAML ({' '.join(cause.split())} {advice})") from error
    _check_shape(path, content)
    # Each part by itself first, as hassil's errors name no place.
    for key in ("lists", "expansion_rules"):
        for name, part in content[key].items():
            with parsing(f"{path}, {key}, {name}"):
                Intents.from_dict({"language": "", "intents": {}, key: {name: part}})
    for name, intent in content["intents"].items():
        with parsing(f"{path}, intent {name}"):
            Intents.from_dict({"language": "", "intents": {name: intent}})
    with parsing(str(path)):
        typed = content["pronunciations"].items()
        said = {spelling(word): [x] if isinstance(x, str) else list(x) for word, x in typed}
        return Sentences(path, Intents.from_dict(content), said)


def spelling(word: str) -> str:
    return unicodedata.normalize("NFC", word).replace("’", "'").casefold()


def _check_shape(path: Path, content: Any) -> None:
    def need(holds: Any, cause: str) -> None:
        if not holds:
            raise PhonesluError(f"{path}: {cause}")

    need(isinstance(content, dict) and content.get("intents"), 'has no "intents"')
    need(isinstance(content.get("language"), str), 'needs a "language", such as en')
    for key in ("intents", "lists", "expansion_rules", "pronunciations"):
        content[key] = content.get(key) or {}
        need(isinstance(content[key], dict), f'"{key}" must map names to their contents')
    for name, intent in content["intents"].items():
        need(name.strip() and name.isprintable(), f"{name!r} cannot be an intent's name")
        blocks = intent.get("data") if isinstance(intent, Mapping) else None
        need(
            blocks and isinstance(blocks, list),
            f'intent {name}: needs "data", with a list under it',
        )
        for block in blocks or ():
            lines = block.get("sentences") if isinstance(block, Mapping) else None
            lines = [lines] if isinstance(lines, str) else lines
            need(
                lines and isinstance(lines, list), f'intent {name}: needs "sentences" in its "data"'
            )
            cause = f"intent {name}: put quotes round a sentence that starts with {{ or ["
            need(all(isinstance(line, str) for line in lines or ()), cause)
            block["sentences"], block["slots"] = lines, block.get("slots") or {}
            need(
                isinstance(block["slots"], dict), f'intent {name}: "slots" must map names to values'
            )
    need(content["intents"].keys() - {NONE_LABEL}, f"needs an intent other than {NONE_LABEL}")
