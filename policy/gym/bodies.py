"""From an env's observations to features: standardising, and the MLP and CNN that follow."""

import math
from collections.abc import Mapping

import numpy as np
import torch
from torch import Tensor, nn

from ...sim.gym.spaces import Layout, Leaf

LINEAR_WITHIN = 3.0
_LARGEST_GRID = 16
"""An image with no longer side is a grid, whose values may be codes for things and not brightnesses."""
_CODES, _CODE_WIDTH, _CHANNELS = 16, 16, 32


def channels_first(images: Tensor, shape: tuple[int, ...]) -> Tensor:
    """Return a batch of images as (B, channels, height, width). Stacked frames become channels."""
    if len(shape) == 2:
        return images[:, None]
    if shape[-1] < shape[-3] or (len(shape) == 4 and shape[-1] <= 4) or shape[-3] == shape[-2] != shape[-1]:
        images = images.movedim(-1, -3)
    return images.flatten(1, -3)


class Standardiser(nn.Module):
    """Shifts and scales one leaf of numbers by statistics that are fixed once and stored with the weights.

    Far from the mean it grows only as a logarithm, so a state that the teacher never saw stays readable.
    """

    mean: Tensor
    std: Tensor

    def __init__(self, leaf: Leaf) -> None:
        super().__init__()
        self._leaf = leaf
        shape = (
            (self.arranged(torch.zeros(1, *leaf.shape)).shape[1], 1, 1)
            if leaf.kind == "image"
            else leaf.shape
        )
        self.register_buffer("mean", torch.zeros(shape))
        self.register_buffer("std", torch.ones(shape))

    def arranged(self, values: Tensor) -> Tensor:
        """Return a batch with an image's channels first."""
        return channels_first(values, self._leaf.shape) if self._leaf.kind == "image" else values

    def fit(self, values: Tensor) -> None:
        """Take the statistics from a batch: for each entry, or for each channel of an image."""
        values, axes = self.arranged(values).double(), (0, 2, 3) if self._leaf.kind == "image" else (0,)
        std, mean = torch.std_mean(values, axes, correction=0)
        flags = ((values == 0) | (values == 1)).all(axes)  # a rare flag would otherwise be made huge
        constant = std <= 1e-6 * mean.abs() + 1e-12
        std = torch.where(flags, 1, torch.where(constant, mean.abs().clamp(min=1), std))
        self.mean.copy_(mean.reshape(self.mean.shape))
        self.std.copy_(std.reshape(self.std.shape))

    def forward(self, values: Tensor) -> Tensor:
        z = (self.arranged(values).float() - self.mean) / self.std
        return torch.asinh(z / LINEAR_WITHIN) * LINEAR_WITHIN


class _Choices(nn.Module):
    """A linear layer on one-hot entries, computed as a sum of embeddings."""

    firsts: Tensor

    def __init__(self, leaf: Leaf, width: int) -> None:
        super().__init__()
        self.table = nn.Parameter(torch.randn(sum(leaf.counts), width) / math.sqrt(leaf.size))
        firsts = np.cumsum([0, *leaf.counts[:-1]]) - np.array(leaf.starts)
        self.register_buffer("firsts", torch.from_numpy(firsts), persistent=False)

    def forward(self, raw: Tensor, _: Tensor) -> Tensor:
        return nn.functional.embedding(raw.reshape(-1, len(self.firsts)) + self.firsts, self.table).sum(1)


class _Numbers(nn.Linear):
    def forward(self, _: Tensor, standard: Tensor) -> Tensor:  # type: ignore[override]
        return super().forward(standard.reshape(-1, self.in_features))


