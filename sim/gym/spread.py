"""PPO's envs, spread over several processes, since one Python steps only one env at a time."""

import contextlib
from typing import Any

import numpy as np

from ...store.imports import USERS_CODE
from ..protocol import Seeds, Step
from .envs import EVENTS, GymEnvs
from .games import Games
from .maker import Maker
from .restore import method_of, sample_of
from .shares import Report, Share, Worker

_ENVS_WORTH_A_PROCESS = 16
ALONE = "another process could not play it as this one does, so this one plays all its episodes"


class SpreadEnvs(GymEnvs):
    """Gives what `GymEnvs` would. The shares take turns at the rows, as neighbouring rows cost alike.

    Its own `games` hold no env, only a copy of each episode's course. So it has nothing to show a script,
    and an episode's score is known only once it has ended.
    """

    def __init__(self, maker: Maker, count: int, lead: int, workers: list[Worker]) -> None:
        super().__init__(Games(maker, count, envs=[]), lead)
        self.workers, self._events = workers, np.zeros((count, len(EVENTS)), np.bool_)
        self._shares: list[Share | Worker] = [Share(maker, -(-count // (len(workers) + 1)), lead), *workers]

    def _call(
        self, method: str, rows: np.ndarray, *arguments: np.ndarray | None
    ) -> list[tuple[np.ndarray, Any]]:
        """Each argument has an entry for each row. Gives each share's places in `rows`, with its result."""
        games, (own_rows, owners) = self.games, np.divmod(rows, len(self._shares))
        calls = [(share, np.flatnonzero(owners == i)) for i, share in enumerate(self._shares)]
        calls = [(share, places) for share, places in calls if len(places)]
        for share, places in calls:
            share.send(
                method, own_rows[places], *(None if each is None else each[places] for each in arguments)
            )
        if method == "step":
            for row, action in zip(rows.tolist(), games.for_the_env(np.asarray(arguments[0])), strict=True):
                games.episodes[row].actions.append(action)
        results = []
        for share, places in calls:
            report, changed = Report(*share.receive()), rows[places]
            games.now[changed], self._events[changed] = (
                np.frombuffer(report.now, games.now.dtype),
                report.events,
            )
            for place, episode in report.episodes.items():
                games.episodes[changed[place]] = episode
            for message in report.said:
                games.maker.say_once(message)
            results.append((places, report.result))
        return results

    def reset(self, rows: np.ndarray, seeds: Seeds) -> None:
        self._call("reset", rows, np.array(seeds, np.int64))

    def step(self, rows: np.ndarray, actions: np.ndarray) -> Step:
        with USERS_CODE:  # several threads may each be stepping some rows
            places, steps = zip(*self._call("step", rows, actions), strict=True)
        order = np.argsort(np.concatenate(places))
        return Step(*(np.concatenate(parts)[order] for parts in zip(*steps, strict=True)))

    def restore(self, rows: np.ndarray, snapshots: np.ndarray, seeds: Seeds | None) -> None:
        self._call("restore", rows, snapshots, None if seeds is None else np.array(seeds, np.int64))

    def events(self, rows: np.ndarray) -> np.ndarray:
        return np.asarray(self._events[rows])


def spread(maker: Maker, count: int, lead: int, processes: int) -> GymEnvs:
    """Return envs that are yet to be reset, on up to this many processes, counting this one.

    They stay in this one unless a seed decides an episode, and each worker plays a few as this process does.
    """
    shares, workers = min(processes, count // _ENVS_WORTH_A_PROCESS), list[Worker]()
    if shares > 1 and method_of(maker) == "replay":
        sample = sample_of(maker)
        with contextlib.suppress(Exception):  # pickling a user's code can raise anything
            workers.extend(Worker(maker, -(-count // shares), lead) for _ in range(shares - 1))
            if all(worker.receive() == sample for worker in workers):
                return SpreadEnvs(maker, count, lead, workers)
        maker.say_once(ALONE)
        for worker in workers:
            worker.end()
    return GymEnvs(Games(maker, count), lead)
