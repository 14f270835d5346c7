"""The helpers that compile kernels on spare cores."""

import os
import subprocess
import sys

import pytest
from numba.core import event

from headway.sim import GameSettings
from headway.sim.games import parse_game
from headway.sim.tasks import TaskSettings
from headway.tools import rehearsal
from headway.tools.rehearsal import SCENES, Helpers

PATIENCE = 60


@pytest.fixture
def cold(monkeypatch):
    monkeypatch.setattr(rehearsal, "is_empty", lambda: True)


@pytest.mark.parametrize("scene", SCENES)
@pytest.mark.parametrize("rules", ["city", "classic", "colony"])
def test_each_scene_plays_in_each_game(rules, scene, monkeypatch):
    monkeypatch.setattr(os, "nice", lambda _: 0, raising=False)  # there is no way back from that
    SCENES[scene](TaskSettings(game=parse_game({"rules": rules}, "")))


@pytest.mark.parametrize(("threads", "firsts"), [(1, []), (2, ["network"]), (8, ["network", "step"])])
def test_helpers_take_only_spare_threads_and_end_with_the_block(cold, threads, firsts):
    with Helpers(["network", "step"], threads) as helpers:
        helpers.expect(GameSettings())
    assert [process.args[-3:-1] for process in helpers.processes] == [["city", each] for each in firsts]
    assert all(process.returncode is not None for process in helpers.processes)


def test_with_a_cache_they_start_only_once_a_kernel_is_missing(monkeypatch):
    monkeypatch.setattr(rehearsal, "is_empty", lambda: False)
    with Helpers(["step"], 2) as helpers:
        helpers.expect(GameSettings())
        assert not helpers.processes
        for _ in range(2):
            event.start_event("numba:compile", {"dispatcher": None})
        assert len(helpers.processes) == 1


@pytest.mark.parametrize(("game", "writable"), [({"env": "CartPole-v1"}, True), ({}, False)])
def test_none_start_for_an_env_or_without_a_cache_to_fill(cold, monkeypatch, game, writable):
    monkeypatch.setattr(rehearsal, "is_writable", lambda: writable)
    with Helpers(["step"], 2) as helpers:
        helpers.expect(parse_game(game, ""))
    assert not helpers.processes


def test_a_helper_ends_by_itself_when_its_command_is_gone():
    endless = ["learning"] * 10_000
    command = [sys.executable, "-m", rehearsal.__name__, "city", *endless]
    assert subprocess.run(command, input=b"", timeout=PATIENCE).returncode == 0
