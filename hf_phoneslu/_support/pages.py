"""HTML from the package's templates. Whatever fills them is escaped, so it stays text."""

import functools
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined


@functools.cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("hf_phoneslu", ""),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["percent"] = lambda share: "–" if share is None else f"{share:.1%}"
    return environment


def render(template: str, **values: Any) -> str:
    return _environment().get_template(template).render(values)
