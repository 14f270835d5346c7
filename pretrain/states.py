"""Cloning from states: the loss on some rows, and minibatches of them."""

import functools
from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor

from ..policy.metro.batches import chunks, look
from ..policy.metro.network import ActorCritic
from ..policy.optimiser import Losses
from ..store import ranks
from .config import PretrainConfig
from .data import Minibatch, Pool
from .loss import imitation_loss, partial_loss, soft_label


def _losses(network: ActorCritic, config: PretrainConfig, pool: Pool, rows: np.ndarray) -> Losses:
    def column(name: str) -> Tensor:
        return torch.from_numpy(pool.rows[name][rows]).to(network.device)

    graph, mask = look(network, pool.states, rows, config.threads)
    policy, label = network.policy(graph, mask), column("label").long()
    actions, determined = column("alternatives").long(), column("determined")
    weights = soft_label(actions, column("alternative_scores"), config.temperature)
    actor = imitation_loss(policy, actions, weights, config.smoothing)
    if not determined.all():
        actor = torch.where(
            determined.all(-1), actor, partial_loss(policy, label, determined, config.smoothing)
        )
    # A game that was cut short does not show what was still to come.
    critic = network.value_loss(graph, column("return").float()) * ~column("truncated")
    figures = {"policy_loss": actor, "value_loss": critic, "label_probability": policy.log_prob(label).exp()}
    return actor + critic, figures


def minibatches(
    network: ActorCritic, config: PretrainConfig, pool: Pool, stream: np.random.Generator
) -> Iterator[Minibatch]:
    losses = functools.partial(_losses, network, config, pool)
    for rows in pool.minibatches(config.batch_size, stream):
        pieces = [rows[chunk] for chunk in chunks(pool.states, rows, network.device)]
        yield Minibatch(losses, pieces, len(rows), sum(ranks.share(len(rows))))


def whole_pool(network: ActorCritic, config: PretrainConfig, pool: Pool) -> Minibatch:
    pieces = [pool.usable[chunk] for chunk in chunks(pool.states, pool.usable, network.device)]
    return Minibatch(functools.partial(_losses, network, config, pool), pieces, len(pool.usable), 0)
