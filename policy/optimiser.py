"""One gradient step over a minibatch, which is cut into chunks for the threads and shared among ranks."""

import functools
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import numpy as np
import torch
from torch import Tensor
from torch.optim.adamw import adamw

from ..sim.threads import run_all
from ..store import ranks
from ..store.errors import HeadwayError
from .config import OptimiserName
from .muon import Muon
from .protocol import Model

Chunk = TypeVar("Chunk")
Losses = tuple[Tensor, dict[str, Tensor]]
"""A (rows,) loss for one chunk, and named (rows,) metrics."""
Gradients = tuple[Tensor | None, ...]
"""One for each parameter. A chunk may have had no use for a head."""

MAX_GRADIENT_NORM, _FIRST_RATE = 1.0, 1e-3
MOMENTS = ("exp_avg", "exp_avg_sq", "step")
ADAM: dict[str, Any] = {"beta1": 0.9, "beta2": 0.99, "eps": 1e-8, "weight_decay": 0.0}
ADAM |= {"fused": True, "amsgrad": False, "maximize": False}
_OUTPUT_LAYERS = ("head", "pair_bias")
"""The ends of their names. Muon is for hidden matrices, and not for these or for a `table` of embeddings."""


def not_finite() -> HeadwayError:
    """Return the error for a gradient that no step can be taken along."""
    return HeadwayError("the gradient is not finite; lower the learning rate")


def _added(firsts: Gradients, seconds: Gradients) -> Gradients:
    pairs = list(zip(firsts, seconds, strict=True))
    both = [(a, b) for a, b in pairs if a is not None and b is not None]
    sums = iter(torch._foreach_add([a for a, _ in both], [b for _, b in both]) if both else ())
    return tuple(b if a is None else a if b is None else next(sums) for a, b in pairs)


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
        self._groups: list[list[Tensor]] = []
        heads: list[Tensor] = []
        for index, part in enumerate((network.actor, network.critic)):
            rest, by_shape = list[Tensor](), defaultdict(list)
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
            self._groups.append(rest)
        self._groups.append(heads)
        self._moments: dict[Tensor, dict[str, Tensor]] = {}
        self.set_rates(_FIRST_RATE, _FIRST_RATE)

    def set_rates(self, actor: float, critic: float) -> None:
        """Set the two learning rates for the steps that follow."""
        self._rates = actor, critic, actor * self._head_rate

    def rate_of(self, parameter: Tensor) -> float:
        """Return the learning rate of a parameter that Adam moves."""
        pairs = zip(self._groups, self._rates, strict=True)
        return next(rate for group, rate in pairs if any(each is parameter for each in group))

    def moments_of(self, parameter: Tensor) -> dict[str, Tensor]:
        """Return Adam's `MOMENTS` of a parameter, which begin at zero."""
        if parameter not in self._moments:
            zeros = torch.zeros_like(parameter), torch.zeros_like(parameter), parameter.new_zeros(())
            self._moments[parameter] = dict(zip(MOMENTS, zeros, strict=True))
        return self._moments[parameter]

    def step(self, losses: Callable[[Chunk], Losses], chunks: Sequence[Chunk], rows: int) -> dict[str, float]:
        """Descend the mean loss over the chunks, of `rows` rows in all. Return each metric's mean."""
        means = self.find_gradients(losses, chunks, rows)
        self.descend()
        return means

    def find_gradients(
        self, losses: Callable[[Chunk], Losses], chunks: Sequence[Chunk], rows: int
    ) -> dict[str, float]:
        """Do the first half of `step`.

        With several ranks, the means are over all their rows, so each takes the same step.
        """
        parameters = list(self._parameters.values())

        def gradients(chunk: Chunk) -> tuple[Gradients, dict[str, float]]:
            loss, metrics = losses(chunk)
            found = torch.autograd.grad(loss.sum() / rows, parameters, allow_unused=True)
            if self._network.execution.compiled_rows:  # the next chunk's CUDA graph reuses this memory
                found = tuple(each if each is None else each.clone() for each in found)
            return found, {name: float(metric.detach().sum()) / rows for name, metric in metrics.items()}

        results = run_all(gradients, chunks, self._threads)
        totals = functools.reduce(_added, (found for found, _ in results))
        for parameter, total in zip(parameters, totals, strict=True):
            parameter.grad = None if total is None else total.contiguous()
        means = {name: sum(metrics[name] for _, metrics in results) for name in results[0][1]}
        return self._average_over_ranks(means, rows) if ranks.count() > 1 else means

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

    def descend(self) -> None:
        """Clip the parameters' gradients and apply them."""
        for part in self._parts:
            if not torch.nn.utils.clip_grad_norm_(part, MAX_GRADIENT_NORM, foreach=True).isfinite():
                raise not_finite()
        for group, rate in zip(self._groups, self._rates, strict=True):
            self._adam([each for each in group if each.grad is not None], rate)
        for index, muon in self._muons:
            muon.step(self._rates[index])

    @torch.no_grad()
    def _adam(self, parameters: list[Tensor], rate: float) -> None:
        """This is torch's function. Its class takes a second to import, and is slow to call."""
        means, squares, steps = ([self.moments_of(each)[key] for each in parameters] for key in MOMENTS)
        gradients = [each.grad for each in parameters if each.grad is not None]
        adamw(parameters, gradients, means, squares, [], steps, lr=rate, **ADAM)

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
            for key, value in self._moments.get(parameter, {}).items()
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
                self._moments.setdefault(self._parameters[name], {})[key] = value
