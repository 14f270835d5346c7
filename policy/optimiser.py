"""One gradient step over a minibatch of states."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor

from ..sim.threads import run_all
from ..store.errors import HeadwayError
from .batches import chunks
from .network import ActorCritic

Losses = Callable[[np.ndarray], tuple[Tensor, dict[str, Tensor]]]
"""From some rows to a loss for each, and named figures for each."""

_MAX_GRADIENT_NORM = 1.0


class Optimiser:
    """AdamW, with the actor's and the critic's gradients clipped apart so that neither slows the other."""

    def __init__(self, network: ActorCritic, threads: int) -> None:
        self._network, self._threads = network, threads
        self._parameters = dict(network.named_parameters())
        groups = [{"params": list(part.parameters())} for part in (network.actor, network.critic)]
        self._adam = torch.optim.AdamW(groups, betas=(0.9, 0.99), weight_decay=0.0, fused=True)

    def set_rates(self, actor: float, critic: float) -> None:
        for group, rate in zip(self._adam.param_groups, (actor, critic), strict=True):
            group["lr"] = rate

    def step(self, losses: Losses, states: np.ndarray, rows: np.ndarray) -> dict[str, float]:
        """Descend the mean loss over `rows`, and give the mean of each figure."""
        parameters = list(self._parameters.values())

        def gradients(chunk: np.ndarray) -> tuple[tuple[Tensor | None, ...], dict[str, float]]:
            loss, figures = losses(rows[chunk])
            found = torch.autograd.grad(loss.sum() / len(rows), parameters, allow_unused=True)
            return found, {name: float(figure.detach().sum()) / len(rows) for name, figure in figures.items()}

        results = run_all(gradients, chunks(states, rows, self._network.device), self._threads)
        for parameter, *parts in zip(parameters, *(found for found, _ in results), strict=True):
            parameter.grad = None if parts[0] is None else sum(parts[1:], parts[0])
        for group in self._adam.param_groups:
            if not torch.nn.utils.clip_grad_norm_(
                group["params"], _MAX_GRADIENT_NORM, foreach=True
            ).isfinite():
                raise HeadwayError("the gradient is not finite; lower the learning rate")
        self._adam.step()
        return {name: sum(figures[name] for _, figures in results) for name in results[0][1]}

    def state(self) -> dict[str, np.ndarray]:
        return {
            f"{name}:{key}": value.cpu().numpy()
            for name, parameter in self._parameters.items()
            for key, value in self._adam.state.get(parameter, {}).items()
        }

    def load(self, state: dict[str, np.ndarray]) -> None:
        for path, value in state.items():
            name, key = path.split(":")
            self._adam.state[self._parameters[name]][key] = torch.tensor(value, device=self._network.device)
