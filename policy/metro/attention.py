"""The entity transformer's layer, in which the context, every station and every line attend to each other."""

import torch
from torch import Tensor, nn

from ..config import ATTENTION_HEADS
from .inputs import Graph, Nodes

_ABSENT = -1e4


class Attention(nn.Module):
    """A pre-norm transformer layer (Vaswani et al., 2017) with a learned bias for the map's structure.

        attention = softmax(Q K^T / sqrt(d) + bias) V

    Each head learns how much more to attend along the track, and between a line and its stops.
    """

    def __init__(self, width: int) -> None:
        super().__init__()
        self.before_attention, self.before_mixing = nn.LayerNorm(width), nn.LayerNorm(width)
        self.project, self.merge = nn.Linear(width, 3 * width), nn.Linear(width, width)
        self.mix = nn.Sequential(nn.Linear(width, 2 * width), nn.ReLU(), nn.Linear(2 * width, width))
        self.along_track = nn.Parameter(torch.linspace(4, 0, ATTENTION_HEADS))
        self.at_stops = nn.Parameter(torch.linspace(0, 4, ATTENTION_HEADS))

    def _bias(self, graph: Graph) -> Tensor:
        """Return what is added to the attention scores, as (B, heads, tokens, tokens)."""
        lines, stations = graph.room
        track = nn.functional.pad((graph.track > 0).float(), (1, lines, 1, lines))
        stops = nn.functional.pad(graph.calls_at, (1 + stations, 0, 1, lines))
        weights = [torch.ones_like(graph.game[..., :1]), graph.station_mean, graph.drawn_mean]
        absent = _ABSENT * (torch.cat(weights, -1) == 0)
        return (
            self.along_track[:, None, None] * track[:, None]
            + self.at_stops[:, None, None] * (stops + stops.mT)[:, None]
            + absent[:, None]
        )

    def forward(self, graph: Graph, nodes: Nodes) -> Nodes:
        """Return the embeddings after self-attention and an MLP, in the shapes in which they came."""
        tokens = torch.cat(tuple(nodes), 1)
        projected = self.project(self.before_attention(tokens)).unflatten(-1, (3, ATTENTION_HEADS, -1))
        queries, keys, values = projected.permute(2, 0, 3, 1, 4)
        heard = nn.functional.scaled_dot_product_attention(queries, keys, values, self._bias(graph))
        tokens = tokens + self.merge(heard.transpose(1, 2).flatten(2))
        tokens = tokens + self.mix(self.before_mixing(tokens))
        return Nodes(*torch.split(tokens, [part.shape[1] for part in nodes], 1))
