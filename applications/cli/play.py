"""`hmm play`: the command's arguments. The page is in `applications.play`."""

import sys
from typing import Annotated

import typer

from applications.terminal import note, say


def play(
    port: Annotated[
        int, typer.Option(min=0, max=65535, help="The port; by default, any that is free.")
    ] = 0,
    no_browser: Annotated[
        bool, typer.Option("--no-browser", help="Only print the address of the page.")
    ] = False,
) -> None:
    """Try each model on your own words, voice and hand, in a local web page."""
    import threading
    import webbrowser

    from applications.play.server import listen

    server = listen(port)
    address = f"http://127.0.0.1:{server.port}/"
    say(f"The page is at {address}")
    sys.stdout.flush()
    note("Only this computer can reach it. Ctrl-C stops it.")
    if not no_browser:  # A browser in a terminal does not return until it is closed.
        threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
    server.serve_forever()
