"""Which part of the map is in the picture."""

from typing import NamedTuple

import numpy as np

_PADDING = 58 + 40j
"""Room around the outermost stations for their queues and line ends."""
_CLOSEST = 620 + 380j


class Box(NamedTuple):
    """A rectangle, given by its top left corner and its size."""

    corner: complex
    size: complex

    @classmethod
    def around(cls, centre: complex, size: complex) -> "Box":
        """Return the box of this size whose middle is `centre`."""
        return cls(centre - size / 2, size)

    @property
    def centre(self) -> complex:
        """The middle of the box."""
        return self.corner + self.size / 2

    def holds(self, point: complex) -> bool:
        """Return whether `point` is in the box or on its edge."""
        inside = point - self.corner
        return 0 <= inside.real <= self.size.real and 0 <= inside.imag <= self.size.imag


class Camera(NamedTuple):
    """A zoom and a shift that take map units to pixels."""

    zoom: float = 1.0
    """Pixels to a map unit."""
    origin: complex = 0j
    """The pixel of the map's top left corner."""

    def to_screen(self, point: complex) -> complex:
        """Return the pixel at which a point of the map is drawn."""
        return self.origin + point * self.zoom

    def to_map(self, pixel: complex) -> complex:
        """Return the point of the map that is drawn at a pixel."""
        return (pixel - self.origin) / self.zoom


def is_classic(state: np.void) -> bool:
    """Return whether a game follows the `classic` rules."""
    return bool(state["rules"]["classic"]["on"])


def station_points(state: np.void) -> np.ndarray:
    """Return the stations' places in map units, each of which is `scale` of `classic`'s pixels."""
    stations = state["stations"][: state["station_count"]]
    scale = max(1, int(state["rules"]["classic"]["scale"]))
    return np.asarray((stations["x"] + 1j * stations["y"].astype(float)) / scale)


def frame_city(state: np.void, area: Box, time_ms: float | None = None) -> Camera:
    """Fit into `area` every station, and every place where one may open by `time_ms` (by default, now).

    That region grows steadily, so the camera widens without a jolt and needs no memory.
    `classic` shows its whole map from the start.
    """
    rules, city = state["rules"], state["city"]
    if is_classic(state):
        span = complex(rules["width"], rules["height"]) / int(rules["classic"]["scale"])
        zoom = min(area.size.real / span.real, area.size.imag / span.imag)
        return Camera(zoom, area.centre - span / 2 * zoom)
    seconds = (state["time_ms"] if time_ms is None else time_ms) / 1000
    radius = city["spread"] * (rules["start_radius"] + rules["radius_per_second"] * seconds)
    whole = np.array([rules["width"], rules["height"]])
    centre, reach = np.array([city["centre_x"], city["centre_y"]]), radius * whole / whole[1]
    region = np.clip([centre - reach, centre + reach], rules["margin"], whole - rules["margin"])
    points = np.concatenate([region[:, 0] + 1j * region[:, 1], station_points(state)])

    low = complex(points.real.min(), points.imag.min()) - _PADDING
    high = complex(points.real.max(), points.imag.max()) + _PADDING
    span = high - low
    zoom = min(area.size.real / max(span.real, _CLOSEST.real), area.size.imag / max(span.imag, _CLOSEST.imag))
    return Camera(zoom, area.centre - (low + high) / 2 * zoom)
