"""The scalars that a stage logged, as TensorBoard would show them."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from tensorboard.compat.proto.event_pb2 import Event, SessionLog
from tensorboard.compat.tensorflow_stub import errors
from tensorboard.compat.tensorflow_stub.pywrap_tensorflow import PyRecordReader_New

from ...store.errors import HeadwayError


class Curve(NamedTuple):
    """One scalar's logged values, and the step of each."""

    steps: np.ndarray
    values: np.ndarray


def _events(path: Path) -> Iterator[Any]:
    # TensorBoard's higher-level loaders stop at damage without a word, and the curve would only look short.
    try:
        reader = PyRecordReader_New(str(path.absolute()))
        while True:
            reader.GetNext()
            yield Event.FromString(reader.record())
    except errors.OutOfRangeError:
        return
    except errors.OpError as error:
        if "has truncated record" not in error.message:  # as a live or killed run's last one may be
            raise HeadwayError(
                f"{path} is not a readable TensorBoard log; restore it from a copy, or delete it"
            ) from None


def read_scalars(folder: Path) -> dict[str, Curve]:
    """Read a log's curves by tag. A restart hides all that was logged before it at its step or later."""
    points: dict[str, list[tuple[int, float]]] = {}
    for path in sorted(folder.glob("events.out.tfevents.*")):
        for event in _events(path):
            if event.session_log.status == SessionLog.START:
                points = {tag: [p for p in kept if p[0] < event.step] for tag, kept in points.items()}
            for value in event.summary.value:
                if np.isfinite(value.simple_value):
                    points.setdefault(value.tag, []).append((event.step, value.simple_value))
    return {tag: Curve(*np.transpose(kept)) for tag, kept in points.items() if kept}
