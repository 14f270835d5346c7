"""Scoring every line with every station:

    logits[b, l, s] = relu(pairs[b, l, s] @ first + lines[b, l] + stations[b, s]) @ second

In torch the hidden layer is the largest tensor in the network by far, and moving it through memory takes a
third of the time. On a CPU two kernels do the same sums in registers, and skip the padding.
"""

from typing import Any

import torch
from torch import Tensor, nn

from ..sim.compiled.jit import entry, kernel
from ..sim.compiled.lanes import WIDTH, Lanes, every, if_at_most, load, store

_TINY = 1e-30


def score_pairs_plainly(
    pairs: Tensor, lines: Tensor, stations: Tensor, first: Tensor, second: Tensor
) -> Tensor:
    return (pairs @ first + lines[:, :, None] + stations[:, None]).relu() @ second


@kernel
def _hidden(features: Any, line: Any, station: Any, first: Any, block: int) -> Lanes:
    """Eight hidden units, after the ReLU. Two running sums keep the processor's adders busy."""
    even, odd = load(line[block]), load(station[block])
    for f in range(0, len(features) - 1, 2):
        even = even + every(features[f]) * load(first[block, f])
        odd = odd + every(features[f + 1]) * load(first[block, f + 1])
    if len(features) % 2:
        even = even + every(features[-1]) * load(first[block, -1])
    return if_at_most(every(0), even + odd, even + odd)


@entry
def _forward(
    pairs: Any, lines: Any, stations: Any, first: Any, second: Any, real: Any, out: Any, row: Any
) -> None:
    for b in range(pairs.shape[0]):
        for k in range(pairs.shape[1]):
            for s in range(pairs.shape[2]):
                logits = every(0)
                for block in range(len(first) if real[b, k, s] else 0):
                    store(row, _hidden(pairs[b, k, s], lines[b, k], stations[b, s], first, block))
                    part = every(0)
                    for unit in range(WIDTH):
                        part = part + every(row[unit]) * load(second[block, unit])
                    logits = logits + part
                store(out[b, k, s], logits)


@entry
def _backward(pairs: Any, inputs: Any, real: Any, d_out: Any, gradients: Any) -> None:
    lines, stations, first, second = inputs
    d_lines, d_stations, d_first, d_second = gradients
    for b in range(pairs.shape[0]):
        for k in range(pairs.shape[1]):
            for s in range(pairs.shape[2]):
                features, d_logits = pairs[b, k, s], d_out[b, k, s]
                for block in range(len(first) if real[b, k, s] else 0):
                    hidden = _hidden(features, lines[b, k], stations[b, s], first, block)
                    d_hidden = every(0)
                    for a in range(len(d_logits)):
                        d_hidden = d_hidden + every(d_logits[a]) * load(second[block, a])
                        store(d_second[block, a], load(d_second[block, a]) + every(d_logits[a]) * hidden)
                    d_hidden = if_at_most(every(_TINY), hidden, d_hidden)
                    store(d_lines[b, k, block], load(d_lines[b, k, block]) + d_hidden)
                    store(d_stations[b, s, block], load(d_stations[b, s, block]) + d_hidden)
                    for f in range(len(features)):
                        store(d_first[block, f], load(d_first[block, f]) + every(features[f]) * d_hidden)


def _blocks(tensor: Tensor) -> Tensor:
    """The last axis, cut into blocks of eight."""
    return tensor.detach().contiguous().unflatten(-1, (-1, WIDTH))


def _by_block(matrix: Tensor) -> Tensor:
    """(n, hidden) as (blocks, n, 8)."""
    return _blocks(matrix).transpose(0, 1).contiguous()


class _Fused(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, real: Tensor, pairs: Tensor, *inputs: Tensor) -> Tensor:
        lines, stations, first, second = inputs
        ctx.save_for_backward(real, pairs, *inputs)
        out = pairs.new_empty((*pairs.shape[:3], WIDTH))
        padded = (
            nn.functional.pad(second.detach(), (0, WIDTH - second.shape[1]))
            .contiguous()
            .view(-1, WIDTH, WIDTH)
        )
        arrays = (
            pairs,
            _blocks(lines),
            _blocks(stations),
            _by_block(first),
            padded,
            real,
            out,
            out.new_empty(WIDTH),
        )
        _forward(*(array.numpy() for array in arrays))
        return out[..., : second.shape[1]]

    @staticmethod
    def backward(ctx: Any, d_out: Tensor) -> tuple[Tensor | None, ...]:
        real, pairs, lines, stations, first, second = ctx.saved_tensors
        inputs = (_blocks(lines), _blocks(stations), _by_block(first), _by_block(second.T))
        d_lines, d_stations, d_first, d_second = gradients = [torch.zeros_like(each) for each in inputs]
        arrays = [tuple(each.numpy() for each in group) for group in (inputs, gradients)]
        _backward(pairs.numpy(), arrays[0], real.numpy(), d_out.contiguous().numpy(), arrays[1])
        d_first, d_second = (each.transpose(0, 1).flatten(1) for each in (d_first, d_second))
        return None, None, d_lines.flatten(-2), d_stations.flatten(-2), d_first, d_second.T.contiguous()


def score_pairs(real: Tensor, pairs: Tensor, *inputs: Tensor) -> Tensor:
    """As `score_pairs_plainly` wherever (B, L, S) `real` is set. `pairs` gets no gradient."""
    if pairs.device.type != "cpu":
        return score_pairs_plainly(pairs, *inputs)
    logits: Tensor = _Fused.apply(real, pairs.contiguous(), *inputs)  # type: ignore[no-untyped-call]
    return logits
