"""Progress bars on standard error, shown only on a terminal and only for work that lasts."""

import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

PATIENCE = 0.5  # Seconds before a bar appears; quicker work would only make it flicker.
_terminal = threading.Lock()  # One bar at a time: the outermost task owns the line.


@contextmanager
def progress(
    description: str, total: float | None = None, *, at_once: bool = False
) -> Iterator[Callable[[float], None]]:
    """Yield a function to call, from any thread, with each amount of work done.

    `at_once` shows the bar from the first call, for work that is known to last.

    Example:
        >>> with progress("Counting", total=3) as advance:
        ...     for _ in range(3):
        ...         advance(1)
    """
    if not (sys.stderr and sys.stderr.isatty() and _terminal.acquire(blocking=False)):
        yield lambda amount: None
        return

    with ExitStack() as cleanup:
        cleanup.callback(_terminal.release)
        from rich.console import Console
        from rich.progress import BarColumn, Progress, TextColumn, TimeRemainingColumn

        bar = Progress(
            TextColumn("{task.description}", markup=False),
            BarColumn(),
            TimeRemainingColumn(),
            console=Console(stderr=True),
            transient=True,
            redirect_stdout=False,
        )
        task = bar.add_task(description, total=total)
        due = time.monotonic() + (0 if at_once else PATIENCE)

        def advance(amount: float) -> None:
            bar.advance(task, amount)
            if not bar.live.is_started and time.monotonic() > due:
                bar.start()
                cleanup.callback(bar.stop)

        yield advance
