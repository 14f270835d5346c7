"""The course of each link, moved aside where links would lie on top of each other."""

import cmath
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from . import theme
from .shapes import bend

_DIAGONAL = 0.5**0.5
BEARINGS: tuple[complex, ...] = tuple(
    step * 1j**turn for turn in range(4) for step in (1 + 0j, complex(_DIAGONAL, _DIAGONAL))
)
_LEAST_OVERLAP = 3.0


class Link(NamedTuple):
    """One line's track between two stations. The older station has the lower number."""

    line: int
    older: int
    newer: int

    @classmethod
    def between(cls, line: int, a: int, b: int) -> "Link":
        """Return the link of `line` that joins two stations, given in either order."""
        return cls(line, min(a, b), max(a, b))


def corners(older: complex, newer: complex) -> tuple[complex, ...]:
    """Return a link's ends, with its bend between them if it has one. See `engine.geometry`."""
    step = newer - older
    short = min(abs(step.real), abs(step.imag))
    corner = older + complex(short if step.real > 0 else -short, short if step.imag > 0 else -short)
    return (older, newer) if min(abs(corner - older), abs(corner - newer)) < 1e-6 else (older, corner, newer)


def smoothed(course: Sequence[complex]) -> np.ndarray:
    """Return the path through a link's corners, with its bend rounded."""
    if len(course) == 2:
        return np.array(course)
    return np.concatenate([course[:1], bend(course[0], course[1], course[2], theme.BEND_RADIUS), course[2:]])


def bearing_of(step: complex) -> int:
    """Return the index in `BEARINGS` of the direction that is nearest to `step`."""
    return round(float(np.arctan2(step.imag, step.real)) / (np.pi / 4)) % 8


@dataclass(eq=False)
class _Leg:
    """A straight part of a link, measured along and across one of four axes."""

    start: complex
    end: complex
    axis: int
    low: float
    high: float
    across: float
    order: tuple[float, ...]
    shift: float = 0.0

    @property
    def offset(self) -> complex:
        return self.shift * 1j * BEARINGS[self.axis]


def _legs(line: int, course: tuple[complex, ...]) -> list[_Leg]:
    legs = []
    for i in range(len(course) - 1):
        start, end = course[i : i + 2]
        bearing = bearing_of(end - start)
        a, b = start / BEARINGS[bearing % 4], end / BEARINGS[bearing % 4]
        across = round(a.imag, 3)
        # The link that turns off soonest lies outermost on the side to which it turns, so that none cross.
        far_end = course[0 if i else -1] / BEARINGS[bearing % 4]
        side = np.sign(round(far_end.imag - across, 2))
        order = (across, round(side / max(abs(end - start), 1e-6), 9), line if bearing < 4 else -line)
        legs.append(_Leg(start, end, bearing % 4, min(a.real, b.real), max(a.real, b.real), across, order))
    return legs


def _spread(legs: list[_Leg]) -> None:
    """Push parallel legs apart, and centre each bundle on the corridor that it shares."""
    legs.sort(key=lambda leg: leg.order)
    bundles = {leg: [leg] for leg in legs}
    for i, leg in enumerate(legs):
        for other in legs[:i]:
            needed = other.across + other.shift + theme.TRACK_PITCH - leg.across
            if needed > 0 and min(leg.high, other.high) - max(leg.low, other.low) > _LEAST_OVERLAP:
                leg.shift = max(leg.shift, needed)
                if bundles[leg] is not bundles[other]:
                    bundle = bundles[leg] + bundles[other]
                    bundles.update(dict.fromkeys(bundle, bundle))
    middles = [max(member.shift for member in bundles[leg]) / 2 for leg in legs]
    for leg, middle in zip(legs, middles, strict=True):
        leg.shift -= middle


def _rejoined(legs: list[_Leg]) -> tuple[complex, ...]:
    first, last = legs[0], legs[-1]
    start, end = first.start + first.offset, last.end + last.offset
    if first is last:
        return start, end
    out, back = first.end - first.start, last.start - last.end
    crossing = (out.conjugate() * back).imag
    share_out = ((end - start).conjugate() * back).imag / crossing
    share_back = ((end - start).conjugate() * out).imag / crossing
    corner = start + out * share_out
    # A shift can swallow a short leg whole.
    if share_out <= 0:
        return first.start + last.offset, end
    return (start, last.end + first.offset) if share_back <= 0 else (start, corner, end)


def courses(stations: Sequence[complex], links: Sequence[Link]) -> dict[Link, tuple[complex, ...]]:
    """Return each link's corners from its older station to its newer, with parallel track moved apart."""
    legs = {link: _legs(link.line, corners(stations[link.older], stations[link.newer])) for link in links}
    for axis in range(4):
        _spread([leg for pair in legs.values() for leg in pair if leg.axis == axis])
    return {link: _rejoined(pair) for link, pair in legs.items()}


def straight_courses(stations: Sequence[complex], links: Sequence[Link]) -> dict[Link, tuple[complex, ...]]:
    """Return `courses` for track without bends, where only links with the same ends share a corridor."""
    bundles = defaultdict(list)
    for link in links:
        bundles[link.older, link.newer].append(link)
    found: dict[Link, tuple[complex, ...]] = {}
    for (older, newer), bundle in bundles.items():
        start, end = stations[older], stations[newer]
        across = cmath.rect(theme.TRACK_PITCH, cmath.phase(end - start) + cmath.pi / 2)
        for i, link in enumerate(bundle):
            shift = (i - (len(bundle) - 1) / 2) * across
            found[link] = start + shift, end + shift
    return found
