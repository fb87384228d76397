"""The errors that users can mend."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

# What reading a file of the wrong form raises.
MALFORMED = ValueError, LookupError, TypeError, AttributeError


class PhonesluError(Exception):
    """Bad input, with a one-line message that names it and the cause."""


class ClipError(PhonesluError):
    """One clip that cannot be used. The other clips of its batch are unaffected."""

    def __init__(self, clip: str, cause: str) -> None:
        super().__init__(clip, cause)
        self.clip = clip
        self.cause = cause

    def __str__(self) -> str:
        return f"{self.clip}: {self.cause}"


@contextmanager
def explained(what: str, *kinds: type[Exception]) -> Iterator[None]:
    """Turn these failures into one line that opens with `what`. Any other is a bug, and shows."""
    try:
        yield
    except PhonesluError:
        raise
    except kinds as error:
        # The Hub gives its reason apart, and not in the first line.
        said = getattr(error, "server_message", None) or str(error)
        cause = said.strip().partition("\n")[0] or type(error).__name__
        raise PhonesluError(f"{what} ({cause})") from error


class MissingExtra(PhonesluError):
    def __init__(self, feature: str, extra: str, error: ImportError) -> None:
        super().__init__(f'{feature} needs the extra "{extra}": pip install ".[{extra}]" ({error})')


def few(names: Iterable[str], limit: int = 5) -> str:
    """The first names, and how many more there are."""
    listed = list(names)
    more = f" and {len(listed) - limit} more" if len(listed) > limit else ""
    return ", ".join(listed[:limit]) + more
