"""Proximal policy optimisation. `Learner.advance` is one update of the algorithm, in running order."""

import time
from collections.abc import Sequence

import numpy as np
import torch

from ..corpus.reader import Corpus
from ..policy.config import NetworkConfig
from ..policy.devices import choose_device, threads_in_a_chunk
from ..policy.execution import Execution
from ..policy.networks import new_network, player_of
from ..policy.optimiser import Losses, Optimiser
from ..policy.protocol import Model, mean_over_units
from ..sim.diagnostics import joined, means
from ..sim.protocol import Arrays
from ..sim.threads import run_all, slices
from ..store import ranks
from ..teacher.tasks import default_teacher
from .config import TrainConfig
from .extras.options import Options
from .lanes import Lanes
from .losses import policy_losses
from .reservoir import played_games, stored_games
from .rollout import ExtraLoss, Rollout, Segment
from .schedule import Schedule

_GAMES_IN_A_SCORE = 100
_LANES_A_BATCH = 128
"""A network plays one batch of games for the start states of this many lanes."""
_SHARE_FOR_KL = 8
"""An update's KL divergence is measured on one segment in this many."""


class Learner:
    """All that changes during training. Each update's randomness comes from the seed and its number.

    Each rank has a share of the lanes, a reservoir and a generator of its own, and the same weights.
    """

    def __init__(self, config: TrainConfig, network: Model | None) -> None:
        self.config, self.updates, self.decisions = config, 0, 0
        self.latest_scores: list[float] = []
        if network is None:
            network = new_network(config.network or NetworkConfig(), config.seed, config)
            network.calibrate(played_games(config.task(), player_of(network, sample=True), 1, config.seed))
            if not config.coach.weight:  # a critic that expects too much would teach PPO to stall for time
                network.expect_no_reward()
        self.network = network = network.to(choose_device(config.device))
        count = len(ranks.own_share(range(config.lanes)))
        self.options, self.schedule = Options(config, network), Schedule(config)
        network.execution = Execution(config.mixed_precision, count if config.compile else None)
        self.optimiser = Optimiser(
            network, config.optimiser, 1 if config.compile else config.threads, config.head_rate
        )
        envs = self.options.envs(count, threads_in_a_chunk(network.device, config.threads))
        self.lanes = Lanes(config.task(), envs, count, network.memory_size, config.reservoir, config.seed)
        self.rollout, self.shortcut = (
            Rollout(config, network, self.lanes),
            self.options.shortcut(self.optimiser),
        )

    def begin(self, corpus: Corpus | None, *, own_teacher: bool = False) -> None:
        """Fill the teacher's reservoir, and start every lane.

        Its states come from the corpus, or else from games that the task's built-in teacher plays now. A
        network that is its `own_teacher` plays them itself, since it has left that teacher's states behind.
        So does one whose task has no built-in teacher.
        """
        config, rng = self.config, np.random.default_rng([self.config.seed, 0, ranks.rank()])
        games = self.options.games() if config.reservoir.teacher > 0 or config.reservoir.stagger else []
        for settings in games:
            teacher = None if own_teacher else default_teacher(settings)
            batches = -(-len(self.lanes.rows) // len(games) // _LANES_A_BATCH) if own_teacher else 1
            if corpus and settings.game == config.game:
                blocks, batches = (
                    stored_games(corpus, rng),
                    getattr(corpus.task, "blocks_for_starts", batches),
                )
            else:
                teacher = teacher or player_of(self.network, sample=True)
                blocks = played_games(settings.task(), teacher, batches, config.seed)
            self.lanes.teachers.fill(blocks, -(-config.reservoir.capacity // len(games) // batches), rng)
        self.lanes.restart(self.lanes.rows, rng, stagger=True)

    def advance(self) -> dict[str, float]:
        """Play a rollout, learn from it and choose the next step's size. Return the metrics to log."""
        config, rollout, schedule, done = self.config, self.rollout, self.schedule, self.updates
        rng = np.random.default_rng([config.seed, done + 1, ranks.rank()])
        warming_up, (actor_rate, critic_rate) = schedule.warming_up(done), schedule.rates(done)
        extras = [] if warming_up else self.options.losses(done)

        rollout.collect(rng, extras, self.shortcut)

        started = time.process_time()
        self.optimiser.set_rates(actor_rate, critic_rate)
        losses = self.learn(rng, extras, critic_only=warming_up)

        schedule.judge_critic(losses["explained_variance"])
        if config.target_kl and not warming_up:
            losses["update_kl"] = self._divergence(rng)
            schedule.steer(done, losses["update_kl"])

        self.updates, self.decisions = done + 1, self.decisions + config.lanes * config.steps
        metrics = {f"losses/{name}": value for name, value in losses.items()}
        if len(scores := ranks.joined(np.array(rollout.scores, np.float64))):
            metrics["charts/episodic_return"] = float(scores.mean())
            self.latest_scores = [*self.latest_scores, *scores.tolist()][-_GAMES_IN_A_SCORE:]
        metrics |= {f"diagnostics/{name}": mean for name, mean in means(joined(rollout.diagnostics)).items()}
        if self.network.device.type == "cpu":  # elsewhere a chunk's work is not on the thread that times it
            seconds = rollout.cpu_seconds() | {"update": time.process_time() - started}
            metrics |= {f"cpu_seconds/{name}": value for name, value in seconds.items()}
        metrics["charts/paused_share"] = float((ranks.joined(rollout.elapsed) == 0).mean())
        metrics["charts/learning_rate"] = actor_rate
        return metrics | self.lanes.metrics() | self.options.review(rollout, self.updates)

    def learn(
        self, rng: np.random.Generator, extras: Sequence[ExtraLoss] = (), *, critic_only: bool = False
    ) -> dict[str, float]:
        """Descend PPO's loss on the latest rollout. Return each metric's mean over the minibatches."""
        config, network, rollout = self.config, self.network, self.rollout
        returns = rollout.values + rollout.advantages(config.critic_lambda)
        advantages = self.options.actor_advantages(rollout)
        everyones = ranks.joined(advantages)
        advantages = config.policy_gradient * (advantages - everyones.mean()) / (everyones.std() + 1e-8)

        def losses(segment: Segment) -> Losses:
            policy, critic, _, auxiliary = network.forward(segment.inputs, rollout.memories(segment))
            value_loss = network.value_head.loss(critic, segment.cut(returns).flatten())
            if critic_only:
                return value_loss, {"value_loss": value_loss}
            taken = segment["actions"], segment["log_probs"], segment.cut(advantages).flatten()
            loss, metrics = policy_losses(policy, *taken, config.clip, config.entropy)
            loss = sum(auxiliary.values(), loss + value_loss)
            for extra in extras:
                extra_loss, more = extra.loss(rollout, segment, policy)
                loss, metrics = loss + extra_loss, metrics | more
            return loss, metrics | {"value_loss": value_loss, **auxiliary}

        minibatches = self._minibatches(rng)
        if rollout.shortcut:
            logged = rollout.shortcut.learn(minibatches, returns, None if critic_only else advantages, extras)
        else:
            chunks = map(rollout.chunks, minibatches)
            logged = [self.optimiser.step(losses, some, sum(each.size for each in some)) for some in chunks]

        errors, targets = ranks.joined(np.stack([returns - rollout.values, returns]))
        network.track_returns(targets)
        averages = {name: float(np.mean([each[name] for each in logged])) for name in logged[0]}
        return averages | {"explained_variance": float(1 - errors.var() / (targets.var() + 1e-8))}

    def _minibatches(self, rng: np.random.Generator) -> list[list[Segment]]:
        """Return those of every epoch. Each is a few whole windows of steps, with games of every size."""
        config, windows, found = self.config, self.rollout.windows, []
        fewest_segments = min(ranks.share(sum(map(len, windows))))
        count = min(round(config.lanes * config.steps / config.batch_size), fewest_segments)
        for _ in range(config.epochs):
            order = [each for i in rng.permutation(len(windows)) for each in windows[i]]
            found += [order[part] for part in slices(len(order), count)]
        return found

    def _divergence(self, rng: np.random.Generator) -> float:
        """Estimate KL(old || new) as the mean of r - 1 - log r over the actions taken (Schulman, 2020)."""

        @torch.no_grad()
        def total(segment: Segment) -> tuple[float, int]:
            policy = self.network.forward(segment.inputs, self.rollout.memories(segment)).policy
            log_ratio = policy.log_prob(segment["actions"]) - segment["log_probs"]
            return float(mean_over_units(log_ratio.expm1() - log_ratio, policy).sum()), segment.size

        segments = [segment for window in self.rollout.windows for segment in window]
        segments = self.rollout.chunks([segments[i] for i in rng.permutation(len(segments))[::_SHARE_FOR_KL]])
        threads = self.config.threads if self.network.device.type == "cpu" and not self.config.compile else 1
        kl, rows = ranks.joined(np.transpose(run_all(total, segments, threads))).sum(1)
        return float(kl / rows)

    def state(self) -> Arrays:
        """Return all that resuming needs beside the weights. Every rank must ask, and rank 0 gets it."""
        parts = {_lanes_of(rank): lanes for rank, lanes in enumerate(ranks.gather([self.lanes.state()]))}
        parts |= {"optimiser": self.optimiser.state(), "schedule": self.schedule.state()}
        parts |= {"options": self.options.state(), "latest": {"scores": np.array(self.latest_scores, float)}}
        return {f"{part}/{name}": array for part, arrays in parts.items() for name, array in arrays.items()}

    def load(self, state: Arrays, *, same_game: bool = True, same_optimiser: bool = True) -> bool:
        """Take up what `state` returned. Return whether the stored games fit; if not, call `begin`."""

        def part(name: str) -> Arrays:
            return {
                key.partition("/")[2]: array for key, array in state.items() if key.startswith(f"{name}/")
            }

        self.latest_scores, lanes = state["latest/scores"].tolist(), part(_lanes_of(ranks.rank()))
        self.optimiser.load(part("optimiser") if same_optimiser else {})
        self.options.load(part("options"))
        for name, view in self.schedule.state().items():
            view[...] = state[f"schedule/{name}"]
        self.lanes.games_begun[:] = lanes["games_begun"]
        return same_game and self.lanes.load(lanes)


def _lanes_of(rank: int) -> str:
    return f"lanes.{rank}" if rank else "lanes"
