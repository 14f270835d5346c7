"""Loading matplotlib whatever backend the environment names."""

import os
import sys
from contextlib import suppress


def load_matplotlib() -> None:
    """Import matplotlib even if `MPLBACKEND` names a backend that is not installed. Call this first.

    A notebook passes its own backend on to the programs that it starts. Headway draws with none, and a
    backend that does exist still applies to the user's own plots.
    """
    if "matplotlib" in sys.modules or not (backend := os.environ.pop("MPLBACKEND", None)):
        return
    try:
        import matplotlib
    finally:
        os.environ["MPLBACKEND"] = backend
    with suppress(ValueError):
        matplotlib.rcParams["backend"] = backend
