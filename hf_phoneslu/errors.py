"""The errors that users can mend."""

from collections.abc import Iterator
from contextlib import contextmanager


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
def explained(what: str) -> Iterator[None]:
    """Turn a library's failure to fetch or parse something into one line that opens with `what`."""
    try:
        yield
    except PhonesluError:
        raise
    except Exception as error:
        cause = str(error).strip().partition("\n")[0] or type(error).__name__
        raise PhonesluError(f"{what} ({cause})") from error
