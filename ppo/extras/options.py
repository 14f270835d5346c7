"""The one place where the settings switch the optional parts on. The PPO loop sees only this class."""

import copy

import numpy as np
import torch

from ...policy.optimiser import Optimiser
from ...policy.protocol import Model
from ...policy.weights import weights_of
from ...sim.colony.settings import ColonySettings
from ...sim.gym.spread import spread
from ...sim.gym.task import GymTask
from ...sim.metro.task import StateTask
from ...sim.protocol import Arrays, Envs
from ...sim.tasks import TaskSettings
from ...store import ranks
from ...store.errors import HeadwayError
from ...teacher.tasks import default_teacher
from ..config import TrainConfig
from ..rollout import ExtraLoss, Rollout, Shortcut
from .coach import Coach
from .curriculum import Curriculum
from .defaults import chooses
from .losses import Anchor, Dagger, Exploration, SelfImitation, UsersLoss
from .metro import TrainingEnvs


def edits_per_wait(rollout: Rollout) -> float:
    """Return how many steps took no time for each that took some. It is over all ranks, so each must ask."""
    waited = ranks.joined(rollout.elapsed) > 0
    return int((~waited).sum()) / max(1, int(waited.sum()))


class Options:
    """Whatever a run's settings add to plain PPO."""

    def __init__(self, config: TrainConfig, network: Model) -> None:
        self._config, self._network, self._task = config, network, config.task()
        self._start = copy.deepcopy(network) if config.pull else None
        self.curriculum = Curriculum(config)
        self._own_loss = UsersLoss(config.loss, network) if config.loss else None
        if config.coach.weight and not default_teacher(config):
            raise HeadwayError(f"there is no coach for {config.game.kind}; leave out coach.weight")
        if config.exploration and not chooses(config):
            raise HeadwayError("exploration is for a Gymnasium env's discrete actions; use entropy instead")

    def games(self) -> list[TaskSettings]:
        """Return the games that new lanes now play, which take turns."""
        return self.curriculum.eased(self._config.tasks())

    def envs(self, count: int, threads: int) -> Envs:
        """Make the lanes' games."""
        if isinstance(self._task, StateTask):
            return TrainingEnvs(self._config, self.curriculum, count, threads)
        if isinstance(game := self._config.game, ColonySettings):
            from .colony import colonies  # it loads the colony's engine, which other games do without

            return colonies(game, count, self._config.reservoir, self._config.harvest_reward)
        if isinstance(self._task, GymTask):
            return spread(self._task.maker, count, int(self._task.lead), self._config.processes)
        return self._task.envs(range(count), threads)

    def shortcut(self, optimiser: Optimiser) -> Shortcut | None:
        """Return a faster way to do the network's sums, if there is one."""
        if not isinstance(self._task, GymTask):
            return None
        from .fused import fused_for  # it loads an env's network, which other games do without

        return fused_for(self._config, self._network, optimiser)

    def losses(self, done: int) -> list[ExtraLoss]:
        """Return the extra losses of the update that follows `done` others."""
        config, found = self._config, list[ExtraLoss]()
        if config.coach.weight and isinstance(self._task, StateTask):
            found.append(Coach(config.coach, self._network))
        elif config.coach.weight and config.coach.trial_ticks:
            from .colony import TriedLabels

            found.append(TriedLabels(default_teacher(config), config.coach.weight, config.coach.trial_ticks))
        elif config.coach.weight:
            found.append(Dagger(default_teacher(config), config.coach.weight))
        if self._own_loss:
            found.append(self._own_loss)
        if config.self_imitation:
            found.append(SelfImitation(config.self_imitation))
        if config.exploration and done < config.horizon:
            found.append(Exploration(config.exploration * (1 - done / config.horizon)))
        if self._start and done < config.horizon:
            found.append(Anchor(self._start, config.pull * (1 - done / config.horizon)))
        return found

    def actor_advantages(self, rollout: Rollout) -> np.ndarray:
        """Return the advantages that the actor learns from, which include `edit_cost`."""
        config, waited = self._config, rollout.elapsed > 0
        charged = rollout.rewards - config.edit_cost * edits_per_wait(rollout) ** 2 * ~waited
        lam: float | np.ndarray = config.actor_lambda
        if config.adaptive_lambda:
            lam = 1 - 1 / np.maximum(1, config.adaptive_lambda * waited.sum(0))
        return rollout.advantages(lam, charged)

    def review(self, rollout: Rollout, updates: int) -> dict[str, float]:
        """After an update, move the curriculum if that is due. Return the metrics to log."""
        metrics = {"charts/edits_per_wait": edits_per_wait(rollout)}
        return metrics | self.curriculum.review(self._network, updates)

    def state(self) -> Arrays:
        """Return the curriculum's level, and the weights that `pull` draws towards."""
        start = weights_of(self._start) if self._start else {}
        return {"level": self.curriculum.level} | {f"start.{name}": array for name, array in start.items()}

    def load(self, arrays: Arrays) -> None:
        """Take up what `state` returned. An option that was off then begins now."""
        self.curriculum.level[:] = arrays.get("level", self.curriculum.level)
        for name, weights in self._start.state_dict().items() if self._start else ():
            if f"start.{name}" in arrays:
                weights.copy_(torch.tensor(arrays[f"start.{name}"]))
