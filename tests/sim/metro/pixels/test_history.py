import numpy as np
import pytest

from headway.sim import FrameHistory
from headway.store import HeadwayError


@pytest.mark.parametrize(
    ("name", "offsets"),
    [
        ("multiscale-10", [128, 64, 7, 6, 5, 4, 3, 2, 1, 0]),
        ("Multiscale-12", [128, 64, 32, 16, 7, 6, 5, 4, 3, 2, 1, 0]),
        ("multiscale-8", [128, 64, 32, 16, 3, 2, 1, 0]),
        (3, [2, 1, 0]),
        (1, [0]),
    ],
)
@pytest.mark.parametrize("steps", [1, 5])
def test_offsets_are_exact_and_never_reach_into_the_game_before(name, offsets, steps):
    history, stream = FrameHistory(2, (3,), name, steps), np.random.default_rng(0)
    games, expected = [[], []], []
    for t in range(450):
        frames, first = stream.integers(1, 256, (2, 3), np.uint8), np.array([t in (200, 201), t == 130])
        games = [
            [frame] if new else [*game, frame] for game, frame, new in zip(games, frames, first, strict=True)
        ]
        expected.append([[game[-1 - o] if o < len(game) else np.zeros(3) for o in offsets] for game in games])
        history.push(frames, first)
        for back in {0, min(t, steps - 1)}:
            np.testing.assert_equal(history.stack(back), np.array(expected[-1 - back]))
    with pytest.raises(IndexError):
        history.stack(steps)


def test_a_rollout_costs_one_frame_for_each_step():
    short, long = (FrameHistory(1, (100,), steps=steps).nbytes for steps in (1, 65))
    assert long - short == 64 * 100


@pytest.mark.parametrize(
    ("name", "words"), [("multiscale10", "did you mean 'multiscale-10'"), (0, "1 to 1024")]
)
def test_an_unknown_history_is_refused(name, words):
    with pytest.raises(HeadwayError, match=words):
        FrameHistory(1, (3,), name)
