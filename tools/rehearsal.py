"""Helper processes that fill an empty kernel cache on spare cores, while a command gets on with its work.

A helper plays a few steps of what the command will soon do, and so compiles whatever kernels that takes.
Nothing but the cache passes between them, so a helper that fails or is ended costs only time.
Run as a module, this file is one helper.
"""

import contextlib
import os
import subprocess
import sys
import threading
from collections.abc import Callable, Sequence
from typing import Any, Self

import numpy as np
from numba.core import event

from ..sim.colony.settings import ColonySettings
from ..sim.compiled.cache import is_empty, is_writable
from ..sim.compiled.jit import collecting_seldom
from ..sim.games import AnyGame, parse_game
from ..sim.gym.settings import EnvSettings
from ..sim.tasks import TaskSettings
from ..store.memory import keep_freed_memory
from ..teacher.tasks import baselines

_ROWS = np.arange(2)


def _step(settings: TaskSettings) -> None:
    from ..sim.colony.actions.space import FACTORS

    unit = (1, FACTORS) if isinstance(settings.game, ColonySettings) else ()
    settings.task().envs(_ROWS.tolist()).step(_ROWS, np.zeros((len(_ROWS), *unit), np.int64))


def _observe(settings: TaskSettings) -> None:
    settings.task().envs(_ROWS.tolist()).observe(_ROWS)


def _network(settings: TaskSettings) -> None:
    envs = settings.task().envs(_ROWS.tolist())
    envs.observe(_ROWS)  # before torch loads, as the command may need this first
    from ..policy.config import NetworkConfig
    from ..policy.networks import new_network, player_of

    envs.ask(player_of(new_network(NetworkConfig(), 0, settings)), _ROWS)


def _learning(settings: TaskSettings) -> None:
    from ..policy.config import NetworkConfig
    from ..policy.networks import new_network
    from ..ppo.config import TrainConfig
    from ..ppo.inheritance import settled
    from ..ppo.learner import Learner

    sizes = {"lanes": len(_ROWS), "steps": 2, "batch_size": 2, "warmup_updates": 0, "threads": 1}
    config = settled(TrainConfig.parse(sizes | {"game": settings.game, "device": "cpu"}, "a rehearsal"))
    learner = Learner(config, new_network(NetworkConfig(), 0, settings))
    learner.lanes.restart(_ROWS, np.random.default_rng(0))
    learner.advance()
    learner.lanes.envs.restore(_ROWS, learner.lanes.envs.snapshot(_ROWS), _ROWS.tolist())


def _teachers(settings: TaskSettings) -> None:
    envs = settings.task().envs(_ROWS.tolist())
    for teacher in baselines(settings).values():
        envs.ask(teacher, _ROWS)


def _film(settings: TaskSettings) -> None:
    if isinstance(settings.game, ColonySettings):  # its film needs next to nothing that playing does not
        return
    from ..sim.metro.actions.space import WAIT
    from ..sim.metro.scenario.format import Move, Scenario
    from ..sim.metro.scenario.match import Match

    match = Match(Scenario(seed=0, operations=[]))
    match.decide(WAIT)
    match.advance(1)
    match.play(Move(type="wait"))


def _give_way(_: TaskSettings) -> None:
    """What follows is not needed for minutes, so it takes only the time that the command leaves over."""
    if hasattr(os, "nice"):
        os.nice(19)


SCENES: dict[str, Callable[[TaskSettings], None]] = {
    "step": _step,
    "network": _network,
    "learning": _learning,
    "give_way": _give_way,
    "teachers": _teachers,
    "film": _film,
}


class Helpers(event.Listener):  # type: ignore[misc]
    """Up to `threads - 1` processes, which start only if there is compiling to do, and end with the block.

    They rehearse the `scenes` in order. Leave until last what the command itself will come to first.
    """

    def __init__(self, scenes: Sequence[str], threads: int) -> None:
        self._scenes, self._count = list(scenes), min(threads - 1, len(scenes))
        self._rules: str | None = None
        self.processes: list[subprocess.Popen[bytes]] = []

    def __enter__(self) -> Self:
        keep_freed_memory()
        event.register("numba:compile", self)
        return self

    def __exit__(self, *_: object) -> None:
        event.unregister("numba:compile", self)
        for process in self.processes:
            with process:
                process.kill()

    def expect(self, game: AnyGame) -> None:
        """Name the game. They start now if the cache is empty, or else when a kernel is missing from it."""
        if not isinstance(game, EnvSettings):
            self._rules = game.rules
            TaskSettings(game=game).task()  # imports its kernels
            if is_empty():
                self._start()

    def share_the_start(self, game: AnyGame) -> None:
        """If they are at work, compile the features here. The command would only wait for their step."""
        if self.processes and "network" in self._scenes:
            _observe(TaskSettings(game=game))

    def on_start(self, compilation: Any) -> None:
        self._start()

    def on_end(self, compilation: Any) -> None:
        pass

    def _start(self) -> None:
        if not self._rules or self.processes or not is_writable():
            return
        for first in range(self._count):
            scenes = self._scenes[first:] + self._scenes[:first]
            with contextlib.suppress(OSError):
                self.processes.append(
                    subprocess.Popen(
                        [sys.executable, "-P", "-m", __name__, self._rules, *scenes],
                        stdin=subprocess.PIPE,
                        stdout=subprocess.DEVNULL,
                        stderr=subprocess.DEVNULL,
                        env=os.environ | {"OMP_NUM_THREADS": "1"},
                    )
                )


def _end_with_the_command() -> None:
    """The pipe closes however the command ends, even if it is killed."""
    os.read(sys.stdin.fileno(), 1)
    os._exit(0)


if __name__ == "__main__":
    threading.Thread(target=_end_with_the_command, daemon=True).start()
    keep_freed_memory()
    for scene in sys.argv[2:]:
        with collecting_seldom():
            SCENES[scene](TaskSettings(game=parse_game({"rules": sys.argv[1]}, "a rehearsal")))
