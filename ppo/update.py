"""Learning from one rollout (Schulman et al., 2017)."""

import numpy as np
import torch
from torch import Tensor

from ..policy.metro.batches import to_device
from ..policy.metro.network import ActorCritic
from ..policy.optimiser import Losses, Optimiser
from ..sim.threads import slices
from ..store import ranks
from .advantages import advantages
from .config import TrainConfig
from .extras.coach import coaching_loss
from .rollout import Piece, Rollout


def clipped_loss(ratio: Tensor, advantage: Tensor, clip: float) -> Tensor:
    """-min(r A, clip(r, 1 - clip, 1 + clip) A), for each row."""
    return -torch.minimum(ratio * advantage, ratio.clamp(1 - clip, 1 + clip) * advantage)


def actor_lambda(config: TrainConfig, waited: np.ndarray) -> float | np.ndarray:
    """Adapted to each lane's length, if the settings ask."""
    if not config.adaptive_lambda:
        return config.actor_lambda
    return np.asarray(1 - 1 / np.maximum(1, config.adaptive_lambda * waited.sum(0)))


def best_lanes(surplus: np.ndarray) -> np.ndarray:
    """True for the fifth with the most."""
    return np.asarray(surplus >= np.sort(surplus)[-max(1, len(surplus) // 5)])


def update(
    network: ActorCritic,
    optimiser: Optimiser,
    rollout: Rollout,
    config: TrainConfig,
    stream: np.random.Generator,
    *,
    critic_only: bool,
    pull: tuple[ActorCritic, float] | None = None,
) -> dict[str, float]:
    """Gives the mean of each figure over the minibatches. `pull` is a network to stay near, and a weight."""
    steps = (rollout.values, rollout.next_values, rollout.ended, rollout.waited)
    returns = rollout.values + rollout.critic_errors()
    charged = rollout.rewards - config.edit_cost * rollout.edits_per_wait**2 * ~rollout.waited
    gains = advantages(charged, *steps, config.gamma, actor_lambda(config, rollout.waited))
    all_gains = ranks.joined(gains)
    gains = (gains - all_gains.mean()) / (all_gains.std() + 1e-8)
    imitated = best_lanes(rollout.critic_errors(1.0)[0])

    def losses(piece: Piece) -> Losses:
        def column(array: np.ndarray) -> Tensor:
            return to_device(array[piece.step, piece.lanes], network.device)

        graph, mask = piece.graph, piece.mask
        value_loss = network.value_loss(graph, column(returns))
        if critic_only:
            return value_loss, {"value_loss": value_loss}
        policy = network.policy(graph, mask)
        log_prob = policy.log_prob(column(rollout.actions))
        log_ratio = log_prob - column(rollout.log_probs)
        ratio = log_ratio.exp()
        policy_loss = clipped_loss(ratio, column(gains), config.clip)
        with torch.set_grad_enabled(config.entropy > 0):
            entropy = policy.entropy()
        loss = policy_loss - config.entropy * entropy + value_loss
        figures = {
            "policy_loss": policy_loss,
            "value_loss": value_loss,
            "entropy": entropy,
            "approx_kl": ratio - 1 - log_ratio,
            "clipfrac": (ratio - 1).abs() > config.clip,
        }
        if piece.trials:
            actions, merits = (to_device(array, network.device) for array in piece.trials)
            coaching, figures["coach_error"] = coaching_loss(
                policy, actions, merits, config.coach.temperature
            )
            loss = loss + config.coach.weight * coaching
        if config.self_imitation:
            loss = loss - config.self_imitation * log_prob * to_device(imitated[piece.lanes], network.device)
        if pull:
            with torch.no_grad():
                start = pull[0].policy(graph, mask)
            figures["kl_from_start"] = (start.probabilities() * (start.log_probs - policy.log_probs)).sum(-1)
            loss = loss + pull[1] * figures["kl_from_start"]
        return loss, figures

    figures, fewest_pieces = [], min(ranks.share(sum(map(len, rollout.pieces))))
    minibatches = min(round(config.lanes * config.steps / config.batch_size), fewest_pieces)
    for _ in range(config.epochs):
        # A minibatch is a few whole steps, so it has games of every size.
        order = [piece for t in stream.permutation(config.steps) for piece in rollout.pieces[t]]
        for part in slices(len(order), minibatches):
            figures.append(
                optimiser.step(losses, order[part], sum(len(piece.lanes) for piece in order[part]))
            )
    means = {name: float(np.mean([each[name] for each in figures])) for name in figures[0]}
    return means | {
        "explained_variance": float(1 - (returns - rollout.values).var() / (returns.var() + 1e-8))
    }
