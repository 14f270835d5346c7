"""An env's spaces as plain arrays: one column for each leaf of its observations, and one for its actions."""

import math
import re
from collections.abc import Iterator, Mapping
from typing import Any, Literal, Self

import numpy as np
from gymnasium import spaces
from pydantic import Field, model_validator

from ...store.errors import HeadwayError
from ...store.settings import Settings

MOST_VALUES = 1 << 15
"""In one observation. It admits 96 x 96 in colour, and four stacked frames of 84 x 84."""
MOST_CHOICES = 1 << 17
MASK = "action_mask"
_SMALLEST_IMAGE = 5
_Path = tuple[str | int, ...]
_Dtype = Literal["bool", "uint8", "int8", "int16", "int32", "int64", "float32", "float64"]
_STORED_AS = {"float16": "float32", "uint16": "int32", "uint32": "int64", "uint64": "int64"}


class Leaf(Settings):
    """One array of an observation, or an action. Bounds are flat lists, with None where there is none."""

    model_config = Settings.model_config | {"str_strip_whitespace": False}

    name: str
    path: _Path = ()
    """The keys and indices that lead to it through `Dict` and `Tuple` spaces."""
    kind: Literal["numbers", "image", "choices"]
    shape: tuple[int, ...]
    dtype: _Dtype
    counts: tuple[int, ...] = ()
    """For choices, how many values each entry has."""
    starts: tuple[int, ...] = ()
    low: tuple[float | None, ...] = ()
    """For a continuous action."""
    high: tuple[float | None, ...] = ()

    @model_validator(mode="after")
    def _fits(self) -> Self:
        lengths = {len(self.counts), len(self.starts)} if self.kind == "choices" else {self.size}
        if min((*self.shape, *self.counts), default=1) < 1 or lengths != {self.size}:
            raise ValueError("has an empty or ill-shaped space")
        if self.size > MOST_VALUES or sum(self.counts) > MOST_CHOICES:
            raise ValueError(
                f"is over the limit of {MOST_VALUES:,} values or {MOST_CHOICES:,} choices; "
                "shrink it with a wrapper, such as ResizeObservation"
            )
        return self

    @property
    def size(self) -> int:
        """The number of values in it."""
        return math.prod(self.shape)

    def bounds(self) -> tuple[np.ndarray, np.ndarray]:
        """Return the least and the greatest value of each entry, in its shape."""
        if self.kind == "choices":
            return np.reshape(self.starts, self.shape), np.add(self.starts, self.counts).reshape(
                self.shape
            ) - 1
        low, high = (
            np.reshape([missing if each is None else each for each in side or [None] * self.size], self.shape)
            for side, missing in ((self.low, -np.inf), (self.high, np.inf))
        )
        return low, high

    def space(self) -> spaces.Space[Any]:
        """Return a space of the arrays that stand for it."""
        low, high = self.bounds()
        if self.kind == "choices" and self.shape:
            return spaces.MultiDiscrete(high - low + 1, start=low)
        if self.kind == "choices":
            return spaces.Discrete(self.counts[0], start=self.starts[0])
        if self.kind == "image":
            return spaces.Box(0, 255, self.shape, np.uint8)
        return spaces.Box(-np.inf, np.inf, self.shape, np.float32)


def _is_image(shape: tuple[int, ...], dtype: np.dtype[Any]) -> bool:
    """It has two sides of some length, and perhaps channels and stacked frames."""
    sides = sum(side >= _SMALLEST_IMAGE for side in shape)
    return sides >= 2 and (len(shape) in (3, 4) or (len(shape) == 2 and dtype.itemsize == 1))


def _leaf(space: spaces.Space[Any], name: str, path: _Path = (), *, action: bool = False) -> Leaf:
    found: dict[str, Any] = {"name": name, "path": path, "shape": space.shape}
    match space:
        case spaces.Discrete():
            found |= {"kind": "choices", "counts": [int(space.n)], "starts": [int(space.start)]}
        case spaces.MultiDiscrete():
            found |= {"kind": "choices", "counts": space.nvec.ravel().tolist()}
            found["starts"] = space.start.ravel().tolist()
        case spaces.MultiBinary() if action:
            size = math.prod(space.shape)
            found |= {"kind": "choices", "counts": [2] * size, "starts": [0] * size}
        case spaces.Box() if action and space.dtype.kind == "f":
            for side in ("low", "high"):  # some envs give the largest float for no bound
                found[side] = [
                    each if abs(each) < 1e30 else None for each in getattr(space, side).ravel().tolist()
                ]
            found |= {"kind": "numbers", "dtype": "float32"}
        case spaces.Box() | spaces.MultiBinary() if not action:
            dtype = np.dtype(space.dtype)
            found["kind"] = "image" if _is_image(space.shape, dtype) else "numbers"
            found["dtype"] = _STORED_AS.get(dtype.name, dtype.name)
        case _:
            known = (
                "Discrete, MultiDiscrete or a Box of floats" if action else "Box, Discrete or MultiDiscrete"
            )
            raise HeadwayError(
                f"the env's {name} is a {type(space).__name__}, which Headway cannot learn with; "
                f"wrap the env to {'make it' if action else 'leave that out, or to make it'} {known}"
            )
    return Leaf.parse({"dtype": "int64"} | found, f"the env's {name}")


