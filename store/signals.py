"""Ctrl-C and SIGTERM."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager


@contextmanager
def on_stop(handle: Callable[[int], None]) -> Iterator[None]:
    """Call `handle` with the number of each Ctrl-C or SIGTERM that arrives during the block.

    Only the main thread can catch a signal, so elsewhere this does nothing. An ignored one stays so.
    """
    in_main = threading.current_thread() is threading.main_thread()
    numbers = [signal.SIGINT, signal.SIGTERM] if in_main else []
    numbers = [number for number in numbers if signal.getsignal(number) not in (signal.SIG_IGN, None)]
    before = {number: signal.signal(number, lambda number, _: handle(number)) for number in numbers}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


@contextmanager
def stop_deferred() -> Iterator[list[int]]:
    """Hold a Ctrl-C or SIGTERM back until the block ends, and add it to the list. A second does not wait."""
    received: list[int] = []

    def note(number: int) -> None:
        received.append(number)
        if len(received) > 1:
            raise KeyboardInterrupt

    try:
        with on_stop(note):
            yield received
    finally:
        if received:
            signal.raise_signal(received[0])
