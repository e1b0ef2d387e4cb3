"""The microphone and the drawing pad of `hmm play`, as notebook widgets."""

import base64
import io
from collections.abc import Callable
from importlib.resources import files
from typing import Any

import soundfile
from anywidget import AnyWidget
from traitlets import Unicode

from applications.handwriting import Drawing
from applications.speech import RATE, read_audio
from hmmcore import InputError


def _script(module: str, render: str) -> str:
    """Return one of the page's modules, with the function that shows it in a notebook."""
    page = files("applications.play") / "static" / module
    parts = (page, files(__package__) / "widgets.js")
    source = "\n".join(part.read_text(encoding="utf-8") for part in parts)
    return f"{source}\nexport default {{ render: {render} }};"


class _Input(AnyWidget):
    """A widget that hands what it is given to a function, and shows the text that that returns."""

    status = Unicode().tag(sync=True)

    def __init__(self, describe: Callable[[Any], str]) -> None:
        super().__init__()
        self._describe = describe
        self.on_msg(self._receive)

    def _receive(self, _widget: AnyWidget, content: dict[str, Any], _buffers: list[bytes]) -> None:
        self.status = "…"
        try:
            given = self._keep(content)
            self.status = self._describe(given) if given else ""
        except InputError as error:
            self.status = str(error)

    def _keep(self, content: dict[str, Any]) -> Any:
        raise NotImplementedError

    def __repr__(self) -> str:
        return f"({type(self).__name__}: run this cell to use it.)"


class Recorder(_Input):
    """A button that records. `recording` is the latest `(samples, rate)`, or None."""

    _esm = _script("recorder.js", "renderRecorder")
    recording = None

    def _keep(self, content: dict[str, Any]) -> Any:
        sound = soundfile.read(io.BytesIO(base64.b64decode(content["wav"])))
        self.recording = read_audio(sound), RATE
        return self.recording


class Pad(_Input):
    """A square to draw on. `drawing` is the `Drawing` that is on it, or None."""

    _esm = _script("pad.js", "renderPad")
    drawing = None

    def _keep(self, content: dict[str, Any]) -> Any:
        self.drawing = None
        if strokes := content["strokes"]:
            self.drawing = Drawing(strokes, y_down=True)
        return self.drawing
