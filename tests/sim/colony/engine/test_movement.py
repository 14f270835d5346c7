"""Steps, contests for a tile, fatigue and edges."""

import pytest
from colony_rule_scenes import DOWN, LEFT, RIGHT, START, UP, Scene

from headway.sim.colony.engine.names import SWAMP, WALL, Kind


@pytest.mark.parametrize(("digit", "road", "fatigue"), [(0, False, 4), (SWAMP, False, 28), (SWAMP, True, 1)])
def test_fatigue_is_weight_times_the_ground_less_two_for_each_move_part(digit, road, fatigue):
    scene = Scene(terrain={(11, 10): digit})
    if road:
        scene.structure(Kind.ROAD, 11, 10)
    creep = scene.creep(10, 10, "wwccm", energy=1)  # two WORK parts and one loaded CARRY part weigh 3
    scene.move(creep, RIGHT).tick()
    assert (scene.at(creep), scene.fatigue(creep)) == ((11, 10), fatigue)
    assert scene.move(creep, RIGHT).tick().at(creep) == (11, 10)


def test_two_creeps_swap():
    scene = Scene()
    a, b = scene.creep(10, 10), scene.creep(11, 10)
    scene.move(a, RIGHT).move(b, LEFT).tick()
    assert (scene.at(a), scene.at(b)) == ((11, 10), (10, 10))


def test_a_queue_fails_behind_a_creep_that_walks_into_a_wall():
    scene = Scene(terrain={(13, 10): WALL})
    queue = [scene.creep(x, 10) for x in (10, 11, 12)]
    for creep in queue:
        scene.move(creep, RIGHT)
    assert [scene.tick().at(creep)[0] for creep in queue] == [10, 11, 12]


@pytest.mark.parametrize(("second_body", "winner"), [("wm", 0), ("wmm", 1)])
def test_a_tile_goes_to_the_lighter_creep_and_then_to_the_first_to_ask(second_body, winner):
    scene = Scene()
    rivals = [scene.creep(10, 10, "wm"), scene.creep(12, 10, second_body)]
    scene.move(rivals[0], RIGHT).move(rivals[1], LEFT).tick()
    assert [scene.at(creep) == (11, 10) for creep in rivals] == [winner == 0, winner == 1]


def test_a_tired_creep_can_win_a_tile_and_waste_it():
    scene = Scene()
    tired, fresh = scene.creep(10, 10), scene.creep(12, 10)
    scene.w["creeps"]["fatigue"][tired] = 1
    scene.move(tired, RIGHT).move(fresh, LEFT).tick()
    assert (scene.at(tired), scene.at(fresh)) == ((10, 10), (12, 10))


def test_the_site_of_a_solid_structure_blocks_and_a_road_through_a_wall_does_not():
    scene = Scene(terrain={(10, 11): WALL})
    creep = scene.creep(10, 10)
    scene.site(Kind.EXTENSION, 11, 10)
    road = scene.structure(Kind.ROAD, 10, 11)
    assert scene.move(creep, RIGHT).tick().at(creep) == (10, 10)
    assert scene.move(creep, DOWN).tick().at(creep) == (10, 11)
    assert scene[road]["due"] == START + 1000 - 3


def test_a_creep_on_an_edge_changes_rooms_on_every_tick():
    scene = Scene()
    creep = scene.creep(10, 1, "wwwm")
    scene.move(creep, UP).tick()
    assert (scene[creep]["room"], scene.at(creep), scene.fatigue(creep)) == (1, (10, 49), 0)
    assert (scene.tick()[creep]["room"], scene.at(creep)) == (0, (10, 0))
