import heapq

import numpy as np
import pytest
from colony_games import Scene

from headway.sim.colony.actions.space import Verb
from headway.sim.colony.engine.names import SWAMP, Kind
from headway.sim.colony.envs import ColonyEnvs
from headway.sim.colony.settings import ColonySettings

CORRIDOR = {(x, y): "#" for x in range(14, 22) for y in range(1, 49) if y != 10}


def slow_distances(w, start):
    """Dijkstra, outwards from the spawn. A tile's value is what a creep pays from stepping onto it."""
    ground, found, due = w["ground"].reshape(4, 50, 50), {}, []

    def visit(room, x, y, paid):
        if ground[room, y, x] in (0, SWAMP):
            heapq.heappush(due, (paid + (10 if ground[room, y, x] else 2), room, x, y))

    def around(x, y):
        return [(x + i, y + j) for i in (-1, 0, 1) for j in (-1, 0, 1) if 0 <= x + i < 50 and 0 <= y + j < 50]

    for x, y in around(*start):
        visit(0, x, y, 0)
    while due:
        paid, room, x, y = heapq.heappop(due)
        if (room, y, x) in found:
            continue
        found[room, y, x] = paid
        for i, j in around(x, y):
            sides = [j == 0, i == 49, j == 49, i == 0]
            if not any(sides):
                visit(room, i, j, paid)
            elif not {x, y} & {0, 49} and ground[room, j, i] == 0:
                other = int(w["rooms"]["neighbours"][room, sides.index(True)])
                across = (49 - i, j) if i in (0, 49) else (i, 49 - j)
                if other >= 0:
                    visit(other, *across, paid)
    return found


@pytest.mark.parametrize("seed", [0, 1])
def test_walking_distances_are_those_of_dijkstra(seed):
    game = ColonyEnvs(ColonySettings(rooms=3), [seed]).states[0]
    spawn = game["world"]["things"][game["roster"]["slots"][3]]
    expected = np.full((4, 50, 50), -1)
    for place, paid in slow_distances(game["world"], (int(spawn["x"]), int(spawn["y"]))).items():
        expected[place] = paid // 2
    assert (expected[2] > 0).sum() > 500
    assert (game["from_spawn"].reshape(4, 50, 50)[:3] == expected[:3]).all()


def test_a_route_goes_round_a_swamp_that_is_worth_it():
    scene = Scene(home={(x, y): "~" for x in range(13, 18) for y in range(8, 13)})
    worker = scene.creep("WM", 21, 10)
    scene.tell(worker, Verb.HARVEST, scene.source, steps=2)
    assert scene.total("harvested") >= 2 * 9


def test_a_route_changes_when_a_building_blocks_it():
    scene = Scene(home=CORRIDOR | {(x, 20): "." for x in range(14, 22)}, level=2)
    worker = scene.creep("WM", 35, 10)
    scene.tell(worker, Verb.HARVEST, scene.source)
    scene.tell(scene.controller, Verb.CONSTRUCT, building=Kind.EXTENSION, at=(18, 10), steps=4)
    assert scene.total("harvested") > 0


def test_a_goal_that_no_route_leads_to_fails():
    scene = Scene(home=CORRIDOR, level=2)
    worker = scene.creep("WM", 35, 10)
    scene.structure(Kind.EXTENSION, 18, 10)
    scene.tell(worker, Verb.HARVEST, scene.source)
    assert scene.place(worker) == (0, 35, 10)
    assert not scene.seen()["goal_verbs"][scene.row(worker)].any()


def test_creeps_pass_each_other_and_an_idle_one_in_a_corridor():
    scene = Scene(home=CORRIDOR)
    west, east = scene.creep("WM", 23, 10), scene.creep("WCMM", 12, 10, 50)
    scene.creep("M", 16, 10)
    orders = {
        west: scene.action(Verb.HARVEST, scene.source),
        east: scene.action(Verb.UPGRADE, scene.controller),
    }
    scene.play(orders, steps=3)
    assert scene.total("harvested") >= 2 * 15
    assert scene.total("progress") > 0


def test_harvesters_spread_over_every_seat_and_the_rest_wait():
    scene = Scene(home={(x, y): "#" for x in (9, 10, 11) for y in (9, 11)})
    miners = [scene.creep("WM", 15, y) for y in (9, 10, 11)]
    scene.play({miner: scene.action(Verb.HARVEST, scene.source) for miner in miners}, steps=3)
    before = scene.total("harvested")
    scene.play()
    assert scene.total("harvested") - before == 2 * 2 * 10


def test_a_crowd_of_upgraders_all_find_a_place():
    scene = Scene()
    crowd = [scene.creep("WCCCMMMM", 20 + i % 2, 5 + i // 2, 150) for i in range(24)]
    scene.play({creep: scene.action(Verb.UPGRADE, scene.controller) for creep in crowd}, steps=12)
    before = scene.total("progress")
    scene.play()
    assert scene.total("progress") - before == 24 * 10


def test_an_idle_creep_leaves_an_edge_and_a_site():
    scene = Scene(level=2)
    on_edge, on_site = scene.creep("M", 25, 0), scene.creep("M", 30, 30)
    scene.tell(scene.controller, Verb.CONSTRUCT, building=Kind.EXTENSION, at=(30, 30))
    assert scene.place(on_edge)[::2] == (0, 1)
    assert scene.place(on_site) != (0, 30, 30)
