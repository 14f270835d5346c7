"""Spawning, death, decay and controllers."""

import pytest
from colony_rule_scenes import START, Scene

from headway.sim.colony.engine.names import WALL, Intent, Kind


def test_a_creep_is_paid_for_by_the_spawn_and_then_by_the_nearest_extensions():
    scene = Scene()
    spawn = scene.structure(Kind.SPAWN, 10, 10, energy=300)
    for x in (15, 12, 13):
        scene.structure(Kind.EXTENSION, x, 10, energy=50)
    scene.spawn(spawn, "wwwm").tick()
    assert scene.energies(Kind.EXTENSION) == [50, 0, 50]
    assert scene[spawn]["energy"] == 1  # a room with under 300 gains 1 a tick


def test_a_creep_comes_out_clockwise_from_the_top_after_three_ticks_a_part():
    scene = Scene(terrain={(10, 9): WALL})
    spawn = scene.structure(Kind.SPAWN, 10, 10, energy=300)
    (creep,) = scene.spawn(spawn, "wcm").tick(8).all(Kind.CREEP)
    assert (scene.at(creep), scene.tick().at(creep)) == ((10, 10), (11, 9))
    assert scene[creep]["due"] == START + 8 + 1500


@pytest.mark.parametrize(("body", "life"), [("wcm", 1500), ("kcm", 600)])
def test_a_creep_dies_of_age_and_its_tombstone_spills(body, life):
    scene = Scene()
    creep = scene.creep(10, 10, body, energy=30)
    assert scene.tick(life - 1).all(Kind.CREEP) == [creep]
    assert (scene.tick().all(Kind.CREEP), scene.energies(Kind.TOMBSTONE)) == ([], [30])
    assert (scene.tick(14).all(Kind.TOMBSTONE), scene.energies(Kind.PILE)) == ([], [30])


def test_a_container_decays_five_times_as_often_outside_an_owned_room():
    scene = Scene()
    containers = [scene.structure(Kind.CONTAINER, 10, 10, room=room) for room in (0, 1)]
    scene.tick(600)
    assert [250_000 - scene[each]["hits"] for each in containers] == [2 * 5000, 6 * 5000]


def test_a_level_needs_the_progress_and_a_nearly_full_timer():
    scene = Scene(level=1)
    creep = scene.creep(38, 40, "wwcm", energy=50)
    scene.home["progress"], scene.home["downgrade_time"] = 199, START + 20_000 - 150
    scene.ask(creep, Intent.UPGRADE, scene.controllers[0]).tick()
    assert (scene.home["level"], scene.home["progress"]) == (1, 201)
    scene.ask(creep, Intent.UPGRADE, scene.controllers[0]).tick()
    assert (scene.home["level"], scene.home["progress"], scene.w["totals"]["progress"]) == (2, 3, 4)


def test_a_lost_level_switches_off_the_extensions_farthest_from_the_controller():
    scene = Scene(level=3)
    extensions = [scene.structure(Kind.EXTENSION, x, 40, energy=50) for x in range(30, 37)]
    scene.home["downgrade_time"] = START + 1
    scene.tick(2)
    assert (scene.home["level"], scene.home["progress"], scene.home["spawn_energy"]) == (2, 40_500, 250)
    assert [bool(scene[each]["off"]) for each in extensions] == [True] * 2 + [False] * 5


def test_a_reservation_doubles_a_sources_capacity_until_it_lapses():
    scene = Scene()
    source, creep = scene.source(10, 10, room=1), scene.creep(39, 40, "kkkm", room=1)
    scene.ask(creep, Intent.RESERVE, scene.controllers[1]).tick()
    assert (scene.north["reserved_until"], scene[source]["capacity"]) == (START + 4, 3000)
    assert (scene.tick(3).north["reserved_until"], scene[source]["capacity"]) == (0, 1500)


@pytest.mark.parametrize(("gcl", "level"), [(999_999, 0), (1_000_000, 1)])
def test_a_second_room_takes_a_million_control_points(gcl, level):
    scene = Scene(gcl=gcl)
    scene.ask(scene.creep(39, 40, "km", room=1), Intent.CLAIM, scene.controllers[1]).tick()
    assert scene.north["level"] == level
