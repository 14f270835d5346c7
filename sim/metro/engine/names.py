"""The game's sizes and enumerations. Safe to import without Numba."""

from enum import IntEnum

MAX_STATIONS = 50
MAX_LINES = 7
MAX_TRAINS = 32
MAX_QUEUE = 60
MAX_WATER_POINTS = 256
MAX_WATERS = 16
SHAPES = 7
COMMON_SHAPES = 3
OFFERS = 2
CLASSIC_STATIONS = 20
CLASSIC_LINES = 4
CLASSIC_QUEUE = 12
CLASSIC_SEATS = 6

NONE = -1
"""No station, line, train or slot."""
NEVER = 2**31 - 1
"""A time in milliseconds that does not come."""
FORWARD, BACKWARD = 0, 1
"""A train's direction along its line's list of stops."""


class Shape(IntEnum):
    """The shape of a station, and the one that a passenger wants to reach."""

    CIRCLE = 0
    TRIANGLE = 1
    SQUARE = 2
    PENTAGON = 3
    DIAMOND = 4
    STAR = 5
    CROSS = 6


CLASSIC_COMMON_SHAPES = sum(1 << shape for shape in (Shape.CIRCLE, Shape.TRIANGLE, Shape.SQUARE, Shape.CROSS))
"""A bit for each."""


class Upgrade(IntEnum):
    """What a week's offer can hold."""

    NOTHING = 0
    LINE = 1
    CARRIAGE = 2
    TUNNELS = 3
    INTERCHANGE = 4


class Phase(IntEnum):
    """What a train is doing."""

    UNUSED = 0
    RUNNING = 1
    STANDING = 2
    RETURNING = 3  # off the map, on its way to the stock


class Ending(IntEnum):
    """Whether a game is still being played, and otherwise how it was lost."""

    PLAYING = 0
    OVERCROWDED = 1  # a station's timer ran out; under `classic`, passengers were overdue
    QUEUE_FULL = 2


class Signal(IntEnum):
    """Bits for what happened in one millisecond."""

    STATION = 1
    WEEK = 2
    STOCK = 4
    CROWDING = 8
    TICK = 16
    DELIVERY = 32


PAUSES = int(Signal.STATION | Signal.WEEK | Signal.STOCK | Signal.CROWDING | Signal.TICK)
"""The signals at which a program is asked to play."""


class Refusal(IntEnum):
    """Why a move is illegal. The name, in lower case and with spaces, is the message for a person."""

    ALLOWED = 0
    THE_GAME_IS_OVER = 1
    CHOOSE_AN_UPGRADE_FIRST = 2
    NO_SUCH_OFFER = 3
    NO_SUCH_LINE = 4
    NO_SUCH_STATION = 5
    NO_LINE_LEFT = 6
    NO_TUNNEL_LEFT = 7
    NO_TRAIN_LEFT = 8
    NO_CARRIAGE_LEFT = 9
    NO_INTERCHANGE_LEFT = 10
    TOO_FEW_STOPS = 11
    ALREADY_ON_THE_LINE = 12
    NOT_ON_THE_LINE = 13
    A_LOOP_HAS_NO_ENDS = 14
    NOTHING_TO_UNTANGLE = 15
    THE_LINE_IS_FULL = 16
    THE_LINE_HAS_NO_TRAIN = 17
    THE_LINE_HAS_NO_CARRIAGE = 18
    ALREADY_AN_INTERCHANGE = 19
    ITS_TRAINS_ARE_NOT_BACK_YET = 20
    LINES_ARE_NOT_FOR_SALE = 21
    TOO_FEW_CREDITS = 22
    A_LINE_KEEPS_ITS_TRAIN = 23
    LINES_ARE_BOUGHT_IN_ORDER = 24
    NOT_A_WELL_FORMED_ACTION = 25
