import gymnasium
import numpy as np
import pytest
from colony_games import ONLY, play_out

from headway.sim.colony import Kind, Order, Part, Verb
from headway.sim.colony.actions.space import FACTORS, in_words
from headway.sim.colony.seats import one_action
from headway.sim.colony.settings import ColonySettings
from headway.store import HeadwayError
from headway.teacher.scripts import as_script


def test_orders_become_rows_of_factors():
    orders = {
        0: Order(Verb.CONSTRUCT, building=Kind.CONTAINER, x=3, y=4),
        2: Order(Verb.SPAWN, body={Part.CARRY: 1, Part.WORK: 2, Part.MOVE: 1}),
        np.int64(3): Order(Verb.TRANSFER, np.int16(7), amount=50),
    }
    assert [in_words(row) for row in one_action(orders, "mine")[:5]] == [
        "construct container at (3, 4)",
        "none",
        "spawn 1 carry, 2 work, 1 move",
        "transfer 50 entity 7",
        "none",
    ]


@pytest.mark.parametrize(
    ("choice", "words"),
    [
        (None, "mine gave None; return {unit: Order}"),
        (np.zeros((3, FACTORS)), "whole numbers of shape"),
        ([[0], [0, 0]], "whole numbers of shape"),
        ({-1: Order(Verb.NONE)}, "units run from 0 to 91"),
        ({2: Verb.SPAWN}, "give an Order"),
        ({2: Order(Verb.DROP, amount=7)}, "an amount is one of"),
        ({2: Order(Verb.HARVEST, target=256)}, "out of range"),
        ({2: Order(Verb.CONSTRUCT, building=Kind.SOURCE)}, "a building is one of EXTENSION"),
        ({2: Order(Verb.SPAWN, body=[Part.WORK])}, "a body is a dictionary"),
    ],
)
def test_a_bad_answer_gets_one_line(choice, words):
    with pytest.raises(HeadwayError, match=words) as refusal:
        one_action(choice, "mine")
    assert "\n" not in str(refusal.value)


def test_a_script_sees_what_the_gymnasium_env_shows_and_has_a_memory_for_each_game():
    seen = []

    class Counter:
        steps = 0

        def act(self, observation):
            self.steps += 1
            seen.append((self.steps, observation))
            return {}

    player = as_script(Counter)
    envs = play_out(player, ColonySettings(ticks=20), [3, 4])
    envs.reset(ONLY, [5])
    envs.ask(player, ONLY)
    assert [steps for steps, _ in seen] == [1, 1, 2, 2, 1]
    np.testing.assert_equal(seen[1][1], gymnasium.make("Headway/Colony-v1").reset(seed=4)[0])
