"""A middling script for Acrobot-v1: push against the upper link's swing, but only when that is fast."""


def act(observation):
    upper_speed = observation[4]
    if observation[0] < 0.9 and abs(upper_speed) < 1.5:
        return 1
    return 0 if upper_speed > 0 else 2
