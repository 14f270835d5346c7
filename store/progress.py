"""A stage's progress: a bar on stderr, and TensorBoard scalars on disk."""

import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Self

from rich import progress
from rich.console import Console

from . import ranks

_SECONDS_BETWEEN_LINES = 20


class Progress:
    """Shows a bar with the time left, or a plain line now and then where stderr is not a terminal.

    With a `log` folder, scalars go to TensorBoard. Starting from `done` hides any logged after that step.
    Only rank 0 shows or logs anything.
    """

    def __init__(self, title: str, total: int, log: Path | None = None, done: int = 0) -> None:
        self._console = Console(stderr=True, quiet=not ranks.writes())
        self._bar = progress.Progress(
            progress.TextColumn("{task.description:<9}", markup=False),
            progress.BarColumn(24),
            progress.MofNCompleteColumn(),
            progress.TimeRemainingColumn(elapsed_when_finished=True),
            progress.TextColumn("{task.fields[note]}", markup=False),
            console=self._console,
            refresh_per_second=2,
            disable=not self._console.is_terminal,
            redirect_stdout=False,
        )
        self._task = self._bar.add_task(title, total=total, completed=done, note="")
        self._last_line = time.monotonic()
        self._log = log if ranks.writes() else None
        self._purge_step = done + 1
        self._writer: Any = None

    def __enter__(self) -> Self:
        self._bar.start()
        return self

    def __exit__(self, *_: object) -> None:
        if not self._bar.disable:
            self._bar.stop()
        if self._writer:
            self._writer.close()

    def advance(self, steps: int = 1, note: str | None = None) -> None:
        """Count some steps as done, and show `note` beside the bar. Any thread may call it."""
        task = self._bar.tasks[0]
        self._bar.update(self._task, advance=steps, note=task.fields["note"] if note is None else note)
        if self._bar.disable and time.monotonic() > self._last_line + _SECONDS_BETWEEN_LINES:
            self._last_line = time.monotonic()
            left = "" if task.time_remaining is None else f", {task.time_remaining:.0f} s left"
            self._console.out(
                f"{task.description}: {task.completed}/{task.total}{left}  {task.fields['note']}",
                highlight=False,
            )

    def log(self, scalars: Mapping[str, float]) -> None:
        """Record scalars at the present step."""
        if self._log is None:
            return
        # TensorBoard's own writer, because torch's would load torch for stages that do not need it.
        from tensorboard.compat.proto.event_pb2 import Event, SessionLog
        from tensorboard.compat.proto.summary_pb2 import Summary
        from tensorboard.summary.writer.event_file_writer import EventFileWriter

        if self._writer is None:
            self._writer = EventFileWriter(str(self._log), flush_secs=5)
            self._writer.add_event(
                Event(step=self._purge_step, session_log=SessionLog(status=SessionLog.START))
            )
        summary = Summary(
            value=[Summary.Value(tag=tag, simple_value=value) for tag, value in scalars.items()]
        )
        step = int(self._bar.tasks[0].completed)
        self._writer.add_event(Event(wall_time=time.time(), step=step, summary=summary))


def in_short(score: float) -> str:
    """Write a score with no decimals if it is large, and with three significant digits otherwise."""
    return f"{score:,.0f}" if abs(score) >= 100 else f"{score:.3g}"
