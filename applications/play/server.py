"""The page's server: it listens on loopback, answers its own page only, and keeps nothing."""

import logging
import mimetypes
import socket
import tempfile
import threading
import warnings
from collections.abc import Callable
from dataclasses import asdict
from importlib import import_module
from pathlib import Path

from flask import Flask, Response, abort, jsonify, request, send_file
from werkzeug.exceptions import HTTPException, RequestEntityTooLarge
from werkzeug.serving import BaseWSGIServer, make_server

import hmm_datasets
from applications.play.exchange import Answer, Form
from applications.terminal import EXPECTED, explain
from hmmcore import InputWarning

LOOPBACK = "127.0.0.1"
MAX_UPLOAD_BYTES = 32_000_000  # Minutes of sound, or centuries of prices.

# The functions of each module in `panels` that a request may call.
ACTIONS = {
    "pos": ("tag",),
    "speech": ("recognize", "train"),
    "handwriting": ("recognize", "train"),
    "dna": ("find",),
    "market": ("describe",),
    "steps": ("forward", "viterbi", "learn"),
}
# What the panels start with: a shipped sample, and the file in it if it is a folder.
EXAMPLES = {
    "speech": ("spoken-digits", "7.wav"),
    "dna": ("hg38-excerpt", ""),
    "market": ("wti", ""),
}
HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src data:; media-src blob:; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}

_working = threading.Lock()  # Matplotlib's settings and Python's warnings belong to the process.


def listen(port: int = 0) -> BaseWSGIServer:
    """Return a server that is bound to a port of this computer; 0 picks a free one."""
    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    # Bound here, since Werkzeug would print its own message and exit if the port were taken.
    with socket.create_server((LOOPBACK, port)) as bound:
        return make_server(LOOPBACK, port, create_app(), threaded=True, fd=bound.fileno())


def create_app() -> Flask:
    """Return the web application."""
    mimetypes.add_type("text/javascript", ".js")  # Windows may have it down as plain text.
    app = Flask(__name__)
    app.config.update(MAX_CONTENT_LENGTH=MAX_UPLOAD_BYTES, MAX_FORM_MEMORY_SIZE=MAX_UPLOAD_BYTES)

    @app.before_request
    def refuse_strangers() -> None:
        # Another site can make the browser call this port, under its own name or from its page.
        host = request.headers.get("Host", "")
        if host.partition(":")[0] not in (LOOPBACK, "localhost"):
            abort(403, "this server answers only to 127.0.0.1 and localhost")
        if request.headers.get("Origin", f"http://{host}") != f"http://{host}":
            abort(403, "this server answers only its own page")

    @app.after_request
    def add_headers(response: Response) -> Response:
        response.headers.update(HEADERS)
        return response

    @app.errorhandler(HTTPException)
    def as_json(error: HTTPException) -> tuple[Response, int]:
        message = error.description
        if isinstance(error, RequestEntityTooLarge):
            limit = f"{MAX_UPLOAD_BYTES // 1_000_000} MB"
            message = f"the page takes {limit} at a time; use the command line for more"
        return jsonify(error=message), error.code or 500

    @app.get("/")
    def page() -> Response:
        return app.send_static_file("index.html")

    @app.get("/example/<panel>")
    def example(panel: str) -> Response:
        name, member = EXAMPLES.get(panel) or abort(404)
        return send_file(hmm_datasets.embedded(name) / member, "application/octet-stream")

    @app.post("/api/<panel>/<action>")
    def act(panel: str, action: str) -> Response:
        if action not in ACTIONS.get(panel, ()):
            abort(404)
        return _answer(getattr(import_module(f"applications.play.panels.{panel}"), action))

    return app


def _answer(action: Callable[[Form], Answer]) -> Response:
    """Run an action on the request, with the command line's errors and notes."""
    with tempfile.TemporaryDirectory(prefix="hmm-play-") as folder:
        files: dict[str, list[Path]] = {}
        names: dict[str, str] = {}
        for number, (field, upload) in enumerate(request.files.items(multi=True)):
            upload.save(file := Path(folder, f"upload-{number:04}"))
            files.setdefault(field, []).append(file)
            names[str(file)] = upload.filename or "the file"

        def in_users_words(message: str) -> str:
            for ours, theirs in names.items():
                message = message.replace(ours, theirs)
            return message

        with _working, warnings.catch_warnings(record=True) as remarks:
            warnings.simplefilter("ignore")
            warnings.simplefilter("always", InputWarning)
            try:
                answer = action(Form(request.form, files, Path(folder)))
            except EXPECTED as error:
                abort(400, in_users_words(explain(error)))
    notes = [*answer.notes, *(str(remark.message) for remark in remarks)]
    return jsonify(asdict(answer) | {"notes": list(dict.fromkeys(map(in_users_words, notes)))})
