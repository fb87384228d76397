"""`phoneslu serve`: the socket, and each client's limits."""

import asyncio
import logging
from contextlib import suppress
from urllib.parse import urlsplit

from wyoming.error import Error
from wyoming.event import async_read_event, async_write_event

from ..errors import MALFORMED, PhonesluError, explained
from ..inference.listening import Listener, can_listen
from ..inference.model import IntentModel
from .conversation import Conversation, Service
from .info import describe

logger = logging.getLogger(__name__)

_MOST_CLIENTS = 64
_MOST_BYTES = 12_000_000  # of one event: a whole command, in 32-bit stereo at 48 kHz
_IDLE_SECONDS = 600


class _Bounded:
    """A reader that refuses an event which would fill the memory."""

    def __init__(self, reader: asyncio.StreamReader) -> None:
        self._reader, self.readline = reader, reader.readline

    async def readexactly(self, size: int) -> bytes:
        if size > _MOST_BYTES:
            raise PhonesluError(f"an event passes the limit of {_MOST_BYTES // 10**6} MB")
        return await self._reader.readexactly(size)


def serve(model: IntentModel, name: str, uri: str, language: str | None, wake: str | None) -> None:
    """Until interrupted. Every intent is offered as a wake word, or else only `wake`."""
    model.require_recognizer()
    if wake is not None:
        Listener(model, wake)  # for its refusals, before any client comes
    words = [wake] if wake else model.intents if can_listen(model) else []
    asyncio.run(_run(Service(model, describe(name, words, language), words), uri))


async def _run(service: Service, uri: str) -> None:
    clients: set[asyncio.StreamWriter] = set()

    async def connected(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        clients.add(writer)
        try:
            with suppress(
                OSError, EOFError, asyncio.CancelledError
            ):  # it has gone, or we are going
                await _talk(service, reader, writer, room=len(clients) <= _MOST_CLIENTS)
        finally:
            clients.discard(writer)
            writer.close()

    with explained(f"{uri}: cannot be used; choose another with --uri", OSError, ValueError):
        parts = urlsplit(uri)
        if parts.scheme != "tcp" or not parts.hostname or parts.port is None:
            raise ValueError("it must be like tcp://127.0.0.1:10300")
        server = await asyncio.start_server(connected, parts.hostname, parts.port)
    print(
        f"tcp://{parts.netloc.rpartition(':')[0]}:{server.sockets[0].getsockname()[1]}", flush=True
    )
    # Not `serve_forever`, which on Ctrl-C would wait for every satellite to leave.
    await asyncio.Event().wait()


async def _talk(
    service: Service, reader: asyncio.StreamReader, writer: asyncio.StreamWriter, room: bool
) -> None:
    conversation = Conversation(service)
    try:
        if not room:
            raise PhonesluError(f"over the limit of {_MOST_CLIENTS} clients")
        while True:
            async with asyncio.timeout(_IDLE_SECONDS):
                with explained("not a Wyoming event", *MALFORMED):
                    event = await async_read_event(_Bounded(reader))  # type: ignore[arg-type]
                if event is None:
                    return
                with explained(f"a malformed {event.type!r} event", KeyError, TypeError):
                    answers = await asyncio.to_thread(conversation.answer, event)
                for answer in answers:
                    await async_write_event(answer, writer)
    except PhonesluError as error:
        logger.warning("a client was turned away: %s", error)
        await async_write_event(Error(str(error)).event(), writer)
