"""Scoring every line with every station:

    logits[b, l, s] = relu(pairs[b, l, s] @ first + lines[b, l] + stations[b, s]) @ second + bias[b, l]

In torch the hidden layer is the largest tensor in the network by far, and moving it through memory takes a
third of the time. On a CPU two kernels do the same sums in registers, and skip the padding.
"""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from ..sim.actions.space import PAIR_ACTIONS
from ..sim.compiled.jit import entry, kernel
from ..sim.compiled.lanes import WIDTH, Lanes, every, if_at_most, load, store
from ..sim.compiled.records import local

_TINY = 1e-30
_SCRATCH = np.dtype([("row", np.float32, WIDTH)])


def score_pairs_plainly(
    pairs: Tensor, lines: Tensor, stations: Tensor, first: Tensor, second: Tensor, bias: Tensor
) -> Tensor:
    return (pairs @ first + lines[:, :, None] + stations[:, None]).relu() @ second + bias[:, :, None]


@kernel
def _hidden(pair: Any, start: Lanes, first: Any) -> Lanes:
    """Eight hidden units, after the ReLU. Two running sums keep the processor's adders busy."""
    this, other = start, every(0)
    for f in range(len(pair.x)):
        this, other = other, this + every(pair.x[f]) * load(first.x[f])
    return if_at_most(every(0), this + other, this + other)


@entry
def _forward(pairs: Any, inputs: Any, real: Any, out: Any) -> None:
    lines, stations, first, second, bias = inputs
    row = local(_SCRATCH).row
    for b in range(pairs.shape[0]):
        for k in range(pairs.shape[1]):
            for s in range(pairs.shape[2]):
                logits = every(0)
                for block in range(len(first) if real[b, k, s] else 0):
                    start = load(lines[b, k, block]) + load(stations[b, s, block])
                    store(row, _hidden(pairs[b, k, s], start, first[block]))
                    part = every(0)
                    for unit in range(WIDTH):
                        part = part + every(row[unit]) * load(second[block, unit])
                    logits = logits + part
                store(row, logits)
                for a in range(PAIR_ACTIONS):
                    out[b, k, s, a] = row[a] + bias[b, k, a]


@entry
def _backward(pairs: Any, inputs: Any, real: Any, d_out: Any, gradients: Any) -> None:
    lines, stations, first, second = inputs
    d_lines, d_stations, d_first, d_second, d_bias = gradients
    for b in range(pairs.shape[0]):
        for k in range(pairs.shape[1]):
            for s in range(pairs.shape[2]):
                if not real[b, k, s]:
                    continue
                pair, d_logits = pairs[b, k, s], d_out[b, k, s]
                for a in range(PAIR_ACTIONS):
                    d_bias[b, k, a] += d_logits[a]
                for block in range(len(first)):
                    hidden = _hidden(
                        pair, load(lines[b, k, block]) + load(stations[b, s, block]), first[block]
                    )
                    d_hidden, d_rows = every(0), d_first[block].x
                    for a in range(PAIR_ACTIONS):
                        d_hidden = d_hidden + every(d_logits[a]) * load(second[block, a])
                        store(d_second[block, a], load(d_second[block, a]) + every(d_logits[a]) * hidden)
                    d_hidden = if_at_most(every(_TINY), hidden, d_hidden)
                    store(d_lines[b, k, block], load(d_lines[b, k, block]) + d_hidden)
                    store(d_stations[b, s, block], load(d_stations[b, s, block]) + d_hidden)
                    for f in range(len(pair.x)):
                        store(d_rows[f], load(d_rows[f]) + every(pair.x[f]) * d_hidden)


def _blocks(tensor: Tensor) -> Tensor:
    """The last axis, cut into blocks of eight."""
    return tensor.detach().contiguous().view(*tensor.shape[:-1], -1, WIDTH)


def _by_block(matrix: Tensor) -> Tensor:
    """(n, hidden) as (blocks, n, 8)."""
    return _blocks(matrix).transpose(0, 1).contiguous()


def _fixed(tensor: Tensor, axes: int) -> np.ndarray:
    """The last axes as a record's field `x`. Their sizes are then part of the type, and loops unroll."""
    return tensor.flatten(-axes).numpy().view([("x", np.float32, tuple(tensor.shape[-axes:]))])[..., 0]


class _Fused(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, real: Tensor, pairs: Tensor, *inputs: Tensor) -> Tensor:
        lines, stations, first, second, bias = (each.detach() for each in inputs)
        ctx.inputs = (_blocks(lines).numpy(), _blocks(stations).numpy(), _fixed(_by_block(first), 2))
        ctx.real, ctx.pairs, ctx.second = real.numpy(), _fixed(pairs, 1), second
        wide = nn.functional.pad(second, (0, WIDTH - PAIR_ACTIONS)).contiguous().view(-1, WIDTH, WIDTH)
        out = pairs.new_empty((*real.shape, PAIR_ACTIONS))
        _forward(ctx.pairs, (*ctx.inputs, wide.numpy(), bias.contiguous().numpy()), ctx.real, out.numpy())
        return out

    @staticmethod
    def backward(ctx: Any, d_out: Tensor) -> tuple[Tensor | None, ...]:
        inputs = (*ctx.inputs, _by_block(ctx.second.T).numpy())
        gradients = (*map(np.zeros_like, inputs), np.zeros((*d_out.shape[:2], PAIR_ACTIONS), np.float32))
        _backward(ctx.pairs, inputs, ctx.real, d_out.contiguous().numpy(), gradients)
        d_lines, d_stations, d_first, d_second, d_bias = (
            torch.from_numpy(each["x"] if each.dtype.names else each) for each in gradients
        )
        d_first, d_second = (each.transpose(0, 1).flatten(1) for each in (d_first, d_second))
        return None, None, d_lines.flatten(-2), d_stations.flatten(-2), d_first, d_second.T, d_bias


def score_pairs(real: Tensor, pairs: Tensor, *inputs: Tensor) -> Tensor:
    """As `score_pairs_plainly` wherever (B, L, S) `real` is set. `pairs` gets no gradient."""
    if pairs.device.type != "cpu":
        return score_pairs_plainly(pairs, *inputs)
    logits: Tensor = _Fused.apply(real, pairs.contiguous(), *inputs)  # type: ignore[no-untyped-call]
    return logits
