"""Harvesting, carrying, building, repairing and dismantling."""

import pytest
from colony_rule_scenes import RIGHT, START, Scene

from headway.sim.colony.engine.construction import can_place
from headway.sim.colony.engine.names import CAPACITY, WALL, Intent, Kind
from headway.sim.colony.engine.world import tile_at
from headway.store import HeadwayError


def test_a_harvest_that_does_not_fit_fills_the_container_underfoot_and_then_drops():
    scene = Scene()
    source, miner = scene.source(10, 10), scene.creep(11, 10, "wwwwwcm", energy=48)
    container = scene.structure(Kind.CONTAINER, 11, 10, energy=1997)
    scene.ask(miner, Intent.HARVEST, source).tick()
    assert [scene[each]["energy"] for each in (source, miner, container)] == [2990, 50, 2000]
    assert (scene.energies(Kind.PILE), scene.w["totals"]["harvested"]) == ([5 - 1], 10)


def test_a_source_refills_300_ticks_after_its_first_harvest():
    scene = Scene()
    source = scene.source(10, 10)
    scene.ask(scene.creep(11, 10), Intent.HARVEST, source).tick(299)
    assert (scene[source]["energy"], scene.tick()[source]["energy"]) == (2998, 3000)


def test_work_is_done_from_where_a_creep_stood_before_its_step():
    scene = Scene()
    source, creep = scene.source(10, 10), scene.creep(11, 10)
    scene.move(creep, RIGHT).ask(creep, Intent.HARVEST, source).tick()
    assert (scene.at(creep), scene[creep]["energy"]) == ((12, 10), 2)


def test_a_build_that_fails_still_cancels_a_harvest():
    scene = Scene()
    source, creep = scene.source(10, 10), scene.creep(11, 10)
    scene.ask(creep, Intent.HARVEST, source).ask(creep, Intent.BUILD).tick()
    assert scene[creep]["energy"] == 0


@pytest.mark.parametrize(("amount", "moved"), [(5, 5), (30, 20), (31, 0)])
def test_a_transfer_is_clipped_to_the_space_and_fails_whole_past_the_load(amount, moved):
    scene = Scene()
    spawn, creep = scene.structure(Kind.SPAWN, 10, 10, energy=300), scene.creep(11, 10, energy=30)
    extension = scene.structure(Kind.EXTENSION, 12, 10, energy=30)
    scene.ask(creep, Intent.TRANSFER, extension, amount).tick()
    assert (scene[creep]["energy"], scene[spawn]["energy"]) == (30 - moved, 300)
    assert scene.home["spawn_energy"] == 330 + moved


def test_a_new_extension_has_no_capacity_on_its_first_tick():
    scene = Scene()
    site, creep = scene.site(Kind.EXTENSION, 10, 10, progress=2997), scene.creep(13, 10, energy=10)
    (extension,) = scene.ask(creep, Intent.BUILD, site).tick().all(Kind.EXTENSION)
    assert (scene[creep]["energy"], scene[extension]["capacity"], scene.all(Kind.SITE)) == (7, 0, [])
    assert scene.tick()[extension]["capacity"] == 50


def test_sites_count_towards_the_limit_of_a_level():
    scene = Scene(level=2)
    for x in range(10, 17):
        scene.place(Kind.EXTENSION, x, 10)
    assert [scene.at(site)[0] for site in scene.place(Kind.TOWER, 20, 20).tick().all(Kind.SITE)] == [
        10,
        11,
        12,
        13,
        14,
    ]


def test_only_roads_and_containers_stand_beside_an_exit():
    scene = Scene(terrain={(x, 0): WALL for x in (19, 20, 21)})

    def allowed(kind, x, y):
        return can_place(scene.w, tile_at(scene.w, 0, x, y), int(kind))

    assert [allowed(kind, 10, 1) for kind in (Kind.ROAD, Kind.CONTAINER, Kind.EXTENSION)] == [
        True,
        True,
        False,
    ]
    assert (allowed(Kind.EXTENSION, 20, 1), allowed(Kind.ROAD, 10, 0)) == (True, False)


def test_the_cost_of_a_repair_is_rounded_up():
    scene = Scene()
    road, creep = scene.structure(Kind.ROAD, 10, 10), scene.creep(11, 10, "wwwwwwwcm", energy=50)
    scene[road]["hits"] = 4399
    scene.ask(creep, Intent.REPAIR, road).tick()
    assert (scene[road]["hits"], scene[creep]["energy"]) == (5000, 43)


@pytest.mark.parametrize(("x", "mended"), [(15, 800), (20, 600), (45, 200)])
def test_a_tower_repairs_less_from_afar(x, mended):
    scene = Scene(level=3)
    tower, road = scene.structure(Kind.TOWER, 10, 10, energy=10), scene.structure(Kind.ROAD, x, 10)
    scene[road]["hits"] = 1000
    scene.ask(tower, Intent.REPAIR, road).tick()
    assert (scene[road]["hits"], scene[tower]["energy"]) == (1000 + mended, 0)


def test_a_dismantled_structure_leaves_a_ruin_that_spills_after_500_ticks():
    scene = Scene()
    extension, creep = scene.structure(Kind.EXTENSION, 10, 10, energy=40), scene.creep(11, 10, "w" * 20 + "c")
    (ruin,) = scene.ask(creep, Intent.DISMANTLE, extension).tick().all(Kind.RUIN)
    assert (scene[creep]["energy"], scene[ruin]["due"], scene.home["spawn_energy"]) == (5, START + 500, 0)
    assert (scene.tick(499).all(Kind.RUIN), scene.energies(Kind.PILE)) == ([], [40])


def test_a_thing_past_the_capacity_is_refused_at_setup_and_counted_in_play():
    scene = Scene()
    for index in range(CAPACITY[Kind.SITE]):
        scene.site(Kind.ROAD, 1 + index % 40, 1 + index // 40)
    with pytest.raises(HeadwayError, match="at most 100 of the kind site"):
        scene.site(Kind.ROAD, 30, 30)
    scene.place(Kind.ROAD, 30, 30).tick()
    assert (scene.w["overflows"], len(scene.all(Kind.SITE))) == (1, 100)
