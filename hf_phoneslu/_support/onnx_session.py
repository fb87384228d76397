"""A graph in ONNX Runtime, on the CPU."""

import os
import threading
from collections.abc import Mapping
from typing import Any

import numpy as np

from .threads import cores, in_worker

_MOST_THREADS = 4  # one clip is too little work for more


class Session:
    def __init__(self, graph: bytes, *, share_cores: bool = True) -> None:
        """With `share_cores`, a call from outside `map_in_threads` runs on several cores."""
        self.graph = graph
        self._threads = min(cores(), _MOST_THREADS) if share_cores else 1
        self._sessions: dict[int, Any] = {}
        self._lock = threading.Lock()

    @property
    def metadata(self) -> dict[str, str]:
        return self._session().get_modelmeta().custom_metadata_map

    @property
    def input_shapes(self) -> dict[str, list[Any]]:
        return {x.name: x.shape for x in self._session().get_inputs()}

    def __call__(
        self, inputs: Mapping[str, np.ndarray], one_core: bool = False
    ) -> list[np.ndarray]:
        session = self._session(one_core)
        return session.run(None, {x.name: inputs[x.name] for x in session.get_inputs()})

    def _session(self, one_core: bool = False) -> Any:
        threads = 1 if one_core or in_worker() else self._threads
        with self._lock:
            if threads not in self._sessions:
                self._sessions[threads] = _open(self.graph, threads)
            return self._sessions[threads]


def quiet_onnxruntime() -> Any:
    """The library, which by default would report its use to its makers."""
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    return onnxruntime


def _open(graph: bytes, threads: int) -> Any:
    onnxruntime = quiet_onnxruntime()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = 3
    # A memory plan is kept for each input shape, and every clip has its own.
    options.enable_mem_pattern = False
    # Idle threads would spin against whatever runs next.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    return onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
