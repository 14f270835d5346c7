"""A user's own `torch.nn.Module` in the place of Headway's actor and critic.

Its class is called with the observation space and a number of outputs. Its `forward` takes a batch of
observations as tensors, and returns (B, outputs).
"""

from typing import Any

from gymnasium import spaces
from torch import Tensor, nn

from ..store.errors import HeadwayError
from ..store.imports import explaining
from .config import NETWORKS


class Custom(nn.Module):
    """One instance of the user's module, with its errors in one line.

    It stays in evaluation mode: with dropout, PPO would score another policy than the one that played.
    """

    def __init__(self, name: str, observation_space: spaces.Space[Any], outputs: int) -> None:
        super().__init__()
        self._who, self._outputs = f"the network {name}", outputs
        with explaining(self._who):
            self.module = NETWORKS.find(name)(observation_space, outputs)
        if not isinstance(self.module, nn.Module):
            raise HeadwayError(f"{self._who} is not a torch.nn.Module; name a class that is")
        self.eval()

    def forward(self, observation: Any) -> Tensor:
        with explaining(self._who):
            found = self.module(observation)
        if not isinstance(found, Tensor) or found.shape[1:] != (self._outputs,):
            shape = tuple(found.shape) if isinstance(found, Tensor) else type(found).__name__
            raise HeadwayError(f"{self._who} returned {shape}; return a tensor of (batch, {self._outputs})")
        return found
