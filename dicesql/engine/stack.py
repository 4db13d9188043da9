"""Room for deeply nested rolls, without changing the recursion limit that the rest of the program relies on.

Python's limit is one setting for all threads, and it is what keeps a runaway recursion from overflowing the stack. So
work runs where it is called. Only if it meets the limit is it done again, on a thread with a stack to match its own.
"""

from __future__ import annotations

import contextvars
import sys
import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from functools import partial, wraps
from typing import ParamSpec, TypeVar

from dicesql.core.limits import DEFAULT_LIMITS
from dicesql.engine.process import PROCESS
from dicesql.engine.session import current_budget

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

_STACK_BYTES = 255 * 2**20  # the most that Windows allows; only what is used takes up memory
_FRAMES = 200_000  # a frame that is called from C takes well under the kilobyte that this leaves it
_FRAMES_THAT_FIT = 10_000  # on an ordinary stack


class _LargeStack(threading.Thread):
    """The kind of thread on which deep work runs."""


def with_room_to_recurse(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """For a function that recurses over a roll, and does no harm if it is begun twice."""

    @wraps(function)
    def attempt(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        work = partial(function, *args, **kwargs)
        if isinstance(threading.current_thread(), _LargeStack):
            return work()
        if not _could_overflow_here():
            try:
                return work()
            except RecursionError:
                pass  # leaving the handler frees the frames
        return _on_a_large_stack(work)

    return attempt


def _could_overflow_here() -> bool:
    """Whether the caller has lifted both of the limits that would stop the work in time."""
    return sys.getrecursionlimit() > _FRAMES_THAT_FIT and current_budget().limits.nesting > DEFAULT_LIMITS.nesting


def _on_a_large_stack(work: Callable[[], Result]) -> Result:
    outcome: Future[Result] = Future()
    context = contextvars.copy_context()

    def run() -> None:
        try:
            outcome.set_result(_with_more_frames(partial(context.run, work)))
        except BaseException as error:
            outcome.set_exception(error)

    with PROCESS.large_stack:
        usual = threading.stack_size(_STACK_BYTES)
        try:
            _LargeStack(target=run, name="dicesql deep roll", daemon=True).start()
        finally:
            threading.stack_size(usual)
        try:
            while not outcome.done():
                wait([outcome], timeout=0.1)  # on Windows, a wait with no timeout does not hear Ctrl-C
        except KeyboardInterrupt:
            current_budget().cancelled = True
            wait([outcome])
            raise
    return outcome.result()


def _with_more_frames(work: Callable[[], Result]) -> Result:
    if sys.version_info < (3, 12):
        # Here a raised limit would let other threads overflow their stacks, and lowering it under one of them aborts
        # the process. Each call of this function of the C API gives one more frame to the calling thread alone.
        import ctypes

        for _ in range(_FRAMES):
            ctypes.pythonapi.Py_LeaveRecursiveCall()
        return work()
    usual = (
        sys.getrecursionlimit()
    )  # from 3.12 on Python guards the stack apart from this limit, so it is safe to raise
    sys.setrecursionlimit(max(usual, _FRAMES))
    try:
        return work()
    finally:
        sys.setrecursionlimit(usual)
