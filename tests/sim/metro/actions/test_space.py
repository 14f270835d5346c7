"""The numbering of actions, in Python and in kernels."""

import pytest
from sim_probes import numbering

from headway.sim import Action, Place, Verb
from headway.sim.metro.actions.space import ACTIONS, action_count, cropped_actions, factors


def test_kernels_and_python_number_every_action_alike():
    for index in range(ACTIONS):
        action = Action.from_index(index)
        assert numbering(index, 7, 50) == (tuple(action), index, index)
        assert (action.to_index(), factors()[index].tolist()) == (index, list(action))


@pytest.mark.parametrize(("lines", "stations"), [(3, 3), (4, 17), (7, 50)])
def test_a_cropped_list_keeps_the_order_of_the_full_one(lines, stations):
    cropped = [numbering(index, lines, stations)[2] for index in cropped_actions(lines, stations)]
    assert cropped == list(range(action_count(lines, stations)))


def test_factors_that_do_not_fit_the_verb_have_no_index():
    with pytest.raises(ValueError, match="just the factors that the verb uses"):
        Action(Verb.WAIT, line=0).to_index()


@pytest.mark.parametrize("index", [-1, 1903])
def test_an_index_outside_the_list_has_no_action(index):
    with pytest.raises(ValueError, match="from 0 to 1902"):
        Action.from_index(index)


def test_an_action_reads_as_words():
    assert str(Action(Verb.ADD_STOP, 1, 4, Place.TAIL)) == "add_stop line 1 station 4 tail"
    assert str(Action(Verb.CHOOSE_UPGRADE, option=0)) == "choose_upgrade offer 0"
