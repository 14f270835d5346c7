"""The graph actor-critic. It is indifferent to the order of stations and lines, and to padding."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn

from ..sim.actions.space import GAME_ACTIONS, LINE_ACTIONS, PAIR_ACTIONS, STATION_ACTIONS
from ..sim.observe.features import FEATURES
from ..store.errors import HeadwayError
from .config import NetworkConfig
from .distribution import MaskedDistribution
from .pairs import score_pairs
from .value import Histogram

DEFAULT_MAX_RETURN = 100_000.0
_CRITIC_HIDDEN = 64
_FIRST_EDIT_LOGIT = -4.0  # there are hundreds of edits and one `wait`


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
    pair_present: Tensor  # (B, L, S)
    station_mean: Tensor  # (B, 1, S)
    drawn_mean: Tensor  # (B, 1, L)


class Nodes(NamedTuple):
    context: Tensor  # (B, 1, width)
    stations: Tensor
    lines: Tensor


def _averaging(present: Tensor) -> Tensor:
    return present / present.sum(-1, keepdim=True).clamp(min=1)


def make_graph(observation: Mapping[str, Tensor], on_line: Tensor) -> Graph:
    ends, links = observation["link_ends"].mT, observation["links"]
    count, stations, _ = ends.shape
    linked, ends = (ends >= 0).float(), ends.clamp(min=0).long()
    track = linked.new_zeros(count, stations, stations).scatter_add_(2, ends, linked)
    arrivals = ends.mT.reshape(count, -1, 1).expand(-1, -1, links.shape[-1])
    present = observation["station_present"].float()
    return Graph(
        game=observation["game"][:, None],
        stations=observation["stations"],
        lines=observation["lines"],
        pairs=observation["pairs"],
        track=(track + track.mT) / 2,
        link_sums=links.sum(1).scatter_add_(1, arrivals, links.flatten(1, 2)) / 2,
        calls_at=on_line.mT.contiguous(),
        line_mean=_averaging(on_line),
        station_present=present[..., None],
        pair_present=observation["line_present"][:, :, None] & observation["station_present"][:, None],
        station_mean=_averaging(present[:, None]),
        drawn_mean=_averaging(observation["line_present"].float()[:, None]),
    )


class Round(nn.Module):
    """Lines hear from their stops; stations from their neighbours and lines; the context from all."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.broadcast = nn.Linear(width, 2 * width)
        self.line = nn.Linear(2 * width, width, bias=False)
        self.line_to_station = nn.Linear(width, width, bias=False)
        self.station = nn.Linear(2 * width, width, bias=False)
        self.context = nn.Linear(4 * width, width)

    def forward(self, graph: Graph, nodes: Nodes) -> Nodes:
        context, stations, lines = nodes
        to_lines, to_stations = self.broadcast(context).chunk(2, -1)
        lines = lines + (self.line(torch.cat([lines, graph.line_mean @ stations], -1)) + to_lines).relu_()
        heard = self.station(torch.cat([stations, graph.track @ stations], -1)) + to_stations
        heard = torch.baddbmm(heard, graph.calls_at, self.line_to_station(lines)).relu_()
        stations = torch.addcmul(stations, heard, graph.station_present)
        # Stations are never negative and padding is zero, so the maximum needs no mask.
        worst = nn.functional.max_pool2d(stations[:, None].permute(0, 3, 2, 1), (stations.shape[1], 1))
        pooled = [graph.station_mean @ stations, worst.flatten(1)[:, None], graph.drawn_mean @ lines]
        return Nodes(context + self.context(torch.cat([context, *pooled], -1)).relu_(), stations, lines)


class Trunk(nn.Module):
    def __init__(self, sizes: Mapping[str, int], width: int, rounds: int) -> None:
        super().__init__()
        self.game = nn.Linear(sizes["game"], width)
        self.stations = nn.Linear(sizes["stations"] + sizes["links"], width)
        self.lines = nn.Linear(sizes["lines"], width)
        self.rounds = nn.ModuleList(Round(width) for _ in range(rounds))

    def forward(self, graph: Graph) -> Nodes:
        stations = self.stations(torch.cat([graph.stations, graph.link_sums], -1)) * graph.station_present
        nodes = Nodes(self.game(graph.game).relu(), stations.relu_(), self.lines(graph.lines).relu())
        for step in self.rounds:
            nodes = step(graph, nodes)
        return nodes


