"""A share of a batch of envs, which this process or a worker plays. Run as a module, this file is one worker.

A worker is a new Python that imports the env afresh. A fork would be quicker, but could share a socket or a
held lock with its parent.
"""

import contextlib
import os
import pickle
import signal
import subprocess
import sys
import weakref
from collections.abc import Callable
from dataclasses import replace
from typing import IO, Any, NamedTuple

import cloudpickle
import gymnasium
import numpy as np

from ...store.errors import HeadwayError
from .diagnostics import own_numbers
from .envs import GymEnvs
from .games import Episode, Games
from .maker import Maker
from .restore import sample_of
from .settings import FACTORIES, EnvSettings

_SECONDS_TO_END = 5


class Report(NamedTuple):
    """How some envs stand after a call."""

    result: Any
    now: bytes
    events: np.ndarray
    episodes: dict[int, Episode]
    """By place in the call's rows, those that began or ended."""
    said: list[str]


def _portable(episode: Episode) -> Episode:
    """Leave out what the env gave, which may be large, or impossible to pickle."""
    own: dict[str, Any] = {"actions": list(episode.actions), "reseeds": dict(episode.reseeds)}
    return replace(episode, observation=None, info=own_numbers(episode.info), notes={}, **own)


class Share:
    """Envs in this process. `send` starts a call of one of `GymEnvs`'s methods, and `receive` finishes it."""

    def __init__(self, maker: Maker, count: int, lead: int) -> None:
        self._envs = GymEnvs(Games(maker, count), lead)

    def send(self, method: str, rows: np.ndarray, *arguments: Any) -> None:
        """Start a call."""
        self._call = method, rows, arguments

    def receive(self) -> Report:
        """Finish the call."""
        (method, rows, arguments), games = self._call, self._envs.games
        result = getattr(self._envs, method)(rows, *arguments)
        changed = (
            np.flatnonzero(result.terminated | result.truncated).tolist() if result else range(len(rows))
        )
        episodes = {place: _portable(games.episodes[rows[place]]) for place in changed}
        return Report(result, games.now[rows].tobytes(), self._envs.events(rows), episodes, games.maker.said)


def _end(process: subprocess.Popen[bytes]) -> None:
    """Ask a worker to end. If it is stuck, kill it together with whatever its envs have started."""
    assert process.stdin is not None
    assert process.stdout is not None
    process.stdout.close()
    with contextlib.suppress(OSError), process.stdin:
        _write(process.stdin, ())
    try:
        process.wait(_SECONDS_TO_END)
    except subprocess.TimeoutExpired:
        if sys.platform != "win32":
            os.killpg(process.pid, signal.SIGKILL)
        process.kill()
        process.wait()


class Worker:
    """A `Share` in another process. Its first answer is the `sample_of` the env, as it plays there."""

    def __init__(self, maker: Maker, count: int, lead: int) -> None:
        name, self._who = maker.settings.env, maker.who
        recipe = cloudpickle.dumps((FACTORIES.named.get(name), gymnasium.registry.get(name), maker.settings))
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env={"OMP_NUM_THREADS": "1"} | os.environ,
            start_new_session=True,  # Ctrl-C is for the trainer, which finishes its update first
        )
        self.end: Callable[[], Any] = weakref.finalize(self, _end, self.process)
        self.send(sys.path, recipe, count, lead)

    def send(self, *message: Any) -> None:
        """Start a call."""
        assert self.process.stdin is not None
        with contextlib.suppress(OSError):  # `receive` will find that it has ended
            _write(self.process.stdin, message)

    def receive(self) -> Any:
        """Wait for the answer to the call, and raise any error that it met."""
        assert self.process.stdout is not None
        try:
            answer = pickle.load(self.process.stdout)
        except (EOFError, pickle.UnpicklingError):
            raise HeadwayError(
                f"{self._who} ended the process that played it, with status {self.process.wait()}; "
                "correct it, or set train.processes = 1"
            ) from None
        if isinstance(answer, Exception):
            raise answer
        return answer


def _write(pipe: IO[bytes], message: Any) -> None:
    pipe.write(pickle.dumps(message, pickle.HIGHEST_PROTOCOL))
    pipe.flush()


def _maker_from(recipe: bytes) -> Maker:
    settings: EnvSettings
    factory, spec, settings = pickle.loads(recipe)
    if factory:
        FACTORIES.add(factory, settings.env)
    else:
        gymnasium.registry[settings.env] = spec
    return Maker(settings, None, quiet=True)


def _serve(calls: IO[bytes], answers: IO[bytes]) -> None:
    sys.path[:], recipe, count, lead = pickle.load(calls)
    try:
        maker = _maker_from(recipe)
        sample, share = sample_of(maker), Share(maker, count, lead)
    except Exception:  # importing a user's code can raise anything; the trainer then plays the env itself
        _write(answers, None)
        return
    _write(answers, sample)
    while call := pickle.load(calls):
        share.send(*call)
        try:
            answer: object = tuple(share.receive())
        except (HeadwayError, MemoryError) as error:
            answer = error
        _write(answers, answer)


def _main() -> None:
    """An env, and any process that it starts, must not get the pipes or the signal handlers."""
    calls, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    # A scheduler may signal every process of a job. Unlike SIG_IGN, a handler does not outlast an exec.
    usual = {number: signal.signal(number, lambda *_: None) for number in (signal.SIGINT, signal.SIGTERM)}

    def leave_them_behind() -> None:
        calls.close()
        answers.close()
        for number, handler in usual.items():
            signal.signal(number, handler)

    if sys.platform != "win32":
        os.register_at_fork(after_in_child=leave_them_behind)
    with contextlib.suppress(EOFError, BrokenPipeError), answers:
        _serve(calls, answers)


if __name__ == "__main__":
    _main()
