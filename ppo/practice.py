"""PPO from states: the lanes, a rollout on them, and an update."""

import copy
import time

import numpy as np
from torch import Tensor

from ..corpus.reader import Corpus
from ..policy.metro.batches import threads_in_a_chunk
from ..policy.metro.execution import Execution
from ..policy.metro.network import ActorCritic
from ..policy.optimiser import Optimiser
from ..store import ranks
from ..store.ranks import Arrays
from .config import TrainConfig
from .lanes import Lanes
from .reservoir import fill_from_teacher
from .rollout import Rollout
from .update import update


class Practice:
    """Each rank has a share of the lanes, and a reservoir of its own."""

    def __init__(self, config: TrainConfig, network: ActorCritic) -> None:
        self.config, self.network = config, network
        self._start = copy.deepcopy(network) if config.pull else None
        own = config.model_copy(update={"lanes": len(ranks.own_share(range(config.lanes)))})
        network.execution = Execution(config.mixed_precision, own.lanes if config.compile else None)
        self.lanes, self.rollout = Lanes(own), Rollout(own)
        self.lanes.games.threads = threads_in_a_chunk(network.device, config.threads)

    @property
    def scores(self) -> list[int]:
        """Of the fresh games that ended in the latest rollout."""
        return self.rollout.scores

    def start_weights(self) -> dict[str, Tensor]:
        """Views of the weights that `pull` draws towards."""
        return dict(self._start.state_dict()) if self._start else {}

    def begin(self, corpus: Corpus | None, stream: np.random.Generator) -> None:
        config = self.config
        games = config.games() if config.reservoir.teacher > 0 else []
        for game in games:
            game = game.model_copy(update={"difficulty": self.lanes.curriculum.difficulty})
            most = -(-config.reservoir.capacity // len(games))
            source = corpus if game == config.game else None
            fill_from_teacher(self.lanes.teachers, game, source, config.seed, stream, most)
        self.lanes.restart(np.arange(len(self.lanes.games)), stream, stagger=True)

    def advance(self, optimiser: Optimiser, stream: np.random.Generator, done: int) -> dict[str, float]:
        """One rollout and one update, after `done` others. Gives the figures to log."""
        config, network, rollout = self.config, self.network, self.rollout
        warming = done < config.warmup_updates
        rollout.collect(network, self.lanes, stream, coached=config.coach.weight > 0 and not warming)
        started = time.process_time()
        weight = config.pull * (1 - done / config.decay_updates)
        pull = (self._start, weight) if self._start and weight > 0 else None
        losses = update(network, optimiser, rollout, config, stream, critic_only=warming, pull=pull)

        figures = {f"losses/{name}": value for name, value in losses.items()} | self.lanes.figures()
        if network.device.type == "cpu":  # elsewhere a chunk's work is not on the thread that times it
            seconds = rollout.cpu_seconds() | {"update": time.process_time() - started}
            figures |= {f"cpu_seconds/{name}": value for name, value in seconds.items()}
        figures["charts/edits_per_wait"] = rollout.edits_per_wait
        return figures | self.lanes.curriculum.review(network, done + 1)

    def state(self) -> Arrays:
        return self.lanes.state()

    def load(self, arrays: Arrays, same_game: bool) -> bool:
        """Gives whether the stored games fit. If not, only their count is kept."""
        views = self.lanes.state()
        fits = same_game and all(name in arrays and arrays[name].shape == views[name].shape for name in views)
        for name in views if fits else ["games_begun"]:
            views[name][...] = arrays[name]
        return fits
