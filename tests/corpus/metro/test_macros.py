"""Raw edits as macro actions, in the town of `show_scenes`:

0 ------- 1 ------- 2        5
     3         4
~~~~~~~~~~~~ river ~~~~~~~~~~~~~~
     6         7
"""

import pytest
from show_scenes import town_with

from headway.corpus.metro.macros import Untranslatable, macro_steps

FACTORS = ("verb", "line", "station", "option")


def translated(before, after, loops=(False, False), line=0):
    """Each step in words, with a question mark for each factor that is not determined."""
    state = town_with(*[before] * bool(before), loop=loops[0]).games.snapshot()
    return [
        str(step.action)
        + "".join(f" {name}?" for name, known in zip(FACTORS, step.determined, strict=True) if not known)
        for step in macro_steps(state, line, after, loops[1])
    ]


@pytest.mark.parametrize(
    ("before", "after", "steps"),
    [
        ((), (0, 1), ["open_line station 0"]),
        ((), (0, 3), ["open_line station 0 station?"]),
        ((0, 2), (0, 1, 2), ["add_stop line 0 station 1 cheapest"]),
        ((0, 1), (0, 1, 2), ["add_stop line 0 station 2 cheapest option?"]),
        ((0, 1), (2, 0, 1), ["add_stop line 0 station 2 head"]),
        ((0, 1), (1, 0, 2), ["add_stop line 0 station 2 head"]),
        ((0, 1), (0, 2, 1), ["add_stop line 0 station 2 cheapest option?"]),
        ((0, 1, 2), (0, 2), ["drop_stop line 0 station 1"]),
        ((0, 1, 2), (), ["remove_line line 0"]),
        ((1, 2, 5, 0), (0, 1, 2, 5), ["move_stop line 0 station 0"]),
        ((0, 2, 1, 5), (0, 1, 2, 5), ["untangle line 0 verb? station?"]),
    ],
)
def test_one_change_is_one_action(before, after, steps):
    assert translated(before, after) == steps


def test_a_loop_drawn_in_one_drag_is_built_a_stop_at_a_time():
    assert translated((), (0, 1, 4, 3), (False, True), line=2) == [
        "open_line station 0",
        "add_stop line 2 station 4 cheapest option?",
        "add_stop line 2 station 3 tail",
        "toggle_loop line 2",
    ]


def test_a_new_line_starts_from_a_link_that_open_line_would_draw():
    assert translated((), (3, 0, 1))[0] == "open_line station 0"


def test_a_loop_left_with_two_stops_is_opened_first():
    assert translated((0, 1, 3), (0, 3), (True, False)) == [
        "toggle_loop line 0",
        "drop_stop line 0 station 1",
    ]


@pytest.mark.parametrize(
    ("before", "after", "loops", "reason"),
    [
        ((0, 1, 2, 5), (1, 5, 0, 2), (False, False), "stops_reordered"),
        ((0, 1, 4, 3), (1, 4, 3, 0), (True, False), "loop_opened_at_another_link"),
        ((0, 1), (2, 5), (False, False), "no_legal_steps"),
        ((0, 1, 2), (2, 1, 0), (False, False), "same_track"),
    ],
)
def test_what_no_actions_make_has_a_named_reason(before, after, loops, reason):
    with pytest.raises(Untranslatable, match=reason):
        translated(before, after, loops)
