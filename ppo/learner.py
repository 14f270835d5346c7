"""All that changes during training, and its checkpoints."""

import copy
import time
from pathlib import Path
from typing import Any

import numpy as np
import torch

from ..corpus.reader import Corpus
from ..policy.batches import choose_device
from ..policy.checkpoint import Checkpoint, save_checkpoint
from ..policy.config import NetworkConfig
from ..policy.execution import Execution
from ..policy.network import new_network
from ..policy.optimiser import Optimiser
from ..sim.fingerprint import fingerprint
from ..store import ranks
from .config import TrainConfig
from .lanes import Lanes
from .reservoir import fill_from_teacher
from .resume import drift, say
from .rollout import Rollout
from .update import update

_FINAL_RATE = 0.1
_GAMES_IN_A_SCORE = 100


class Learner:
    """Each update's randomness comes from the seed and its number.

    Each rank has a share of the lanes, a reservoir and a stream of its own, and the same weights as the rest.
    """

    def __init__(self, config: TrainConfig, start: Checkpoint | None) -> None:
        self.config, self.updates, self.decisions = config, 0, 0
        self._latest_scores: list[int] = []
        self._allowed_drift: list[dict[str, Any]] = []
        network = start.network if start else new_network(config.network or NetworkConfig(), config.seed)
        self.network = network.to(choose_device(config.device))
        self._start = copy.deepcopy(self.network) if config.pull else None
        own = config.model_copy(update={"lanes": len(ranks.own_share(range(config.lanes)))})
        self.network.execution = Execution(config.mixed_precision, own.lanes if config.compile else None)
        self.optimiser = Optimiser(self.network, config.optimiser, 1 if config.compile else config.threads)
        self.lanes, self.rollout = Lanes(own), Rollout(own)

    def begin(self, corpus: Corpus | None) -> None:
        config, stream = self.config, np.random.default_rng([self.config.seed, 0, ranks.rank()])
        games = config.games() if config.reservoir.teacher > 0 else []
        for game in games:
            game = game.model_copy(update={"difficulty": self.lanes.curriculum.difficulty})
            most = -(-config.reservoir.capacity // len(games))
            source = corpus if game == config.game else None
            fill_from_teacher(self.lanes.teachers, game, source, config.seed, stream, most)
        self.lanes.restart(np.arange(len(self.lanes.games)), stream, stagger=True)

    def advance(self) -> dict[str, float]:
        """One rollout and one update. Gives the figures to log."""
        config = self.config
        stream = np.random.default_rng([config.seed, self.updates + 1, ranks.rank()])
        share = max(_FINAL_RATE, 1 - (1 - _FINAL_RATE) * self.updates / config.decay_updates)
        self.optimiser.set_rates(share * config.learning_rate, share * config.critic_learning_rate)
        warming = self.updates < config.warmup_updates
        self.rollout.collect(
            self.network, self.lanes, stream, coached=config.coach.weight > 0 and not warming
        )
        started = time.process_time()
        weight = config.pull * (1 - self.updates / config.decay_updates)
        pull = (self._start, weight) if self._start and weight > 0 else None
        parts = self.network, self.optimiser, self.rollout
        losses = update(*parts, config, stream, critic_only=warming, pull=pull)
        self.updates += 1
        self.decisions += config.lanes * config.steps

        figures = {f"losses/{name}": value for name, value in losses.items()} | self.lanes.figures()
        seconds = self.rollout.cpu_seconds() | {"update": time.process_time() - started}
        figures |= {f"cpu_seconds/{name}": value for name, value in seconds.items()}
        figures["charts/learning_rate"] = share * config.learning_rate
        figures["charts/edits_per_wait"] = self.rollout.edits_per_wait
        if len(scores := ranks.joined(np.array(self.rollout.scores, np.int64))):
            figures["charts/episodic_return"] = float(scores.mean())
            self._latest_scores = [*self._latest_scores, *scores.tolist()][-_GAMES_IN_A_SCORE:]
        return figures | self.lanes.curriculum.review(self.network, self.updates)

    def _start_weights(self) -> dict[str, torch.Tensor]:
        """Views of the weights that `pull` draws towards."""
        return dict(self._start.state_dict()) if self._start else {}

    def save(self, out: Path, parents: dict[str, str]) -> Checkpoint:
        lanes = {_lanes_of(rank): state for rank, state in enumerate(ranks.gather([self.lanes.state()]))}
        start = {name: weights.cpu().numpy() for name, weights in self._start_weights().items()}
        latest = {"scores": np.array(self._latest_scores, np.int64)}
        parts = {"optimiser": self.optimiser.state(), "start": start, "latest": latest, **lanes}
        return save_checkpoint(
            out,
            self.updates,
            self.network,
            rules=self.config.game.rules_version,
            settings=self.config.model_dump(mode="json"),
            parents=parents,
            details={
                "stage": "train",
                "updates": self.updates,
                "decisions": self.decisions,
                "ranks": ranks.count(),
                "training_score": float(np.mean(self._latest_scores or 0)),
                "allowed_drift": self._allowed_drift,
                "content": fingerprint(self.config.game.rules),
            },
            training={
                f"{part}/{name}": array for part, arrays in parts.items() for name, array in arrays.items()
            },
        )

    def load(self, checkpoint: Checkpoint, corpus: Corpus | None) -> None:
        """After drift, a part that no longer fits starts anew."""
        state, manifest = checkpoint.training_state(), checkpoint.manifest

        def part(name: str) -> dict[str, np.ndarray]:
            return {
                key.partition("/")[2]: array for key, array in state.items() if key.startswith(f"{name}/")
            }

        self.updates, self.decisions = manifest.details["updates"], manifest.details["decisions"]
        self._latest_scores, self._allowed_drift = (
            state["latest/scores"].tolist(),
            manifest.details["allowed_drift"],
        )
        drifted = drift(manifest, self.config)
        for kind, changes in drifted.items():
            self._allowed_drift = [
                *self._allowed_drift,
                {"update": self.updates, "kind": kind, "changes": changes},
            ]
            say(f"allowing {kind} drift: {'; '.join(changes[:3])}")

        lanes, views = part(_lanes_of(ranks.rank())), self.lanes.state()
        fits = all(name in lanes and lanes[name].shape == view.shape for name, view in views.items())
        if fits and "content" not in drifted:
            for name, view in views.items():
                view[...] = lanes[name]
        else:
            say("the stored games no longer fit, so the lanes and the reservoir start anew")
            self.lanes.games_begun[:] = lanes["games_begun"]
            self.begin(corpus)
        if manifest.settings["optimiser"] == self.config.optimiser:
            self.optimiser.load(part("optimiser"))
        if start := part("start"):
            for name, weights in self._start_weights().items():
                weights.copy_(torch.tensor(start[name]))


def _lanes_of(rank: int) -> str:
    return f"lanes.{rank}" if rank else "lanes"
