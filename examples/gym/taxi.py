"""A middling script for Gymnasium's Taxi: it changes column only in the middle row, which has no walls."""

SOUTH, NORTH, EAST, WEST, PICK_UP, DROP_OFF = range(6)
MIDDLE_ROW, ABOARD = 2, 4


def act(observation, env):
    row, column, passenger, destination = env.unwrapped.decode(observation)
    goal_row, goal_column = env.unwrapped.locs[destination if passenger == ABOARD else passenger]
    if column != goal_column and row == MIDDLE_ROW:
        return EAST if goal_column > column else WEST
    if column != goal_column:
        goal_row = MIDDLE_ROW
    if row != goal_row:
        return SOUTH if goal_row > row else NORTH
    return DROP_OFF if passenger == ABOARD else PICK_UP