def _walk(space: spaces.Space[Any], path: _Path = ()) -> Iterator[tuple[_Path, spaces.Space[Any]]]:
    if isinstance(space, spaces.Dict | spaces.Tuple):
        parts = space.spaces.items() if isinstance(space, spaces.Dict) else enumerate(space.spaces)
        for key, part in parts:
            yield from _walk(part, (*path, key))
    else:
        yield path, space


class Layout(Settings):
    """The columns of an env. A checkpoint stores this, so that its network can be built without the env."""

    observations: tuple[Leaf, ...] = Field(min_length=1, max_length=256)
    action: Leaf
    masked: bool = False

    @staticmethod
    def of(observation_space: spaces.Space[Any], action_space: spaces.Space[Any], masked: bool) -> "Layout":
        """Describe an env's spaces, or raise an error for the user if one is not supported."""
        leaves: dict[str, Leaf] = {}
        for path, space in _walk(observation_space):
            name = ".".join(["observation", *(re.sub(r"\W", "_", str(key), flags=re.ASCII) for key in path)])
            name += f"_{len(leaves)}" * (name.lower() in leaves)
            leaves[name.lower()] = _leaf(space, name, path)
        action = _leaf(action_space, "action", action=True)
        values = {"observations": list(leaves.values()), "action": action}
        return Layout.parse(values | {"masked": masked and action.kind == "choices"}, "the env's spaces")

    @property
    def has_images(self) -> bool:
        """Whether any part of an observation is an image."""
        return any(leaf.kind == "image" for leaf in self.observations)

    def columns(self) -> list[tuple[str, str, tuple[int, ...]]]:
        """Return the name, the dtype and the shape of each array that a network reads."""
        mask = [(MASK, "bool", (sum(self.action.counts),))] * self.masked
        return [*((leaf.name, leaf.dtype, leaf.shape) for leaf in self.observations), *mask]

    def nested(self, values: Any, dictionary: Any = dict, sequence: Any = tuple) -> Any:
        """Take a value for each leaf, by its name, and return them nested as the env's observations are."""

        def build(leaves: list[Leaf], depth: int) -> Any:
            if len(leaves[0].path) == depth:
                return values[leaves[0].name]
            keys = dict.fromkeys(leaf.path[depth] for leaf in leaves)
            parts = {
                key: build([leaf for leaf in leaves if leaf.path[depth] == key], depth + 1) for key in keys
            }
            return sequence(parts.values()) if list(keys) == list(range(len(keys))) else dictionary(parts)

        return build(list(self.observations), 0)

    def check_is(self, other: "Layout", name: str) -> None:
        """Raise an error for the user unless these are the spaces of `other`, which is called `name`."""
        if self != other:
            raise HeadwayError(
                f"{name} is for other spaces or masks ({other.words()}) than this env has ({self.words()}); "
                "give its own env"
            )

    def words(self, *, whole: bool = False) -> str:
        """Describe the spaces in a line, which is cut short unless it is wanted `whole`."""
        sizes = (f"{leaf.name} {leaf.counts or leaf.shape}" for leaf in (*self.observations, self.action))
        return ", ".join(sizes)[: None if whole else 120] + ", masked" * self.masked


def part_of(observation: Any, leaf: Leaf) -> Any:
    """Return a leaf's part of an observation, or of a batch of them."""
    for key in leaf.path:
        observation = observation[key]
    return observation


def check_observations(layout: Layout, arrays: Mapping[str, np.ndarray] | np.ndarray) -> None:
    """Raise `ValueError` with a column's name and its fault, if it holds what no network could read."""
    for leaf in layout.observations:
        values = arrays[leaf.name]
        if leaf.dtype.startswith("float") and not np.isfinite(values).all():
            raise ValueError(leaf.name, "holds a NaN or an infinity")
        if leaf.kind == "choices" and outside(leaf, values).any():
            raise ValueError(leaf.name, "holds a value outside its space")


def outside(leaf: Leaf, values: np.ndarray) -> np.ndarray:
    """Return whether each of a batch of choices has an entry outside its space."""
    offsets = values.reshape(len(values), leaf.size) - np.array(leaf.starts)
    return np.asarray(((offsets < 0) | (offsets >= np.array(leaf.counts))).any(1))


def forbidden(action: Leaf, masks: np.ndarray, actions: np.ndarray) -> np.ndarray:
    """Return whether (B, choices) masks forbid any entry of each of B actions."""
    firsts = np.cumsum([0, *action.counts[:-1]]) - np.array(action.starts)
    return np.asarray(~np.take_along_axis(masks, actions.reshape(len(masks), action.size) + firsts, 1).all(1))
