"""A middling script for Gymnasium's Taxi. It knows only one way from each column to the next."""

SOUTH, NORTH, EAST, WEST, PICK_UP, DROP_OFF = range(6)
ABOARD = 4
CROSSINGS = (1, 3, 1, 2)
"""The row in which it drives from column i to column i + 1, or back."""


def act(observation, env):
    row, column, passenger, destination = env.unwrapped.decode(observation)
    goal_row, goal_column = env.unwrapped.locs[destination if passenger == ABOARD else passenger]
    if column != goal_column:
        goal_row = CROSSINGS[column if goal_column > column else column - 1]
        if row == goal_row:
            return EAST if goal_column > column else WEST
    if row != goal_row:
        return SOUTH if goal_row > row else NORTH
    return DROP_OFF if passenger == ABOARD else PICK_UP
