"""A network's weights as arrays, and the name that they give it."""

import numpy as np
from torch import nn

from ..store.hashing import hash_arrays
from ..store.manifest import CHECKPOINT_PLAYER


def weights_of(network: nn.Module) -> dict[str, np.ndarray]:
    """Return the network's weights by name. On a CPU they are views of the network's own."""
    return {name: tensor.cpu().numpy() for name, tensor in network.state_dict().items()}


def origin_of(network: nn.Module) -> str:
    """Return what a corpus calls the network: the id that a checkpoint of these weights has."""
    return CHECKPOINT_PLAYER + hash_arrays(weights_of(network))
