"""The `phoneslu` command. Results go to standard output, and all else to standard error."""

import io
import logging
import os
import sys
from collections.abc import Sequence
from contextlib import redirect_stdout

from tqdm import tqdm

from .._support import ranks
from ..errors import PhonesluError
from .arguments import parse


class _Messages(logging.StreamHandler):
    """The library logs an error for each input that it had to go on without."""

    failed = False

    def emit(self, record: logging.LogRecord) -> None:
        error = record.levelno >= logging.ERROR
        self.failed |= error
        prefix = "error: " if error else "warning: " if record.levelno > logging.INFO else ""
        tqdm.write(prefix + record.getMessage(), file=self.stream)


def main(argv: Sequence[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        # IPA needs UTF-8 whatever the locale is.
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    args = parse(argv)

    from . import commands

    logger = logging.getLogger("hf_phoneslu")
    # Other ranks would repeat the first. They report only what stops them.
    logger.setLevel(logging.INFO if ranks.is_main() else logging.CRITICAL)
    logger.addHandler(messages := _Messages(sys.stderr))
    try:
        with redirect_stdout(sys.stdout if ranks.is_main() else io.StringIO()):
            getattr(commands, args.command)(args)
        sys.stdout.flush()
        ranks.leave()
    except BrokenPipeError:
        # The reader has gone, as `head` does. Python flushes once more at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except PhonesluError as error:
        logger.critical("%s", error)
    except OSError as error:
        logger.critical("%s", f"{error.filename}: {error.strerror}" if error.filename else error)
    except KeyboardInterrupt:
        return 130
    finally:
        logger.removeHandler(messages)
    return int(messages.failed)
