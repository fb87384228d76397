"""`serve`: the page and `POST /predict`, on one port."""

import socket
import threading
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import uvicorn
from fastapi import (
    APIRouter,
    Depends,
    FastAPI,
    HTTPException,
    Request,
    Response,
    WebSocket,
    WebSocketDisconnect,
)
from fastapi.concurrency import run_in_threadpool
from fastapi.middleware.trustedhost import TrustedHostMiddleware
from fastapi.requests import HTTPConnection
from fastapi.responses import FileResponse, JSONResponse
from fastapi.staticfiles import StaticFiles
from starlette.requests import ClientDisconnect

from ..audio.decoding import load_audio
from ..audio.streams import Resampler
from ..errors import ClipError, PhonesluError, explained
from ..inference.explaining import explain
from ..inference.listening import Listener, can_listen
from ..inference.model import IntentModel
from .teaching import Teacher
from .uploads import Uploads
from .view import answer_html

_LOOPBACK = "127.0.0.1"
_STATIC = Path(__file__).with_name("static")
_MOST_LISTENERS = 16
_MOST_MESSAGE_BYTES = 1_000_000


def serve(source: IntentModel | Teacher, port: int = 7860, *, space: bool = False) -> None:
    """Listen until interrupted: on loopback alone, unless this runs as a Hugging Face `space`."""
    if isinstance(source, IntentModel):
        source.require_recognizer()
    elif space:
        raise PhonesluError("a Space is open to others, so it cannot teach")
    with explained(f"port {port}: cannot be used; choose another with --port", OSError):
        listener = socket.create_server(("" if space else _LOOPBACK, port))
    with listener:
        app = _application(source, space)
        print(f"http://{_LOOPBACK}:{listener.getsockname()[1]}", flush=True)
        limits: dict[str, Any] = {
            "ws_max_size": _MOST_MESSAGE_BYTES,
            "timeout_graceful_shutdown": 2,
        }
        uvicorn.Server(uvicorn.Config(app, log_level="warning", **limits)).run([listener])


def _is_own(connection: HTTPConnection) -> bool | None:
    """Whether the page itself is calling. None for a program, which names no origin."""
    headers = connection.headers
    if "origin" in headers:
        return urlsplit(headers["origin"]).netloc == headers.get("host")
    return headers["sec-fetch-site"] == "same-origin" if "sec-fetch-site" in headers else None


def _no_other_site(connection: HTTPConnection) -> None:
    if _is_own(connection) is False:
        raise HTTPException(403, "another site may not call this page")


def _only_the_page(connection: HTTPConnection) -> None:
    if not _is_own(connection):
        raise HTTPException(403, "only the page itself may read or change the recordings")


def _application(source: IntentModel | Teacher, space: bool) -> FastAPI:
    teacher, uploads = source if isinstance(source, Teacher) else None, Uploads()

    def current() -> IntentModel | None:
        return source.model if isinstance(source, Teacher) else source

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        yield
        if teacher:
            teacher.stop()

    app = FastAPI(lifespan=lifespan, openapi_url=None)
    for kind in (HTTPException, PhonesluError, OSError, ClientDisconnect):
        app.add_exception_handler(kind, _refusal)
    guards = [] if space else [Depends(_no_other_site)]
    app.include_router(_answering(current, uploads), dependencies=guards)
    if teacher:
        app.include_router(_teaching(teacher, uploads), dependencies=[Depends(_only_the_page)])
    if not space:
        # Or another site could reach it, through a name of its own that points here.
        app.add_middleware(TrustedHostMiddleware, allowed_hosts=[_LOOPBACK, "localhost"])
    policy = "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src data:"
    policy += "" if space else "; frame-ancestors 'none'"

    @app.get("/")
    def page() -> FileResponse:
        return FileResponse(_STATIC / "page.html", headers={"Content-Security-Policy": policy})

    @app.get("/state", dependencies=guards)
    def state() -> dict[str, Any]:
        model = current()
        return {
            "ready": bool(model),
            "listens": bool(model and can_listen(model)),
            "teaches": bool(teacher),
        }

    app.mount("/static", StaticFiles(directory=_STATIC))
    return app


def _refusal(_: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        return JSONResponse({"error": error.detail}, error.status_code)
    cause = error.cause if isinstance(error, ClipError) else getattr(error, "strerror", str(error))
    return JSONResponse({"error": cause}, 422)


def _answering(current: Callable[[], IntentModel | None], uploads: Uploads) -> APIRouter:
    routes, listening = APIRouter(), set[WebSocket]()
    # One clip already uses every core, and not every recogniser can take two at once.
    turn = threading.Lock()

    def model() -> IntentModel:
        if not (found := current()):
            raise PhonesluError("there is no model yet; record some takes, and train")
        return found

    async def answered(request: Request, work: Callable[[bytes], Any]) -> Any:
        def in_turn(clip: bytes) -> Any:
            with turn:
                return work(clip)

        async with uploads.body(request) as clip:
            return JSONResponse(await run_in_threadpool(in_turn, clip))

    @routes.post("/predict")
    async def predict(request: Request) -> Any:
        return await answered(request, lambda clip: model().predict(clip).as_json())

    @routes.post("/answer")
    async def answer(request: Request) -> Any:
        def shown(clip: bytes) -> dict[str, str]:
            return {
                "html": answer_html(explain(model(), clip), load_audio(clip), model().threshold)
            }

        return await answered(request, shown)

    @routes.websocket("/listen")
    async def listen(page: WebSocket, rate: int) -> None:
        await page.accept()
        listening.add(page)
        try:
            with suppress(WebSocketDisconnect):
                try:
                    if len(listening) > _MOST_LISTENERS:
                        raise PhonesluError(f"{_MOST_LISTENERS} pages are listening already")
                    await _listen(page, model, Resampler(rate))
                except PhonesluError as error:
                    await page.send_json({"error": str(error)})
        finally:
            listening.discard(page)

    return routes


async def _listen(page: WebSocket, model: Callable[[], IntentModel], resampler: Resampler) -> None:
    listener = Listener(heard_by := model())
    async for chunk in page.iter_bytes():
        if heard_by is not model():  # it has been trained anew
            listener = Listener(heard_by := model())
        for command in await run_in_threadpool(listener.push, resampler.push(chunk)):
            await page.send_json(asdict(command))


def _teaching(teacher: Teacher, uploads: Uploads) -> APIRouter:
    routes, takes = APIRouter(prefix="/teach"), teacher.takes
    routes.post("/label")(takes.add_label)
    routes.delete("/label")(takes.remove_label)
    routes.post("/move")(takes.move)
    routes.post("/train")(teacher.train)

    @routes.get("/state")
    def state() -> dict[str, Any]:
        return {"commands": takes.listing(), "training": asdict(teacher.progress)}

    @routes.get("/take")
    def play(label: str, name: str) -> FileResponse:
        # Never as a page, whatever the file holds.
        return FileResponse(takes.path(label, name), media_type="application/octet-stream")

    @routes.post("/take")
    async def add(request: Request, label: str, name: str) -> None:
        async with uploads.body(request) as clip:
            await run_in_threadpool(takes.add, label, clip, name)

    return routes
