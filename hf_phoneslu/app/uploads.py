"""The bodies of requests, in bounded memory and never on disk."""

import asyncio
import io
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager

from fastapi import HTTPException, Request

MAX_UPLOAD_BYTES = 50_000_000

# Past its first megabyte, an upload waits to be one of the few that memory holds.
_SMALL_BYTES, _LARGE_UPLOADS, _UPLOAD_SECONDS = 1_000_000, 2, 120


class Uploads:
    def __init__(self) -> None:
        self._room = asyncio.Semaphore(_LARGE_UPLOADS)

    @asynccontextmanager
    async def body(self, request: Request) -> AsyncIterator[bytes]:
        if request.headers.get("content-type", "").startswith("multipart/"):
            raise HTTPException(415, "send the file as the whole body, as curl --data-binary does")
        async with AsyncExitStack() as held:
            clip, has_room = io.BytesIO(), False
            try:
                async with asyncio.timeout(None) as deadline:
                    async for chunk in request.stream():
                        clip.write(chunk)
                        if clip.tell() > MAX_UPLOAD_BYTES:
                            limit = f"{MAX_UPLOAD_BYTES // 10**6} MB"
                            raise HTTPException(413, f"larger than the limit of {limit}")
                        if clip.tell() > _SMALL_BYTES and not has_room:
                            await held.enter_async_context(self._room)
                            has_room = True
                            deadline.reschedule(asyncio.get_running_loop().time() + _UPLOAD_SECONDS)
            except TimeoutError:
                cause = f"a large upload may take {_UPLOAD_SECONDS} seconds at most"
                raise HTTPException(408, cause) from None
            yield clip.getvalue()
