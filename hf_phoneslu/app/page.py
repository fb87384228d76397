"""The Gradio page."""

from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

import gradio as gr

from ..audio.decoding import load_audio
from ..errors import ClipError
from ..inference.explaining import explain
from ..inference.model import IntentModel
from .view import answer_html, error_html


def build_page(model: IntentModel, turn: AbstractContextManager) -> gr.Blocks:
    def listen(path: str | None) -> tuple[Any, None]:
        """The answer, and an emptied recorder, since the upload is gone by then."""
        if path is None:
            return gr.skip(), None
        try:
            clip = Path(path).read_bytes()
            Path(path).unlink(missing_ok=True)
            with turn:
                explained = explain(model, clip)
        except ClipError as error:
            return error_html(error.cause), None
        except FileNotFoundError:
            return error_html("its upload is gone, so send it again"), None
        return answer_html(explained, load_audio(clip), model.threshold), None

    with gr.Blocks(title="phoneslu", analytics_enabled=False) as page:
        gr.HTML("<h1>Say a command</h1><p>Record or drop one clip. It is not kept.</p>")
        clip = gr.Audio(
            sources=["microphone", "upload"], type="filepath", show_label=False, editable=False
        )
        result = gr.HTML()
        gr.on(
            [clip.stop_recording, clip.upload],
            listen,
            clip,
            [result, clip],
            api_visibility="private",
        )
    return page
