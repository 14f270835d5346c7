"""The games that a policy for pixels trains on, and where they start.

A start state is a seed and the gestures that led to it. Restoring one replays them, and shows the network
the last few frames, so that its memory is warm.
"""

from collections import deque
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from ..corpus.reader import Corpus
from ..policy.pixels.network import PixelNetwork
from ..sim.metro.pixels.game import PixelGame
from ..sim.metro.pixels.hand import Gesture
from ..sim.metro.pixels.history import FrameHistory
from ..sim.seeds import game_seeds
from ..store.ranks import Arrays
from ..teacher.metro.loops import Loops
from .config import TrainConfig

WARM_UP_STEPS = 8
_BEFORE_LOSS_MS = 60_000
STRATA = ("new_station", "before_loss", "teacher")


class Start(NamedTuple):
    seed: int
    gestures: np.ndarray


def _as_arrays(name: str, starts: list[Start]) -> Arrays:
    return {
        f"{name}.seeds": np.array([start.seed for start in starts], np.int64),
        f"{name}.lengths": np.array([len(start.gestures) for start in starts], np.int64),
        f"{name}.gestures": np.concatenate([np.zeros((0, 3), np.int16), *(each.gestures for each in starts)]),
    }


def _from_arrays(name: str, arrays: Arrays) -> list[Start]:
    gestures = np.split(arrays[f"{name}.gestures"], np.cumsum(arrays[f"{name}.lengths"]))
    return [Start(*each) for each in zip(arrays[f"{name}.seeds"].tolist(), gestures, strict=False)]


class Sitting:
    """One game in one lane, with the frames that a rollout needs."""

    def __init__(self, start: Start, network: PixelNetwork, config: TrainConfig) -> None:
        self.game = PixelGame.fresh(config.game, start.seed, network.task)
        self.coach, self.memory = Loops().sit_at(self.game), network.blank_memory(1)[0]
        self._device, shape = network.device, (3, *network.grid[::-1])
        self._history = FrameHistory(1, shape, network.cnn.history, max(config.steps + 1, WARM_UP_STEPS + 1))
        self._moments: list[tuple[int, int]] = []
        """The time and the number of stations before each step."""
        unseen = len(start.gestures) - WARM_UP_STEPS - self._history.offsets[0]
        self._look(unseen <= 0)
        for t, (kind, x, y) in enumerate(start.gestures.tolist(), 1):
            self.game.step((kind, x, y))
            self._look(t >= unseen)

    @property
    def now(self) -> int:
        return len(self.game.gestures)

    def _look(self, draw: bool = True) -> None:
        self._moments.append((self.game.match.time_ms, int(self.game.match.state["station_count"])))
        if draw:
            self._history.push(self.game.frame()[None])

    def step(self, gesture: Gesture) -> int:
        """Gives its deliveries."""
        before = self.game.match.score
        self.game.step(gesture)
        self._look()
        return self.game.match.score - before

    def frames(self, step: int) -> Tensor:
        return torch.from_numpy(self._history.stack(self.now - step)[0]).to(self._device)

    @torch.no_grad()
    def warm_up(self, network: PixelNetwork) -> None:
        for step in range(max(0, self.now - WARM_UP_STEPS), self.now if network.memory_size else 0):
            self.memory = network.step(self.frames(step)[None], self.memory[None]).memory[0]

    def start(self, step: int) -> Start:
        return Start(self.game.match.start.seed, np.array(self.game.gestures[:step], np.int16).reshape(-1, 3))

    def events(self) -> dict[str, list[int]]:
        """By stratum, the steps of this finished game that are worth starting from."""
        times, stations = np.transpose(self._moments)
        late = np.searchsorted(times, [times[-1] - _BEFORE_LOSS_MS]) if self.game.match.lost else np.array([])
        return {"new_station": np.flatnonzero(np.diff(stations)).tolist(), "before_loss": late.tolist()}


class PixelLanes:
    def __init__(self, config: TrainConfig, network: PixelNetwork) -> None:
        self._config, self._network, self.games_begun = config, network, 0
        self.strata: dict[str, deque[Start]] = {
            name: deque(maxlen=config.reservoir.capacity) for name in STRATA
        }
        shares = np.cumsum([config.reservoir.fresh, config.reservoir.policy, config.reservoir.teacher])
        self.kinds = np.searchsorted(
            shares / shares[-1], np.arange(config.lanes) / config.lanes, side="right"
        )
        """0 for a lane of fresh games, 1 for the policy's own starts, and 2 for the teacher's."""
        self.sittings: list[Sitting] = []

    def begin(self, corpus: Corpus | None, stream: np.random.Generator) -> None:
        if corpus and self._config.reservoir.teacher:
            for number in stream.integers(len(corpus.games["seed"]), size=self._config.reservoir.capacity):
                gestures = corpus.read_gestures(number)["action"]
                start = Start(int(corpus.games["seed"][number]), gestures[: stream.integers(len(gestures))])
                self.strata["teacher"].append(start)
        self.sittings = [self._sit(lane, stream) for lane in range(self._config.lanes)]

    def _sit(self, lane: int, stream: np.random.Generator) -> Sitting:
        weights = np.array([1, self._config.reservoir.before_loss, 0]) * (self.kinds[lane] == 1)
        weights = weights * [bool(self.strata[name]) for name in STRATA]
        weights[2] = self.kinds[lane] > 0 and not weights.any() and bool(self.strata["teacher"])
        sitting = None
        if weights.any():
            starts = self.strata[STRATA[stream.choice(len(STRATA), p=weights / weights.sum())]]
            sitting = Sitting(starts[stream.integers(len(starts))], self._network, self._config)
        if sitting is None or sitting.game.over:
            seed = game_seeds("ppo", self.games_begun, 1, self._config.seed)[0]
            sitting = Sitting(Start(seed, np.zeros((0, 3), np.int16)), self._network, self._config)
            self.games_begun += 1
        sitting.warm_up(self._network)
        return sitting

    def restart(self, lane: int, stream: np.random.Generator) -> None:
        """Keep a start of each kind from the lane's finished game, and begin another."""
        for name, steps in self.sittings[lane].events().items():
            if steps:
                self.strata[name].append(self.sittings[lane].start(stream.choice(steps)))
        self.sittings[lane] = self._sit(lane, stream)

    def state(self) -> Arrays:
        arrays = _as_arrays("games", [sitting.start(sitting.now) for sitting in self.sittings])
        for name, starts in self.strata.items():
            arrays |= _as_arrays(name, list(starts))
        memory = torch.stack([sitting.memory for sitting in self.sittings]).cpu().numpy()
        return arrays | {"memory": memory, "games_begun": np.array([self.games_begun])}

    def load(self, arrays: Arrays) -> None:
        for name, starts in self.strata.items():
            starts.extend(_from_arrays(name, arrays))
        self.sittings = [
            Sitting(start, self._network, self._config) for start in _from_arrays("games", arrays)
        ]
        for sitting, memory in zip(self.sittings, arrays["memory"], strict=True):
            sitting.memory = torch.tensor(memory, device=self._network.device)
