"""The system's default microphone."""

import logging
import os
import queue
from collections.abc import Generator, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np

from ..errors import PhonesluError, explained
from .decoding import SAMPLE_RATE, Samples

logger = logging.getLogger(__name__)

_CHUNK_MILLISECONDS = 40
_BACKLOG_SECONDS = 300  # kept while the caller is busy with a command
_STALLED_SECONDS = 4
_MUTED_SECONDS = 10


@contextmanager
def _opening() -> Iterator[None]:
    """ALSA itself prints a screenful for each device that is not there."""
    import miniaudio

    errors = os.dup(2)
    try:
        with Path(os.devnull).open("wb") as nowhere:
            os.dup2(nowhere.fileno(), 2)
        yield
    except miniaudio.MiniaudioError as error:
        advice = "plug one in, or give a file, or - for a pipe"
        raise PhonesluError(f"no microphone can be opened; {advice}") from error
    finally:
        os.dup2(errors, 2)
        os.close(errors)


def microphone_chunks() -> Iterator[Samples]:
    with explained("the microphone needs a package: pip install miniaudio", ImportError):
        import miniaudio

    waiting = queue.Queue[bytes](_BACKLOG_SECONDS * 1000 // _CHUNK_MILLISECONDS)

    def receive() -> Generator[None, bytes, None]:
        while True:
            chunk = bytes((yield))
            with suppress(queue.Full):
                waiting.put_nowait(chunk)

    # The null backend would stand in for a missing microphone, and give silence for ever.
    backends = [backend for backend in miniaudio.Backend if backend.name not in ("NULL", "CUSTOM")]
    with _opening():
        device = miniaudio.CaptureDevice(
            miniaudio.SampleFormat.FLOAT32, 1, SAMPLE_RATE, _CHUNK_MILLISECONDS, backends=backends
        )
    with device:
        next(receiver := receive())
        with _opening():
            device.start(receiver)
        logger.info("Listening; Ctrl-C stops")
        zeros, heard = 0, False
        while True:
            try:
                samples = np.frombuffer(waiting.get(timeout=_STALLED_SECONDS), np.float32)
            except queue.Empty:
                raise PhonesluError("the microphone has stopped; was it unplugged?") from None
            heard, zeros = heard or bool(samples.any()), zeros + len(samples)
            if not heard and zeros > _MUTED_SECONDS * SAMPLE_RATE:
                logger.warning("the microphone gives only zeros; it may be muted, or not allowed")
                heard = True
            yield samples
