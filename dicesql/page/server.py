"""Listen on this machine's loopback address until Ctrl-C."""

from __future__ import annotations

import errno
import logging
import socket
import threading
import webbrowser

from waitress.server import BaseWSGIServer, MultiSocketServer, create_server

from dicesql.core.errors import DiceError
from dicesql.core.limits import Limits
from dicesql.page.jobs import Jobs
from dicesql.page.routes import LARGEST_REQUEST, create_app

_LOOPBACK = "127.0.0.1"
_THREADS = 32  # one for each request that is being answered


def _listening(port: int) -> socket.socket:
    try:
        return socket.create_server((_LOOPBACK, port))
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            hint = f"if that is dicesql, open http://{_LOOPBACK}:{port}/; or add --port 0 to take any free port"
            raise DiceError(f"port {port} is in use", hint=hint) from None
        raise DiceError(f"cannot listen on port {port}: {error.strerror}", hint="choose another with --port") from None


def create(port: int, limits: Limits, jobs: Jobs) -> tuple[BaseWSGIServer | MultiSocketServer, str]:
    """A server that is ready to run, and its address."""
    listener = _listening(port)
    app = create_app(limits, jobs)
    # Waitress takes in a whole request before the app can refuse it in words, so it has a limit of its own.
    server = create_server(app, sockets=[listener], threads=_THREADS, max_request_body_size=4 * LARGEST_REQUEST)
    return server, f"http://{_LOOPBACK}:{listener.getsockname()[1]}/"


def serve(port: int, limits: Limits, open_browser: bool) -> None:
    logging.getLogger("waitress").setLevel(logging.ERROR)
    jobs = Jobs()
    server, address = create(port, limits, jobs)
    print(f"dicesql is at {address} (Ctrl-C stops)", flush=True)
    if open_browser:  # which, in a terminal with no desktop, may not return until the browser is closed
        threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
    try:
        server.run()
    finally:
        jobs.stop_all()
