"""The network's input: an observation with its structure as matrices, or packed for the fused kernels."""

from collections.abc import Mapping
from typing import NamedTuple

import torch
from torch import Tensor

from ...sim.metro.observe.features import AHEAD
from .fused.packing import Packed


class Graph(NamedTuple):
    """An observation of B games, L lines and S stations, with its structure as matrices."""

    game: Tensor
    stations: Tensor
    lines: Tensor
    pairs: Tensor
    track: Tensor  # (B, S, S): the links between two stations
    link_sums: Tensor  # (B, S, F): over the links at a station
    calls_at: Tensor  # (B, S, L): 1 where a line calls
    line_mean: Tensor  # (B, L, S): averages over a line's stops
    station_present: Tensor  # (B, S, 1)
    station_mean: Tensor  # (B, 1, S)
    drawn_mean: Tensor  # (B, 1, L)

    @property
    def room(self) -> tuple[int, int]:
        """The L and S to which the batch is padded."""
        return self.pairs.shape[1], self.pairs.shape[2]


class PackedGraph(NamedTuple):
    """A `Graph` without padding. `room` is the L and S of the action list that its logits fill."""

    packed: Packed
    room: tuple[int, int]


AnyGraph = Graph | PackedGraph


class Inputs(NamedTuple):
    """One step of B games, with its (B, actions) mask of the legal actions."""

    graph: AnyGraph
    mask: Tensor


class Nodes(NamedTuple):
    """The embeddings that a trunk passes from round to round."""

    context: Tensor  # (B, 1, width)
    stations: Tensor
    lines: Tensor


def _averaging(present: Tensor) -> Tensor:
    return present / present.sum(-1, keepdim=True).clamp(min=1)


def make_graph(observation: Mapping[str, Tensor], on_line: Tensor) -> Graph:
    """Build the matrices of an observation. `on_line` is (B, L, S), with 1 where a line calls."""
    # The ends are widened first, since onnxruntime before 1.24 cannot clamp an int8.
    ends, links = observation["link_ends"].long().mT, observation["links"]
    count, stations, _ = ends.shape
    linked, ends = (ends >= 0).float(), ends.clamp(min=0)
    track = linked.new_zeros(count, stations, stations).scatter_add_(2, ends, linked)
    arrivals = ends.mT.reshape(count, -1, 1).expand(-1, -1, links.shape[-1])
    present = observation["station_present"].float()
    joined = {
        group: torch.cat([observation[name] for name in (group, ahead) if name in observation], -1)
        for group, ahead in AHEAD.items()
    }
    return Graph(
        game=joined["game"][:, None],
        stations=joined["stations"],
        lines=joined["lines"],
        pairs=joined["pairs"],
        track=(track + track.mT) / 2,
        link_sums=links.sum(1).scatter_add_(1, arrivals, links.flatten(1, 2)) / 2,
        calls_at=on_line.mT.contiguous(),
        line_mean=_averaging(on_line),
        station_present=present[..., None],
        station_mean=_averaging(present[:, None]),
        drawn_mean=_averaging(observation["line_present"].float()[:, None]),
    )
