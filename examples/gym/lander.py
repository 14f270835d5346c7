"""A passable pilot for LunarLander-v3, which needs `pip install box2d`."""

NOTHING, LEFT, MAIN, RIGHT = range(4)


def act(observation):
    x, y, x_speed, y_speed, angle, spin, left_leg, right_leg = observation
    if left_leg and right_leg:
        return NOTHING
    lean = min(0.3, max(-0.3, 0.4 * x + 0.9 * x_speed))  # lean towards the pad
    turn = lean - angle - spin
    if y_speed < -0.1 - 0.4 * y:  # sink more slowly near the ground
        return MAIN
    if abs(turn) > 0.08:
        return LEFT if turn > 0 else RIGHT
    return NOTHING
