"""Timing with a warm-up and repeats."""

import statistics
import time
from collections.abc import Callable

REPEATS = 3


def rate(work: Callable[[], float], clock: Callable[[], float] = time.perf_counter) -> float:
    """Return the median, over repeats, of the amount that `work` reports for each second of `clock`."""
    work()
    rates = []
    for _ in range(REPEATS):
        started = clock()
        amount = work()
        rates.append(amount / (clock() - started))
    return statistics.median(rates)
