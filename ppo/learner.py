"""All that changes during training, and its checkpoints."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import torch

from ..corpus.reader import Corpus
from ..policy.checkpoint import Checkpoint, save_checkpoint
from ..policy.config import NetworkConfig
from ..policy.metro.batches import choose_device
from ..policy.metro.network import ActorCritic
from ..policy.networks import Network, new_network
from ..policy.optimiser import Optimiser
from ..sim.metro.fingerprint import fingerprint
from ..store import ranks
from .config import TrainConfig
from .practice import Practice
from .resume import drift, say

if TYPE_CHECKING:
    from .recurrent import PixelPractice

_FINAL_RATE = 0.1
_GAMES_IN_A_SCORE = 100


def _practice(config: TrainConfig, network: Network) -> "Practice | PixelPractice":
    if isinstance(network, ActorCritic):
        return Practice(config, network)
    from .recurrent import PixelPractice  # it loads the drawing code

    return PixelPractice(config, network)


class Learner:
    """Each update's randomness comes from the seed and its number.

    Each rank has a stream of its own, and the same weights as the rest.
    """

    def __init__(self, config: TrainConfig, start: Checkpoint | None) -> None:
        self.config, self.updates, self.decisions = config, 0, 0
        self._latest_scores: list[int] = []
        self._allowed_drift: list[dict[str, Any]] = []
        shape = config.network or NetworkConfig()
        network = start.network if start else new_network(shape, config.seed, config.pixels)
        self.network = network.to(choose_device(config.device))
        self.optimiser = Optimiser(self.network, config.optimiser, 1 if config.compile else config.threads)
        self.practice = _practice(config, self.network)

    def begin(self, corpus: Corpus | None) -> None:
        self.practice.begin(corpus, np.random.default_rng([self.config.seed, 0, ranks.rank()]))

    def advance(self) -> dict[str, float]:
        """One rollout and one update. Gives the figures to log."""
        config = self.config
        stream = np.random.default_rng([config.seed, self.updates + 1, ranks.rank()])
        share = max(_FINAL_RATE, 1 - (1 - _FINAL_RATE) * self.updates / config.decay_updates)
        rate = share * config.learning_rate * (self.updates >= config.warmup_updates)
        self.optimiser.set_rates(rate, share * config.critic_learning_rate)
        figures = self.practice.advance(self.optimiser, stream, self.updates) | {"charts/learning_rate": rate}
        self.updates += 1
        self.decisions += config.lanes * config.steps
        if len(scores := ranks.joined(np.array(self.practice.scores, np.int64))):
            figures["charts/episodic_return"] = float(scores.mean())
            self._latest_scores = [*self._latest_scores, *scores.tolist()][-_GAMES_IN_A_SCORE:]
        return figures

    def save(self, out: Path, parents: dict[str, str]) -> Checkpoint:
        lanes = {_lanes_of(rank): state for rank, state in enumerate(ranks.gather([self.practice.state()]))}
        start = {name: weights.cpu().numpy() for name, weights in self.practice.start_weights().items()}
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
                "content": fingerprint(self.config.game.rules, self.config.pixels),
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

        if not self.practice.load(part(_lanes_of(ranks.rank())), "content" not in drifted):
            say("the stored games no longer fit, so the lanes and the reservoir start anew")
            self.begin(corpus)
        if manifest.settings["optimiser"] == self.config.optimiser:
            self.optimiser.load(part("optimiser"))
        if start := part("start"):
            for name, weights in self.practice.start_weights().items():
                weights.copy_(torch.tensor(start[name]))


def _lanes_of(rank: int) -> str:
    return f"lanes.{rank}" if rank else "lanes"
