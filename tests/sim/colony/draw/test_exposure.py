import numpy as np
import pytest
from colony_games import Scene

from headway.sim.colony.actions.space import Verb
from headway.sim.colony.draw.atlas import atlas_of
from headway.sim.colony.draw.exposure import Exposure
from headway.sim.colony.draw.painter import creep_places
from headway.sim.colony.engine.names import Kind

EAST = 2


def follow(scene, exposure, ticks, orders=()):
    for _ in range(ticks):
        scene.play(orders)
        exposure.take()


def test_a_creep_glides_between_its_tiles_and_faces_its_way():
    scene = Scene(ask_every=1)
    creep = scene.creep("M", 20, 20)
    exposure = Exposure(scene.game)
    follow(scene, exposure, 2, {creep: scene.action(Verb.MOVE, direction=EAST)})
    points, headings = creep_places(exposure.sight(between=0.25).creeps, atlas_of(scene.w))
    assert (points.tolist(), headings.tolist()) == ([21.75 + 70.5j], [1])


def test_a_long_exposure_keeps_those_who_stand_and_leaves_a_trail_for_those_who_walk():
    scene = Scene(ask_every=1)
    miner, walker = scene.creep("WWWWWM", 11, 10), scene.creep("CM", 5, 30, 50)
    exposure = Exposure(scene.game)
    exposure.memory = 20
    orders = {
        miner: scene.action(Verb.HARVEST, scene.source),
        walker: scene.action(Verb.MOVE, direction=EAST),
    }
    follow(scene, exposure, 28, orders)
    assert len(exposure.sight().creeps.paths) == 2
    blurred = exposure.sight(sharp=0)
    assert blurred.creeps.paths[:, 2].tolist() == [scene.things["tile"][miner]]
    assert set(blurred.trails) == {(30 * 50 + x, 30 * 50 + x + 1, True) for x in range(5, 33)}
    assert 3000 > blurred.energy[scene.source] > scene.energy(scene.source) == 3000 - 280


def test_a_store_that_fills_and_empties_on_every_tick_is_steady_in_a_long_exposure():
    scene = Scene(ask_every=1)
    extension = scene.structure(Kind.EXTENSION, 20, 20)
    exposure, seen = Exposure(scene.game), []
    exposure.memory = 70
    for tick in range(400):
        scene.things["energy"][extension] = 50 * (tick % 2)
        follow(scene, exposure, 1)
        seen.append(exposure.sight(sharp=0).energy[extension])
    assert np.array(seen[300:]) == pytest.approx(25, abs=2)
