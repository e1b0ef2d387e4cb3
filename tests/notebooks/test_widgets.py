"""The widgets turn what the browser sends into a recording or a drawing."""

import base64
import io

import numpy as np
import soundfile

from notebooks.labkit.widgets import Pad, Recorder


def send(widget, **content):
    widget._handle_custom_msg(content, [])


def wav(seconds):
    file = io.BytesIO()
    soundfile.write(file, np.sin(np.arange(int(16000 * seconds)) / 9) / 2, 16000, format="WAV")
    return base64.b64encode(file.getvalue()).decode()


def test_the_recorder_keeps_the_last_usable_recording():
    recorder = Recorder(lambda audio: f"{len(audio[0]) / audio[1]} s")
    assert recorder.recording is None
    send(recorder, wav=wav(0.5))
    assert recorder.status == "0.5 s"
    send(recorder, wav=wav(0.01))
    assert "too short" in recorder.status and len(recorder.recording[0]) == 4000


def test_the_pad_turns_the_screen_s_y_upwards_and_forgets_when_cleared():
    pad = Pad(lambda drawing: str(drawing.points.tolist()))
    send(pad, strokes=[[[1, 2], [3, 4]]])
    assert pad.status == "[[1.0, -2.0], [3.0, -4.0]]"
    send(pad, strokes=[])
    assert (pad.drawing, pad.status) == (None, "")
