"""Each version of the controls. Version 2 does what python_mini_metro does at its commit 36cf058."""

import hashlib

import numpy as np
import pytest

from headway.corpus import CollectConfig
from headway.sim import ActionKind, GameSettings
from headway.sim.metro.draw.network import routes_of
from headway.sim.metro.pixels.game import PixelGame
from headway.sim.metro.pixels.paint import LINE, PALETTE
from headway.sim.metro.pixels.screen import draw_screen
from headway.sim.metro.pixels.task import PixelTask, with_controls_of
from headway.sim.metro.pixels.versions import controls_shown, for_any_controls
from headway.teacher.metro.aim import NOWHERE, station_place

NOOP, MOTION, DOWN, UP, SPACE, KEY_1, KEY_2, KEY_3 = ActionKind
PAUSE, SPEED_1, SPEED_2, SPEED_4 = ((x, 104) for x in (7, 16, 25, 34))
FIRST, SECOND = (84, 102), (92, 102)


def play(*gestures, game=None, **task):
    """A gesture is a key, or a kind with a station's number or a place."""
    game = game or PixelGame.fresh(GameSettings(rules="classic"), 0, PixelTask(**{"fixed_ticks": 6} | task))
    for gesture in gestures:
        kind, place = gesture if isinstance(gesture, tuple) else (gesture, NOWHERE)
        game.step((kind, *(station_place(game.desk, place) if isinstance(place, int) else place)))
    return game


def drag(first, *places):
    return (DOWN, first), *((MOTION, place) for place in places[:-1]), (UP, places[-1])


def click(place):
    return drag(place, place)


@pytest.mark.parametrize(
    ("gestures", "first_ms", "second_ms"),
    [
        ((SPACE, KEY_2, NOOP), 400, 0),
        ((SPACE, KEY_2, SPACE), 200, 200),
        ((*click(PAUSE), *click(PAUSE), NOOP), 500, 100),
        ((SPACE, *click(SPEED_4)), 0, 400),
        (click(SPEED_2), 200, 300),
        ((KEY_3, *click(SPEED_1)), 1200, 900),
        (drag(NOWHERE, SPEED_4), 200, 500),
        (drag(0, SPEED_4), 200, 200),
        (((UP, SPEED_4),), 100, 100),
        (click((11, 104)), 200, 200),
    ],
)
def test_keys_and_speed_buttons_set_the_pace(gestures, first_ms, second_ms):
    assert [play(*gestures, controls=each).match.time_ms for each in (1, 2)] == [first_ms, second_ms]


def test_ticks_start_again_from_the_longer_after_a_pause():
    assert play(NOOP, NOOP, SPACE, SPACE, KEY_3, fixed_ticks=1).match.time_ms == 17 + 17 + 17 + 4 * 17


NO_LINE = ((), False)


@pytest.mark.parametrize(
    ("gestures", "first", "second"),
    [
        (((DOWN, 0), (DOWN, 1), (UP, 2)), ((1, 2), False), ((0, 1, 2), False)),
        (((DOWN, NOWHERE), (DOWN, 1), (UP, 2)), ((1, 2), False), NO_LINE),
        (drag(0, 1, 0), NO_LINE, ((0, 1), True)),
        (click(0), NO_LINE, NO_LINE),
        (drag(0, 1, 0, 2), ((0, 2), False), ((0, 1, 2), False)),
        (drag(0, 1, 2, 0, 2), ((0, 1, 2), False), ((0, 1, 2), True)),
        (drag(0, 1, 2, 1), ((0, 1), False), ((0, 1, 2), False)),
        ((*drag(0, 1), *drag(NOWHERE, FIRST)), ((0, 1), False), NO_LINE),
        ((*drag(0, 1), (UP, FIRST)), ((0, 1), False), ((0, 1), False)),
    ],
)
def test_a_drag_draws_a_line(gestures, first, second):
    assert [routes_of(play(*gestures, controls=each).match.state)[0] for each in (1, 2)] == [first, second]


def test_the_buttons_close_up_when_a_line_is_removed():
    game = play()
    game.match.state["classic"]["credits"] = 90
    play(*click(SECOND), *drag(0, 1), *drag(1, 2), *click(FIRST), (MOTION, NOWHERE), game=game)
    assert (game.frame()[:, FIRST[1], FIRST[0]] == PALETTE[LINE + 1]).all()
    assert not play(*click(FIRST), game=game).match.state["lines"]["length"].any()


@pytest.mark.parametrize("profile", ["fast", "fidelity"])
def test_a_player_of_the_first_controls_sees_and_does_the_same_under_the_second(profile):
    def seen_under(controls):
        game, frames, keys = (
            play(render_profile=profile, controls=controls),
            [],
            iter([KEY_3, SPACE, KEY_3, NOOP]),
        )
        assert controls_shown(game.frame()) == controls
        answer = for_any_controls(lambda frame: frames.append(frame) or (next(keys), 0, 0), 1)
        for _ in range(4):
            game.make(answer(game.frame()))
        return np.array(frames)

    np.testing.assert_array_equal(seen_under(2), seen_under(1))
    with pytest.raises(ValueError, match="controls=2"):
        for_any_controls(None, 2)(play(render_profile=profile, controls=1).frame())


def test_both_pictures_show_which_speed_button_is_in_force():
    games = [play(key, *drag(0, 1, 0)) for key in (SPACE, KEY_1, KEY_2, KEY_3)]
    assert len({game.frame()[:, 102:, :40].tobytes() for game in games}) == 4
    assert len({draw_screen(game.desk)[1030:, :400].tobytes() for game in games}) == 4


def test_the_first_controls_give_the_frames_that_they_always_gave():
    game, sha = play(controls=1, fixed_ticks=7), hashlib.sha256()
    places = [0, 1, 2, 0, 1, 2, FIRST, PAUSE, NOWHERE]
    for byte in b"".join(hashlib.sha256(bytes([i])).digest() for i in range(5)):
        kind = (DOWN, DOWN, MOTION, MOTION, MOTION, UP, UP, UP, SPACE, KEY_1, KEY_2)[byte % 11]
        sha.update(play((kind, places[byte % 9]), game=game).frame())
        play(*click(FIRST) * (byte < 24), game=game)
    assert game.match.moves > 3
    assert sha.hexdigest()[:16] == "b46224f99aa5f163"


def test_stored_settings_without_a_version_have_the_first_controls():
    assert [PixelTask.parse({}, "", stored=each).controls for each in (True, False)] == [1, 2]
    assert PixelTask.parse(PixelTask().model_dump(), "", stored=True).controls == 2


def test_a_stage_takes_the_controls_of_what_it_builds_on_unless_they_are_given():
    old = PixelTask(controls=1)
    for pixels, stored, expected in [({}, None, 2), ({}, old, 1), ({"controls": 2}, old, 2)]:
        config = CollectConfig(game={"rules": "classic"}, pixels=pixels)
        assert with_controls_of(config, None, stored).pixels.controls == expected
    assert with_controls_of(CollectConfig(), old).pixels is None
