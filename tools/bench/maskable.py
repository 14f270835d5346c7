"""sb3-contrib's MaskablePPO on `Headway/City-v1`, with Headway's network as its body."""

import time
from typing import Any

import gymnasium
import torch
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.policies import MaskableMultiInputActorCriticPolicy
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from stable_baselines3.common.vec_env import DummyVecEnv, VecNormalize
from torch import Tensor, nn

from ...policy.config import NetworkConfig
from ...policy.metro.network import ActorCritic
from ...ppo.config import TrainConfig
from ...sim.metro.actions.space import ACTIONS

_ENVS, _STEPS, _BATCH = 64, 64, 256


class _Body(BaseFeaturesExtractor):
    """The actor's logits and the critic's outputs, side by side."""

    def __init__(self, space: gymnasium.Space[Any], network: NetworkConfig) -> None:
        super().__init__(space, ACTIONS + network.value_bins)
        self.network = ActorCritic(network)

    def forward(self, observation: dict[str, Tensor]) -> Tensor:
        flags = {name: observation[name].bool() for name in ("line_present", "station_present")}
        graph = self.network.graph(observation | flags)
        return torch.cat([self.network.actor(graph), self.network.critic(graph)], 1)


class _Halves(nn.Module):
    def __init__(self, features: int) -> None:
        super().__init__()
        self.latent_dim_pi, self.latent_dim_vf = ACTIONS, features - ACTIONS

    def forward(self, features: Tensor) -> tuple[Tensor, Tensor]:
        return self.forward_actor(features), self.forward_critic(features)

    def forward_actor(self, features: Tensor) -> Tensor:
        return features[:, :ACTIONS]

    def forward_critic(self, features: Tensor) -> Tensor:
        return features[:, ACTIONS:]


class _Policy(MaskableMultiInputActorCriticPolicy):
    def _build_mlp_extractor(self) -> None:
        self.mlp_extractor = _Halves(self.features_dim)  # type: ignore[assignment]

    def _build(self, lr_schedule: Any) -> None:
        super()._build(lr_schedule)
        self.action_net = nn.Identity()  # the body's pointer heads give the logits


class _Deadline(BaseCallback):
    """Stops at the first rollout that would start too late, so that every decision has been learnt from."""

    def __init__(self, seconds: float) -> None:
        super().__init__()
        self._started, self._seconds, self._late = time.perf_counter(), seconds, False

    def _on_rollout_start(self) -> None:
        self._late = self.num_timesteps > 0 and time.perf_counter() - self._started > self._seconds

    def _on_step(self) -> bool:
        return not self._late


def maskable_ppo(config: TrainConfig) -> tuple[MaskablePPO, ActorCritic]:
    """Return an untrained MaskablePPO with `config`'s epochs, and the network inside it."""
    envs = DummyVecEnv(
        [lambda: gymnasium.make("Headway/City-v1", disable_env_checker=True).unwrapped] * _ENVS
    )
    body = {"network": config.network or NetworkConfig()}
    model = MaskablePPO(
        _Policy,
        VecNormalize(envs, norm_obs=False, gamma=0.995),
        learning_rate=1e-3,
        n_steps=_STEPS,
        batch_size=_BATCH,
        n_epochs=config.epochs,
        gamma=0.995,
        policy_kwargs={
            "features_extractor_class": _Body,
            "features_extractor_kwargs": body,
            "ortho_init": False,
        },
        seed=1 << 30,  # its first games take their seeds from this, and must not be ones that `eval` plays
        device="cpu",
    )
    extractor: Any = model.policy.features_extractor
    return model, extractor.network


def train_maskable_ppo(config: TrainConfig, seconds: float) -> tuple[ActorCritic, float]:
    """Train MaskablePPO for `seconds`, and return its network and the decisions that it made a second."""
    torch.set_num_threads(config.threads)
    model, network = maskable_ppo(config)
    started = time.perf_counter()
    model.learn(1 << 40, callback=_Deadline(seconds))
    return network, model.num_timesteps / (time.perf_counter() - started)
