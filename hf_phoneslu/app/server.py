"""`serve`: the page and `POST /predict`, on one port."""

import asyncio
import io
import os
import socket
import threading
import time
from collections.abc import AsyncIterator
from contextlib import AbstractContextManager, AsyncExitStack, asynccontextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from ..errors import ClipError, explained, missing_extra
from ..inference.model import IntentModel

try:
    import gradio
    import uvicorn
    from fastapi import FastAPI, Request
    from fastapi.concurrency import run_in_threadpool
    from fastapi.middleware.trustedhost import TrustedHostMiddleware
    from fastapi.responses import JSONResponse
except ImportError as error:
    raise missing_extra("the page", "app", error) from error

from .page import build_page

MAX_UPLOAD_BYTES = 50_000_000

_LOOPBACK = "127.0.0.1"
# Past its first megabyte, an upload waits to be one of the few that memory holds.
_SMALL_BYTES, _LARGE_UPLOADS, _UPLOAD_SECONDS = 1_000_000, 2, 120
_STALE_SECONDS = 60
_FONTS = ["system-ui", "sans-serif"]  # so that none is fetched


def serve(model: IntentModel, port: int = 7860, *, space: bool = False) -> None:
    """Listen until interrupted: on loopback alone, unless this runs as a Hugging Face `space`."""
    model.require_recognizer()
    with explained(f"port {port}: cannot be used; choose another with --port", OSError):
        listener = socket.create_server(("" if space else _LOOPBACK, port))
    with listener:
        app = _application(model)
        if not space:
            # Or another site could reach it, through a name of its own that points here.
            app.add_middleware(TrustedHostMiddleware, allowed_hosts=[_LOOPBACK, "localhost"])
        print(f"http://{_LOOPBACK}:{listener.getsockname()[1]}", flush=True)
        uvicorn.Server(uvicorn.Config(app, log_level="warning")).run([listener])


def _application(model: IntentModel) -> FastAPI:
    uploads = TemporaryDirectory(prefix="phoneslu-")
    os.environ.update(GRADIO_TEMP_DIR=uploads.name, GRADIO_ANALYTICS_ENABLED="False")
    # One clip already uses every core, and not every recogniser can take two at once.
    turn = threading.Lock()
    room = asyncio.Semaphore(_LARGE_UPLOADS)

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        with uploads:
            sweeping = asyncio.create_task(_sweep(Path(uploads.name)))
            yield
            sweeping.cancel()

    app = FastAPI(lifespan=lifespan, openapi_url=None)

    @app.post("/predict")
    async def predict(request: Request) -> JSONResponse:
        if request.headers.get("content-type", "").startswith("multipart/"):
            return _refusal(415, "send the file as the whole body, as curl --data-binary does")
        async with AsyncExitStack() as held:
            clip, has_room = io.BytesIO(), False
            try:
                async with asyncio.timeout(None) as deadline:
                    async for chunk in request.stream():
                        clip.write(chunk)
                        if clip.tell() > MAX_UPLOAD_BYTES:
                            limit = f"{MAX_UPLOAD_BYTES // 10**6} MB"
                            return _refusal(413, f"larger than the limit of {limit}")
                        if clip.tell() > _SMALL_BYTES and not has_room:
                            await held.enter_async_context(room)
                            has_room = True
                            deadline.reschedule(asyncio.get_running_loop().time() + _UPLOAD_SECONDS)
            except TimeoutError:
                return _refusal(408, f"a large upload may take {_UPLOAD_SECONDS} seconds at most")
            clip.seek(0)
            return await run_in_threadpool(_answer, model, turn, clip)

    return gradio.mount_gradio_app(
        app,
        build_page(model, turn),
        "/",
        server_name=_LOOPBACK,
        max_file_size=MAX_UPLOAD_BYTES,
        theme=gradio.themes.Default(font=_FONTS, font_mono=["monospace"]),
        css=".gradio-container { width: min(100%, 52rem) !important; margin: auto }",
        footer_links=[],
        run_history=False,
        ssr_mode=False,
        mcp_server=False,
        enable_monitoring=False,
    )


def _answer(model: IntentModel, turn: AbstractContextManager, clip: io.BytesIO) -> JSONResponse:
    try:
        with turn:
            return JSONResponse(model.predict(clip).as_json())
    except ClipError as error:
        return _refusal(422, error.cause)


def _refusal(status: int, cause: str) -> JSONResponse:
    return JSONResponse({"error": cause}, status)


async def _sweep(folder: Path) -> None:
    """An answered upload goes at once. This removes those whose page was closed before that."""
    while True:
        await asyncio.sleep(_STALE_SECONDS / 2)
        for path in sorted(folder.rglob("*"), reverse=True):
            with suppress(OSError):
                if time.time() - path.stat().st_mtime > _STALE_SECONDS / 2:
                    path.rmdir() if path.is_dir() else path.unlink()
