"""Keep Ctrl-C out of a call to DuckDB, which turns it into a RuntimeError and may finish the work all the same."""

from __future__ import annotations

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def ctrl_c_deferred() -> Iterator[threading.Event]:
    """Raise KeyboardInterrupt only when the block ends. The event tells the block that Ctrl-C has been pressed."""
    pressed = threading.Event()
    in_main_thread = threading.current_thread() is threading.main_thread()
    if not in_main_thread or signal.getsignal(signal.SIGINT) is not signal.default_int_handler:
        yield pressed  # Ctrl-C does not come here, or the program has its own plans for it
        return
    signal.signal(signal.SIGINT, lambda number, frame: pressed.set())
    try:
        yield pressed
    finally:
        signal.signal(signal.SIGINT, signal.default_int_handler)
        if pressed.is_set():
            raise KeyboardInterrupt from None
