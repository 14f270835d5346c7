"""The graph actor and critic. They are indifferent to the order of stations and lines, and to padding.

Each module says its sums twice: `forward` in torch, and `write` as steps for the fused kernels.
"""

import functools
from collections.abc import Mapping

import torch
from torch import Tensor, nn

from ...sim.metro.actions.space import GAME_ACTIONS, LINE_ACTIONS, PAIR_ACTIONS, STATION_ACTIONS, action_count
from ..config import NetworkConfig
from .attention import Attention
from .fused.packing import Edges, Table
from .fused.program import Program
from .inputs import AnyGraph, Graph, Nodes, PackedGraph

_CRITIC_HIDDEN = 64
_FIRST_EDIT_LOGIT = -4.0  # there are hundreds of edits and one `wait`


class Round(nn.Module):
    """One round of message passing (Gilmer et al., 2017), with residual connections.

    Each line is updated from its stops, then each station from its neighbours and its lines, and last the
    game's context from all of them.
    """

    def __init__(self, width: int) -> None:
        super().__init__()
        self.broadcast = nn.Linear(width, 2 * width)
        self.line = nn.Linear(2 * width, width, bias=False)
        self.line_to_station = nn.Linear(width, width, bias=False)
        self.station = nn.Linear(2 * width, width, bias=False)
        self.context = nn.Linear(4 * width, width)

    def forward(self, graph: Graph, nodes: Nodes) -> Nodes:
        """Return the embeddings after this round, in the shapes in which they came."""
        context, stations, lines = nodes
        to_lines, to_stations = self.broadcast(context).chunk(2, -1)
        lines = lines + (self.line(torch.cat([lines, graph.line_mean @ stations], -1)) + to_lines).relu_()
        heard = self.station(torch.cat([stations, graph.track @ stations], -1)) + to_stations
        heard = torch.baddbmm(heard, graph.calls_at, self.line_to_station(lines)).relu_()
        stations = torch.addcmul(stations, heard, graph.station_present)
        # Stations are never negative and padding is zero, so the maximum needs no mask.
        pooled = [
            graph.station_mean @ stations,
            stations.max(1, keepdim=True).values,
            graph.drawn_mean @ lines,
        ]
        return Nodes(context + self.context(torch.cat([context, *pooled], -1)).relu_(), stations, lines)

    def write(self, p: Program, context: int, stations: int, lines: int) -> tuple[int, int, int]:
        """Add this round's steps to `p`, and return the slabs of the new context, stations and lines."""
        width = self.line.out_features
        heard = p.linear(self.line, lines, p.carry(stations, Edges.STATIONS_TO_LINES))
        p.carry(p.linear(self.broadcast, context, rows=slice(width)), Edges.GAME_TO_LINES, heard)
        lines = p.relu(heard, plus=lines)
        heard = p.linear(self.station, stations, p.carry(stations, Edges.STATIONS_TO_STATIONS))
        p.carry(p.linear(self.broadcast, context, rows=slice(width, None)), Edges.GAME_TO_STATIONS, heard)
        p.carry(p.linear(self.line_to_station, lines), Edges.LINES_TO_STATIONS, heard)
        stations = p.relu(heard, plus=stations)
        pooled = [p.carry(stations, Edges.STATIONS_TO_GAME), p.largest(stations, Edges.STATIONS_TO_GAME)]
        heard = p.linear(self.context, context, *pooled, p.carry(lines, Edges.LINES_TO_GAME))
        return p.relu(heard, plus=context), stations, lines


class Trunk(nn.Module):
    """Embeds the game, its stations and its lines, and lets them exchange messages for some rounds."""

    def __init__(self, sizes: Mapping[str, int], body: str, width: int, rounds: int) -> None:
        super().__init__()
        self.feature_counts = [
            sizes["game"],
            sizes["stations"] + sizes["links"],
            sizes["lines"],
            sizes["pairs"],
        ]
        self.game = nn.Linear(sizes["game"], width)
        self.stations = nn.Linear(sizes["stations"] + sizes["links"], width)
        self.lines = nn.Linear(sizes["lines"], width)
        self.rounds = nn.ModuleList((Round if body == "graph" else Attention)(width) for _ in range(rounds))

    def forward(self, graph: Graph) -> Nodes:
        """Return the context (B, 1, width), the stations (B, S, width) and the lines (B, L, width)."""
        stations = self.stations(torch.cat([graph.stations, graph.link_sums], -1)) * graph.station_present
        nodes = Nodes(self.game(graph.game).relu(), stations.relu_(), self.lines(graph.lines).relu())
        for step in self.rounds:
            nodes = step(graph, nodes)
        return nodes

    def write(self, p: Program) -> tuple[int, ...]:
        """Add the trunk's steps to `p`, and return the slabs of the context, the stations and the lines."""
        layers = {Table.GAME: self.game, Table.STATIONS: self.stations, Table.LINES: self.lines}
        nodes = tuple(p.relu(p.linear(layer, table)) for table, layer in layers.items())
        for step in self.rounds:
            assert isinstance(step, Round)
            nodes = step.write(p, *nodes)
        return nodes


