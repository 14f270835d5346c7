"""Colours, and the sizes of things on the map in map units."""

Colour = tuple[int, int, int]

GROUND: Colour = (247, 244, 237)
WATER: Colour = (199, 226, 238)
SHALLOWS: Colour = (224, 236, 239)
PAPER: Colour = (255, 255, 255)
INK: Colour = (45, 42, 48)
SOFT_INK: Colour = (116, 111, 112)
FAINT: Colour = (218, 213, 204)
ALARM: Colour = (190, 22, 54)

# Six of Okabe and Ito's colours. Their yellow vanishes on this ground, so Paul Tol's indigo stands in.
LINES: tuple[Colour, ...] = (
    (213, 94, 0),
    (0, 114, 178),
    (236, 170, 10),
    (0, 158, 115),
    (204, 121, 167),
    (86, 180, 233),
    (51, 34, 136),
)
LINE_NAMES = ("red", "blue", "yellow", "green", "pink", "sky", "indigo")

TRACK_WIDTH = 7.0
TRACK_PITCH = 7.8
"""From one line's middle to the next, where they share a corridor."""
BEND_RADIUS = 22.0
END_LENGTH = 27.0
END_WIDTH = 20.0
DASH = 5.5
PASSING_GAP = 19.0
"""Track breaks off this far from a station that it runs through without stopping."""

STATION_RADIUS = 10.5
INTERCHANGE_RADIUS = 19.0
STATION_OUTLINE = 3.4
RING_RADIUS = 20.5

SEAT_PITCH = 9.2
"""From one waiting passenger to the next."""
QUEUE_COLUMNS, QUEUE_ROWS = 4, 3
CAR_LENGTH, CAR_WIDTH, CAR_GAP = 28.0, 16.5, 2.5


def mixed(colour: Colour, other: Colour, share: float) -> Colour:
    """Return `colour` with `share` of `other` stirred in."""
    red, green, blue = (round(a + (b - a) * share) for a, b in zip(colour, other, strict=True))
    return red, green, blue
