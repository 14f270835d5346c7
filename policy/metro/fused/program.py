"""Writing a module down as steps, and running those as one differentiable torch operation."""

import functools
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from ....sim.compiled.products import NARROW, aligned
from .packing import TABLES, Edges, Packed, Table
from .steps import GAMES_AT_ONCE, SLAB, STEP, Do, Work, backward, forward

_PADDING = np.zeros(1, np.float32)


class Program:
    """A module's forward pass, recorded as a list of steps for the fused kernels.

    A slab is a matrix of activations, with a row for each row of one `Table`. The methods add steps, and take
    and return the numbers of slabs. A `Table` is the number of the slab of its own features.
    """

    def __init__(self, module: nn.Module, feature_counts: list[int]) -> None:
        self._slabs = [(table, count, count) for table, count in enumerate(feature_counts)]
        self._steps: list[tuple[int, ...]] = []
        self._places: list[int] = []  # in the flat parameters, of each number that the kernels read
        self._transposed: list[int] = []
        self._numbers: dict[Tensor, np.ndarray] = {}
        self._size = 0
        for parameter in module.parameters():
            self._numbers[parameter] = self._size + np.arange(parameter.numel()).reshape(parameter.shape)
            self._size += parameter.numel()

    def _step(self, do: Do, out: int, source: int = 0, other: int = 0, weights: Any = None) -> int:
        self._steps.append((do, out, source, other, len(self._places), len(self._transposed)))
        for places, matrix in ((self._places, np.transpose(weights)), (self._transposed, weights)):
            if weights is not None:
                padding = [(0, 0)] * (matrix.ndim - 1) + [(0, -matrix.shape[-1] % NARROW)]
                places += np.pad(matrix, padding, constant_values=self._size).ravel().tolist()
        return out

    def _slab(self, table: int, width: int) -> int:
        self._slabs.append((table, width, width + -width % NARROW))
        return len(self._slabs) - 1

    def linear(self, layer: nn.Linear, *sources: int, rows: slice = slice(None)) -> int:
        """Apply `layer` to the concatenated sources. `rows` picks which of its outputs are computed."""
        weights, skip = self._numbers[layer.weight][rows], 0
        bias = None if layer.bias is None else self._numbers[layer.bias][rows]
        out = self._slab(self._slabs[sources[0]][0], len(weights))
        self._step(Do.START, out, other=bias is not None, weights=bias)
        for source in sources:
            width = self._slabs[source][1]
            self._step(Do.LINEAR, out, source, weights=weights[:, skip : skip + width])
            skip += width
        return out

    def carry(self, source: int, edges: Edges, into: int | None = None, *, do: Do = Do.CARRY) -> int:
        """Send the rows of `source` along `edges`, and add them to the slab `into`, or to a new one."""
        if into is None:
            into = self._step(Do.START, self._slab(Table[edges.name.split("_")[-1]], self._slabs[source][1]))
        return self._step(do, into, source, edges)

    def largest(self, source: int, edges: Edges) -> int:
        """Max-pool the rows of `source` along `edges`. They must never be negative."""
        return self.carry(source, edges, do=Do.LARGEST)

    def relu(self, slab: int, plus: int | None = None) -> int:
        """Apply a ReLU to `slab` in place, or with `plus` return a new slab of plus + relu(slab)."""
        if plus is None:
            return self._step(Do.RELU, slab)
        return self._step(Do.ADD_RELU, self._slab(*self._slabs[slab][:2]), slab, plus)

    def emit(self, slab: int) -> None:
        """Copy a slab's rows to their columns of the program's result."""
        self._step(Do.EMIT, slab)

    @functools.cached_property
    def _arrays(self) -> dict[str, np.ndarray]:
        places, slabs = np.array(self._places), np.array(self._slabs, SLAB)
        homes = np.zeros(self._size + 1, np.int64)
        homes[places] = np.arange(len(places))
        return {
            "slabs": slabs,
            "steps": np.array(self._steps, STEP),
            "places": places,
            "transposed": np.array(self._transposed),
            "homes": homes,
            "row_sizes": np.bincount(slabs["table"][TABLES:], slabs["padded"][TABLES:], TABLES).astype(int),
        }

    def _work(self, packed: Packed, weights: np.ndarray, places: str, *, keep: bool) -> Work:
        arrays = self._arrays
        ends = arrays["row_sizes"] @ packed.first_row
        memory = aligned(ends[-1] if keep else GAMES_AT_ONCE * np.diff(ends).max())
        laid_out = weights.take(arrays[places], out=aligned(len(arrays[places])), mode="clip")
        return Work(arrays["slabs"], arrays["steps"], np.zeros(len(arrays["slabs"]), int), memory, laid_out)

    def __call__(self, module: nn.Module, packed: Packed, columns: int) -> Tensor:
        """Run the steps with `module`'s weights, and return (B, columns), zero where no row is emitted."""
        parameters = list(module.parameters())
        keep = torch.is_grad_enabled() and any(each.requires_grad for each in parameters)
        result: Tensor = _Run.apply(self, packed, columns, keep, *parameters)  # type: ignore[no-untyped-call]
        return result


class _Run(torch.autograd.Function):
    """NumPy joins and splits the parameters. torch would hand the GIL to another thread for each one."""

    @staticmethod
    def forward(
        ctx: Any, program: Program, packed: Packed, columns: int, keep: bool, *parameters: Tensor
    ) -> Tensor:
        weights = np.concatenate([*(each.numpy(force=True) for each in parameters), _PADDING], axis=None)
        work = program._work(packed, weights, "places", keep=keep)
        result = torch.zeros(packed.first_row.shape[1] - 1, columns)
        forward(work, packed, keep, result.numpy())
        ctx.saved = program, packed, weights, work.memory
        return result

    @staticmethod
    def backward(ctx: Any, d_result: Tensor) -> tuple[Tensor | None, ...]:
        program, packed, weights, memory = ctx.saved
        work = program._work(packed, weights, "transposed", keep=False)
        d = work._replace(weights=aligned(len(program._arrays["places"])))
        d.weights[:] = 0
        backward(work._replace(memory=memory), packed, d, d_result.contiguous().numpy())
        flat = d.weights.take(program._arrays["homes"], mode="clip")
        parts = (flat[each.item(0) :][: each.size].reshape(each.shape) for each in program._numbers.values())
        return None, None, None, None, *map(torch.from_numpy, parts)
