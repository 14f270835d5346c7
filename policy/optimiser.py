"""One gradient step over a minibatch, which is cut into chunks for the threads and shared among ranks."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import TypeVar

import numpy as np
import torch
from torch import Tensor

from ..sim.threads import run_all
from ..store import ranks
from ..store.errors import HeadwayError
from .config import OptimiserName
from .muon import Muon
from .protocol import Model

Chunk = TypeVar("Chunk")
Losses = tuple[Tensor, dict[str, Tensor]]
"""A (rows,) loss for one chunk, and named (rows,) metrics."""

_MAX_GRADIENT_NORM = 1.0
_OUTPUT_LAYERS = ("head", "pair_bias")
"""The ends of their names. Muon is for hidden matrices, and not for these or for a `table` of embeddings."""


class Optimiser:
    """The actor's and the critic's gradients are clipped apart, so that neither slows the other.

    The actor's output layers learn at `head_rate` times its rate, for logits that must grow large.
    """

    def __init__(self, network: Model, name: OptimiserName, threads: int, head_rate: float = 1) -> None:
        self._network, self._head_rate = network, head_rate
        self._threads = threads if network.device.type == "cpu" else 1  # a GPU has one queue
        self._parameters = {name: each for name, each in network.named_parameters() if each.requires_grad}
        self._parts = [list(network.actor.parameters()), list(network.critic.parameters())]
        self._muons: list[tuple[int, Muon]] = []
        groups, heads = [], []
        for index, part in enumerate((network.actor, network.critic)):
            rest, by_shape = [], defaultdict(list)
            for path, parameter in (each for each in part.named_parameters() if each[1].requires_grad):
                layer, _, kind = path.rpartition(".")
                is_output = layer.endswith(_OUTPUT_LAYERS) and kind in ("weight", "bias")
                if name == "muon" and parameter.ndim >= 2 and not (is_output or path.endswith("table")):
                    by_shape[parameter.shape].append(parameter)
                elif index == 0 and is_output:
                    heads.append(parameter)
                else:
                    rest.append(parameter)
            self._muons += [(index, Muon(matrices)) for matrices in by_shape.values()]
            groups.append({"params": rest})
        groups.append({"params": heads})
        self._adam = torch.optim.AdamW(groups, betas=(0.9, 0.99), weight_decay=0.0, fused=True)

    def set_rates(self, actor: float, critic: float) -> None:
        """Set the two learning rates for the steps that follow."""
        for group, rate in zip(
            self._adam.param_groups, (actor, critic, actor * self._head_rate), strict=True
        ):
            group["lr"] = rate

    def step(self, losses: Callable[[Chunk], Losses], chunks: Sequence[Chunk], rows: int) -> dict[str, float]:
        """Descend the mean loss over the chunks, of `rows` rows in all. Return each metric's mean.

        With several ranks, the means are over all their rows, so each takes the same step.
        """
        parameters = list(self._parameters.values())

        def gradients(chunk: Chunk) -> tuple[tuple[Tensor | None, ...], dict[str, float]]:
            loss, metrics = losses(chunk)
            found = torch.autograd.grad(loss.sum() / rows, parameters, allow_unused=True)
            if self._network.execution.compiled_rows:  # the next chunk's CUDA graph reuses this memory
                found = tuple(each if each is None else each.clone() for each in found)
            return found, {name: float(metric.detach().sum()) / rows for name, metric in metrics.items()}

        results = run_all(gradients, chunks, self._threads)
        for parameter, *parts in zip(parameters, *(found for found, _ in results), strict=True):
            used = [part for part in parts if part is not None]  # a chunk may have no use for a head
            parameter.grad = sum(used[1:], used[0]).contiguous() if used else None
        means = {name: sum(metrics[name] for _, metrics in results) for name in results[0][1]}
        if ranks.count() > 1:
            means = self._average_over_ranks(means, rows)
        self._descend()
        return means

    def _average_over_ranks(self, means: dict[str, float], rows: int) -> dict[str, float]:
        """The gradients and the metrics, in one message. Each rank weighs as its rows do.

        One rank may have had no use for a head that another used, so the message also says which were used.
        """
        parameters = list(self._parameters.values())
        gradients = [torch.zeros_like(each) if each.grad is None else each.grad for each in parameters]
        extras = gradients[0].new_tensor(
            [*(each.grad is not None for each in parameters), *means.values(), 1]
        )
        message = torch.cat([*(each.flatten() for each in gradients), extras]).mul_(rows)
        ranks.add_up(message)
        sizes = [*map(torch.numel, gradients), len(parameters), len(means) + 1]
        *parts, used, extras = torch.split(message / message[-1], sizes)
        for parameter, gradient, part, share in zip(parameters, gradients, parts, used.tolist(), strict=True):
            parameter.grad = gradient.copy_(part.view(gradient.shape)) if share else None
        return dict(zip(means, extras[:-1].tolist(), strict=True))

    def _descend(self) -> None:
        """Clip the parameters' gradients and apply them."""
        for part in self._parts:
            if not torch.nn.utils.clip_grad_norm_(part, _MAX_GRADIENT_NORM, foreach=True).isfinite():
                raise HeadwayError("the gradient is not finite; lower the learning rate")
        self._adam.step()
        for index, muon in self._muons:
            muon.step(self._adam.param_groups[index]["lr"])

    def _muon_state(self) -> dict[str, Tensor]:
        return {
            f"muon.{index}:{key}": getattr(muon, key)
            for index, (_, muon) in enumerate(self._muons)
            for key in ("momentum", "row_power")
        }

    def state(self) -> dict[str, np.ndarray]:
        """Return the moments and step counts, for a checkpoint."""
        adam = {
            f"{name}:{key}": value
            for name, parameter in self._parameters.items()
            for key, value in self._adam.state.get(parameter, {}).items()
        }
        return {path: value.cpu().numpy() for path, value in (adam | self._muon_state()).items()}

    def load(self, state: dict[str, np.ndarray]) -> None:
        """Take up what `state` returned."""
        muon = self._muon_state()
        for path, array in state.items():
            (name, key), value = path.split(":"), torch.tensor(array, device=self._network.device)
            if path in muon:
                muon[path].copy_(value)
            else:
                self._adam.state[self._parameters[name]][key] = value