class Actor(nn.Module):
    """Pointer heads give a logit for each action, block by block as `actions/space.py` lists them."""

    def __init__(self, sizes: Mapping[str, int], config: NetworkConfig) -> None:
        super().__init__()
        width, pair_width = config.width, config.pair_width
        self.trunk = Trunk(sizes, config.body, width, config.rounds)
        self.game_head = nn.Linear(width, GAME_ACTIONS)
        self.station_head = nn.Linear(width, STATION_ACTIONS)
        self.line = nn.Linear(2 * width, width)
        self.line_head = nn.Linear(width, LINE_ACTIONS)
        self.pair = nn.Linear(sizes["pairs"], pair_width, bias=False)
        self.pair_line = nn.Linear(width, pair_width)
        self.pair_station = nn.Linear(width, pair_width, bias=False)
        self.pair_layers = nn.ModuleList(
            nn.Linear(pair_width, pair_width) for _ in range(config.pair_layers - 1)
        )
        self.pair_head = nn.Linear(pair_width, PAIR_ACTIONS, bias=False)
        self.pair_bias = nn.Linear(width, PAIR_ACTIONS)
        for head in (self.station_head, self.line_head, self.pair_bias):
            nn.init.constant_(head.bias, _FIRST_EDIT_LOGIT)

    def forward(self, graph: AnyGraph) -> Tensor:
        """Return unmasked (B, columns) logits, for the action list cropped to the graph's `room`."""
        if isinstance(graph, PackedGraph):
            return self._program(self, graph.packed, action_count(*graph.room))
        context, stations, lines = self.trunk(graph)
        lines = self.line(torch.cat([lines, context.expand_as(lines)], -1)).relu()
        pairs = (
            self.pair(graph.pairs) + self.pair_line(lines)[:, :, None] + self.pair_station(stations)[:, None]
        ).relu_()
        for layer in self.pair_layers:
            pairs = pairs + layer(pairs).relu_()
        blocks = (
            self.game_head(context),
            self.station_head(stations),
            self.line_head(lines),
            self.pair_head(pairs) + self.pair_bias(lines)[:, :, None],
        )
        return torch.cat([block.flatten(1) for block in blocks], 1)

    @functools.cached_property
    def _program(self) -> Program:
        p = Program(self, self.trunk.feature_counts)
        context, stations, lines = self.trunk.write(p)
        lines = p.relu(p.linear(self.line, lines, p.carry(context, Edges.GAME_TO_LINES)))
        pairs = p.linear(self.pair, Table.PAIRS)
        p.carry(p.linear(self.pair_line, lines), Edges.LINES_TO_PAIRS, pairs)
        p.carry(p.linear(self.pair_station, stations), Edges.STATIONS_TO_PAIRS, pairs)
        pairs = p.relu(pairs)
        for layer in self.pair_layers:
            assert isinstance(layer, nn.Linear)
            pairs = p.relu(p.linear(layer, pairs), plus=pairs)
        scores = p.linear(self.pair_head, pairs)
        p.emit(p.carry(p.linear(self.pair_bias, lines), Edges.LINES_TO_PAIRS, scores))
        p.emit(p.linear(self.game_head, context))
        p.emit(p.linear(self.station_head, stations))
        p.emit(p.linear(self.line_head, lines))
        return p


class Critic(nn.Module):
    """The value network. A head in `value.py` turns its outputs into the deliveries still to come."""

    def __init__(self, sizes: Mapping[str, int], config: NetworkConfig) -> None:
        super().__init__()
        width = config.critic_width
        self.trunk = Trunk(sizes, config.body, width, config.critic_rounds)
        self.hidden = nn.Linear(width + sizes["game"], _CRITIC_HIDDEN)
        self.head = nn.Linear(_CRITIC_HIDDEN, config.value_bins if config.critic == "histogram" else 1)

    def forward(self, graph: AnyGraph) -> Tensor:
        """Return (B, bins) logits for a histogram head, or (B, 1) outputs for a scalar one."""
        if isinstance(graph, PackedGraph):
            return self._program(self, graph.packed, self.head.out_features)
        hidden = self.hidden(torch.cat([self.trunk(graph).context, graph.game], -1)[:, 0]).relu()
        logits: Tensor = self.head(hidden)
        return logits

    @functools.cached_property
    def _program(self) -> Program:
        p = Program(self, self.trunk.feature_counts)
        p.emit(p.linear(self.head, p.relu(p.linear(self.hidden, self.trunk.write(p)[0], Table.GAME))))
        return p
