"""The `phoneslu` command. Results go to standard output, and all else to standard error."""

import io
import logging
import os
import sys
from collections.abc import Sequence

from tqdm import tqdm

from ..errors import PhonesluError
from .arguments import parse


class _Messages(logging.StreamHandler):
    """The library logs an error for each input that it had to go on without."""

    failed = False

    def emit(self, record: logging.LogRecord) -> None:
        self.failed |= record.levelno >= logging.ERROR
        prefix = f"{record.levelname.lower()}: " if record.levelno > logging.INFO else ""
        tqdm.write(prefix + record.getMessage(), file=self.stream)


def main(argv: Sequence[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        # IPA needs UTF-8 whatever the locale is.
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    args = parse(argv)

    from . import commands  # only now, so that --help is quick

    logger = logging.getLogger("hf_phoneslu")
    logger.setLevel(logging.INFO)
    logger.addHandler(messages := _Messages(sys.stderr))
    try:
        getattr(commands, args.command)(args)
        sys.stdout.flush()
    except BrokenPipeError:
        # The reader has gone, as `head` does. Python flushes once more at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except PhonesluError as error:
        logger.error("%s", error)
    except OSError as error:
        logger.error("%s", f"{error.filename}: {error.strerror}" if error.filename else error)
    except KeyboardInterrupt:
        return 130
    finally:
        logger.removeHandler(messages)
    return int(messages.failed)
