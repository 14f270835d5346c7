"""The colony's colours. Energy is always gold, and the controller's progress is always blue."""

from ...metro.draw.theme import INK, LINES, SOFT_INK, Colour, mixed

PLAIN: Colour = (255, 254, 250)
WALL: Colour = (214, 207, 195)
WALL_EDGE: Colour = (196, 188, 175)
SWAMP: Colour = (211, 232, 206)
ROAD: Colour = (150, 148, 156)

WORK, PROGRESS, ENERGY, RAMPART, CLAIM, SITE, _ = LINES
MOVE = INK
DEAD_WEIGHT = mixed(SOFT_INK, PLAIN, 0.35)
"""The parts that would fight, and so only add weight."""
EMPTY_TRAIL = mixed(SITE, PLAIN, 0.3)