class _Image(nn.Module):
    """A small CNN. The rest of the observation scales and shifts its channels (FiLM: Perez et al., 2018).

    A picture is halved until it is a grid. A grid of whole numbers also gets an embedding for each value.
    """

    def __init__(self, leaf: Leaf, width: int, conditioned: bool) -> None:
        super().__init__()
        self._shape = leaf.shape
        _, channels, *sides = channels_first(torch.zeros(1, *leaf.shape), leaf.shape).shape
        coded = max(sides) <= _LARGEST_GRID and "int" in leaf.dtype
        self.table = (
            nn.Parameter(torch.randn(channels * _CODES, _CODE_WIDTH) / math.sqrt(channels)) if coded else None
        )
        layers: list[nn.Module] = []
        while max(sides) > _LARGEST_GRID:
            stride = 4 if not layers and min(sides) >= 4 * _LARGEST_GRID else 2
            layers += [nn.Conv2d(channels, _CODE_WIDTH, 2 * stride - 1, stride, stride - 1), nn.ReLU()]
            channels, sides = _CODE_WIDTH, [-(-side // stride) for side in sides]
        self.shrink = nn.Sequential(*layers)
        self.cells = nn.Linear(channels, _CODE_WIDTH)
        self.film = nn.Linear(width, 2 * _CODE_WIDTH) if conditioned else None
        self.mix = nn.Conv2d(_CODE_WIDTH, _CHANNELS, 3, 2 if max(sides) > 8 else 1, int(min(sides) < 5))
        self.out = nn.Linear(self.mix(torch.zeros(1, _CODE_WIDTH, *sides)).numel(), width)

    def forward(self, raw: Tensor, standard: Tensor, context: Tensor | None) -> Tensor:
        # The channels stay last in memory throughout, which a CPU convolves fastest.
        cells = self.cells(self.shrink(standard.contiguous(memory_format=torch.channels_last)).movedim(1, -1))
        if self.table is not None:  # a product with one-hot rows trains several times as fast as a look-up
            codes = channels_first(raw, self._shape).movedim(1, -1).long().clamp(0, _CODES - 1)
            codes = codes + _CODES * torch.arange(codes.shape[-1], device=codes.device)
            cells = (
                cells
                + cells.new_zeros(*codes.shape[:-1], len(self.table)).scatter_(-1, codes, 1) @ self.table
            )
        if self.film is not None:
            scale, shift = self.film(context)[:, None, None].chunk(2, -1)
            cells = torch.addcmul(shift, cells, 1 + scale)
        features: Tensor = self.out(self.mix(cells.relu().movedim(-1, 1)).movedim(1, -1).relu().flatten(1))
        return features


class Body(nn.Module):
    """Brings each leaf to `width` features, adds those up, and runs an MLP of `depth` layers in all."""

    def __init__(self, layout: Layout, width: int, depth: int) -> None:
        super().__init__()
        self._images = [leaf.name for leaf in layout.observations if leaf.kind == "image"]
        plain = [leaf for leaf in layout.observations if leaf.kind != "image"]
        self._plain = [leaf.name for leaf in plain]
        self.plain = nn.ModuleList(
            _Choices(leaf, width) if leaf.kind == "choices" else _Numbers(leaf.size, width) for leaf in plain
        )
        self.images = nn.ModuleList(
            _Image(leaf, width, bool(plain)) for leaf in layout.observations if leaf.kind == "image"
        )
        self.layers = nn.ModuleList(nn.Linear(width, width) for _ in range(depth - 1))

    def forward(self, raw: Mapping[str, Tensor], standard: Mapping[str, Tensor]) -> Tensor:
        parts = [part(raw[name], standard[name]) for name, part in zip(self._plain, self.plain, strict=True)]
        context = sum(parts[1:], parts[0]) / math.sqrt(len(parts)) if parts[1:] else next(iter(parts), None)
        parts = [] if context is None else [context]
        parts += [
            part(raw[name], standard[name], context)
            for name, part in zip(self._images, self.images, strict=True)
        ]
        features: Tensor = nn.functional.silu(sum(parts[1:], parts[0]))
        for layer in self.layers:
            features = nn.functional.silu(layer(features))
        return features