class Actor(nn.Module):
    """Pointer heads give a logit for each action, block by block as `sim/actions/space.py` lists them."""

    def __init__(self, sizes: Mapping[str, int], config: NetworkConfig) -> None:
        super().__init__()
        width, pair_width = config.width, config.pair_width
        self.trunk = Trunk(sizes, width, config.rounds)
        self.game_head = nn.Linear(width, GAME_ACTIONS)
        self.station_head = nn.Linear(width, STATION_ACTIONS)
        self.line = nn.Linear(2 * width, width)
        self.line_head = nn.Linear(width, LINE_ACTIONS)
        self.pair = nn.Linear(sizes["pairs"], pair_width, bias=False)
        self.pair_line = nn.Linear(width, pair_width)
        self.pair_station = nn.Linear(width, pair_width, bias=False)
        self.pair_head = nn.Linear(pair_width, PAIR_ACTIONS, bias=False)
        self.pair_bias = nn.Linear(width, PAIR_ACTIONS)
        for head in (self.station_head, self.line_head, self.pair_bias):
            nn.init.constant_(head.bias, _FIRST_EDIT_LOGIT)

    def forward(self, graph: Graph) -> Tensor:
        context, stations, lines = self.trunk(graph)
        lines = self.line(torch.cat([lines, context.expand_as(lines)], -1)).relu()
        sides = self.pair_line(lines), self.pair_station(stations)
        weights = self.pair.weight.T, self.pair_head.weight.T
        blocks = (
            self.game_head(context),
            self.station_head(stations),
            self.line_head(lines),
            score_pairs(graph.pair_present, graph.pairs, *sides, *weights, self.pair_bias(lines)),
        )
        return torch.cat([block.flatten(1) for block in blocks], 1)


class Critic(nn.Module):
    """A histogram's logits, for the deliveries still to come."""

    def __init__(self, sizes: Mapping[str, int], config: NetworkConfig) -> None:
        super().__init__()
        width = config.critic_width
        self.trunk = Trunk(sizes, width, config.critic_rounds)
        self.hidden = nn.Linear(width + sizes["game"], _CRITIC_HIDDEN)
        self.head = nn.Linear(_CRITIC_HIDDEN, config.value_bins)

    def forward(self, graph: Graph) -> Tensor:
        hidden = self.hidden(torch.cat([self.trunk(graph).context, graph.game], -1)[:, 0]).relu()
        logits: Tensor = self.head(hidden)
        return logits


class ActorCritic(nn.Module):
    """`features` names what it reads, so it plays on when later versions observe more."""

    def __init__(self, config: NetworkConfig, features: Mapping[str, Sequence[str]] = FEATURES) -> None:
        super().__init__()
        self.config, self.features = config, {group: tuple(names) for group, names in features.items()}
        for group, names in self.features.items():
            if missing := set(names) - set(FEATURES.get(group, ())):
                raise HeadwayError(
                    f"the network reads the unknown feature {group}.{min(missing)}; upgrade Headway"
                )
        self._columns = {
            group: [FEATURES[group].index(name) for name in names]
            for group, names in self.features.items()
            if names != FEATURES[group]
        }
        sizes = {group: len(names) for group, names in self.features.items()}
        self.actor, self.critic = Actor(sizes, config), Critic(sizes, config)
        self.histogram = Histogram(config.value_bins, config.max_return or DEFAULT_MAX_RETURN)

    @property
    def device(self) -> torch.device:
        return self.histogram.edges.device

    def graph(self, observation: Mapping[str, Tensor]) -> Graph:
        on_line = observation["pairs"][..., FEATURES["pairs"].index("on_line")].contiguous()
        chosen = {group: observation[group][..., columns] for group, columns in self._columns.items()}
        return make_graph({**observation, **chosen}, on_line)

    def policy(self, graph: Graph, mask: Tensor) -> MaskedDistribution:
        _, lines, stations, _ = graph.pairs.shape
        return MaskedDistribution(self.actor(graph), mask, lines, stations)

    def value(self, graph: Graph) -> Tensor:
        return self.histogram.mean(self.critic(graph))


def new_network(config: NetworkConfig, seed: int) -> ActorCritic:
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)
        return ActorCritic(config)
