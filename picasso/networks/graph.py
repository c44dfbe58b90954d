"""A trained network as an ONNX graph, run by ONNX Runtime on the calling thread."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from picasso.errors import SettingError
from picasso.forking import no_fork
from picasso.lazy import cached_property

# A tensor that is kept in another file names it under this key, whose length comes first.
_EXTERNAL = (b"\x08location", b"\x00location")


@contextmanager
def _running() -> Iterator[None]:
    try:
        yield
    except Exception as error:
        # The runtime's errors share no base class.
        if not type(error).__module__.startswith("onnxruntime"):
            raise
        raise SettingError(f"the network cannot be run: {str(error)[:200]}") from error


@dataclass(frozen=True, eq=False)
class Graph:
    """It has one input. It reads no file, and can use only the operators that the runtime comes with."""

    onnx: bytes

    def __post_init__(self) -> None:
        if any(key in self.onnx for key in _EXTERNAL):
            raise SettingError("the network keeps its weights in other files; export it as one file")

    def __call__(self, values: NDArray[np.float32]) -> list[NDArray[np.float32]]:
        """Its outputs, in order. Raises `SettingError` if it cannot be run on `values`."""
        with _running():
            session, name = self._session
            return session.run(None, {name: values})

    @property
    def metadata(self) -> dict[str, str]:
        """What its makers wrote into the file."""
        with _running():
            return self._session[0].get_modelmeta().custom_metadata_map

    @property
    def input_shape(self) -> list[int | str | None]:
        """An axis of any length has a name, or None."""
        with _running():
            return self._session[0].get_inputs()[0].shape

    def __getstate__(self) -> dict[str, bytes]:
        """A worker process starts a session of its own."""
        return {"onnx": self.onnx}

    @cached_property
    def _session(self) -> tuple[Any, str]:
        # Unless it is told before it loads, the runtime reports its use to its makers.
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"
        with no_fork():
            import onnxruntime

            onnxruntime.disable_telemetry_events()
            options = onnxruntime.SessionOptions()
            options.intra_op_num_threads = options.inter_op_num_threads = 1
            options.log_severity_level = 4
            # Takes differ in length, and both of these would keep memory for each length, or the longest.
            options.enable_mem_pattern = options.enable_cpu_mem_arena = False
            session = onnxruntime.InferenceSession(self.onnx, options, ["CPUExecutionProvider"])
        if len(inputs := session.get_inputs()) != 1:
            raise SettingError(f"the network has {len(inputs)} inputs; give one that has one")
        return session, inputs[0].name
