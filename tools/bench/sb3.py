"""Headway's PPO beside Stable-Baselines3's, on Gymnasium envs, with Headway's default sizes for both."""

import statistics
import time
from collections.abc import Callable
from typing import Any

import gymnasium
import torch

from ...policy.config import MlpConfig
from ...ppo.config import TrainConfig
from ...ppo.inheritance import settled
from ...ppo.learner import Learner
from ...sim.gym.maker import maker_of
from ...sim.gym.settings import EnvSettings
from ...store.extras import require_extra

_ENVS = {"cartpole": "CartPole-v1", "lander": "LunarLander-v3"}
_ROUNDS, _UPDATES = 5, 2


def equal_settings(env: str, threads: int, scale: float) -> TrainConfig:
    """Return the defaults for an env, without what SB3 lacks: the reservoir, a steered rate, exploration."""
    plain = {
        "reservoir": {"policy": 0, "teacher": 0},
        "target_kl": 0,
        "exploration": 0,
        "learning_rate": 3e-4,
    }
    given = {"game": {"env": env}, "threads": threads, "processes": threads, "device": "cpu", **plain}
    config = settled(TrainConfig.parse(given, "the bench"), from_scratch=True)
    lanes = max(2, round(config.lanes * min(1, scale)))
    return config.model_copy(update={"lanes": lanes, "batch_size": config.batch_size * lanes // config.lanes})


def sb3_ppo(config: TrainConfig) -> Any:
    """Return SB3's PPO with the same envs, layers, rollout, epochs and minibatches."""
    from stable_baselines3 import PPO
    from stable_baselines3.common.logger import Logger
    from stable_baselines3.common.vec_env import DummyVecEnv

    assert isinstance(config.game, EnvSettings)
    layers = [MlpConfig().width] * MlpConfig().depth
    model = PPO(
        "MlpPolicy",
        DummyVecEnv([maker_of(config.game).make] * config.lanes),
        learning_rate=config.learning_rate,
        n_steps=config.steps,
        batch_size=config.batch_size,
        n_epochs=config.epochs,
        gamma=config.gamma,
        gae_lambda=config.actor_lambda,
        clip_range=config.clip,
        policy_kwargs={"net_arch": {"pi": layers, "vf": layers}, "activation_fn": torch.nn.SiLU},
        seed=config.seed,
        device="cpu",
    )
    model.set_logger(Logger(None, []))  # or each call of `learn` makes a folder
    return model


def _envs_alone(config: TrainConfig) -> Callable[[], None]:
    """Return a rollout of random actions with no learner at all, which no trainer in one process can beat."""
    assert isinstance(config.game, EnvSettings)
    envs: list[gymnasium.Env[Any, Any]] = [maker_of(config.game).make() for _ in range(config.lanes)]
    for seed, env in enumerate(envs):
        env.reset(seed=seed)
    actions = [[int(env.action_space.sample()) for env in envs] for _ in range(config.steps)]

    def rollout() -> None:
        for row in actions:
            for env, action in zip(envs, row, strict=True):
                if any(env.step(action)[2:4]):
                    env.reset()

    return rollout


def _race(config: TrainConfig) -> dict[str, float]:
    """They take turns, so that all meet the same load on the machine."""
    learner, peer = Learner(config, None), sb3_ppo(config)
    learner.begin(None)
    size = config.lanes * config.steps

    def peer_update() -> None:
        peer.learn(size, reset_num_timesteps=False)

    turns: dict[str, tuple[Callable[[], object], int]] = {
        "headway": (learner.advance, 1),
        "envs_alone": (_envs_alone(config), 1),
        **{f"sb3_{threads}": (peer_update, threads) for threads in {1, config.threads}},
    }
    rates: dict[str, list[float]] = {name: [] for name in turns}
    try:
        for _ in range(1 + _ROUNDS):
            for name, (update, threads) in turns.items():
                torch.set_num_threads(threads)
                started = time.perf_counter()
                for _ in range(_UPDATES):
                    update()
                rates[name].append(_UPDATES * size / (time.perf_counter() - started))
    finally:
        torch.set_num_threads(1)
    ours, alone, *theirs = (statistics.median(each[1:]) for each in rates.values())
    return {
        "steps_per_second": ours,
        "sb3_steps_per_second": max(theirs),
        "envs_alone_steps_per_second": alone,
        "times_sb3": ours / max(theirs),
    }


def measure_sb3(threads: int, scale: float) -> dict[str, float]:
    """Time whole updates of both learners from scratch. SB3 gets the better of one thread and all."""
    require_extra("sb3")
    configs = {name: equal_settings(env, threads, scale) for name, env in _ENVS.items()}
    return {f"{name}_{key}": value for name in configs for key, value in _race(configs[name]).items()}
