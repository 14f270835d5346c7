"""Which part of the map is in the picture."""

from typing import NamedTuple

import numpy as np

_PADDING = 58 + 40j
"""Room around the outermost stations for their queues and line ends."""
_CLOSEST = 620 + 380j


class Box(NamedTuple):
    corner: complex
    size: complex

    @classmethod
    def around(cls, centre: complex, size: complex) -> "Box":
        return cls(centre - size / 2, size)

    @property
    def centre(self) -> complex:
        return self.corner + self.size / 2

    def holds(self, point: complex) -> bool:
        inside = point - self.corner
        return 0 <= inside.real <= self.size.real and 0 <= inside.imag <= self.size.imag


class Camera(NamedTuple):
    zoom: float = 1.0
    """Pixels to a map unit."""
    origin: complex = 0j
    """The pixel of the map's top left corner."""

    def to_screen(self, point: complex) -> complex:
        return self.origin + point * self.zoom

    def to_map(self, pixel: complex) -> complex:
        return (pixel - self.origin) / self.zoom


def is_classic(state: np.void) -> bool:
    return bool(state["rules"]["classic"]["on"])


def station_points(state: np.void) -> np.ndarray:
    """In map units, of which `classic` has one for each `scale` of its pixels."""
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
