"""Random streams small enough to live in the state: SplitMix64 (Steele, Lea and Flood, 2014)."""

import numpy as np

from ...compiled.jit import kernel
from ...compiled.records import Array

_STEP = np.uint64(0x9E3779B97F4A7C15)
_FIRST = np.uint64(0xBF58476D1CE4E5B9)
_SECOND = np.uint64(0x94D049BB133111EB)


@kernel
def mix(key: int, index: int) -> int:
    """Return the 64 bits at `index` of the stream that starts from `key`."""
    bits = np.uint64(key) + np.uint64(index + 1) * _STEP
    bits = (bits ^ (bits >> np.uint64(30))) * _FIRST
    bits = (bits ^ (bits >> np.uint64(27))) * _SECOND
    return int(bits ^ (bits >> np.uint64(31)))


@kernel
def fraction(key: int, index: int) -> float:
    """Return the bits that `mix` gives as a number in [0, 1)."""
    return float(np.uint64(mix(key, index)) >> np.uint64(11)) / 2.0**53


@kernel
def uniform(stream: Array[int]) -> float:
    """Draw the stream's next number in [0, 1)."""
    drawn = fraction(stream[0], 0)
    stream[0] += int(_STEP)
    return drawn


@kernel
def below(stream: Array[int], count: int) -> int:
    """Draw a whole number from 0 to `count` - 1."""
    return int(uniform(stream) * count)
