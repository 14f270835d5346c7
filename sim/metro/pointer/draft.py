"""A line while it is being dragged. The game does not change until the drag ends."""

from dataclasses import dataclass, replace

from ..draw.corridors import Link
from ..draw.network import Route


@dataclass(frozen=True)
class Draft:
    """A line in the middle of a drag.

    It runs through `behind`, the stops `added` by this drag, the pointer, and then `ahead`.
    """

    line: int
    behind: tuple[int, ...]
    added: tuple[int, ...] = ()
    ahead: tuple[int, ...] = ()
    loop: bool = False
    backward: bool = False
    """Whether this order is the reverse of the line's own."""
    closing: bool = False
    """Whether the pointer rests on the far end, so that letting go makes a loop."""

    @classmethod
    def from_end(cls, line: int, route: Route, station: int) -> "Draft":
        """Start to extend a line from its end at `station`."""
        backward = station != route.stops[-1]
        return cls(line, route.stops[::-1] if backward else route.stops, backward=backward)

    @classmethod
    def from_link(cls, link: Link, route: Route) -> "Draft":
        """Start to drag one of a line's links, which puts new stops between its stations."""
        cut = 1 + [Link.between(link.line, a, b) for a, b in route.pairs()].index(link)
        return cls(link.line, route.stops[:cut], ahead=route.stops[cut:], loop=route.loop)

    @property
    def route(self) -> Route:
        """The route that letting go would give the line."""
        stops = self.behind + self.added + self.ahead
        return Route(stops[::-1] if self.backward else stops, self.loop or self.closing)

    @property
    def changed(self) -> bool:
        """Whether the drag has added a stop or closed a loop."""
        return bool(self.added) or self.closing

    @property
    def anchors(self) -> tuple[int, ...]:
        """The stations from which track stretches to the pointer."""
        following = self.ahead[:1] or self.behind[: self.loop]
        return () if self.closing else (self.behind + self.added)[-1:] + following

    def reaching(self, station: int | None) -> "Draft":
        """Return the draft once the pointer has come to `station`, or has left one for open ground."""
        chain = self.behind + self.added
        if station is None:
            return replace(self, closing=False)
        if station == chain[0] and len(chain) > 2 and not self.ahead and not self.loop:
            return replace(self, closing=True)
        if self.added and station == chain[-2]:
            return replace(self, added=self.added[:-1], closing=False)
        if station in chain + self.ahead:
            return replace(self, closing=False)
        return replace(self, added=(*self.added, station), closing=False)


def without_stop(route: Route, station: int) -> Route:
    """Return a route without one station. A loop that is left with two stops becomes a shuttle."""
    stops = tuple(stop for stop in route.stops if stop != station)
    return Route(stops, route.loop and len(stops) > 2)


def opened_at(route: Route, link: Link) -> Route:
    """Return the open route that a loop leaves when one of its links is cut."""
    draft = Draft.from_link(link, route)
    return Route(draft.ahead + draft.behind, False)
