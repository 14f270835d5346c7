"""Envs in other processes, against the same envs in this one."""

import ctypes
import sys

import numpy as np
import pytest
import walk_env
from walk_env import Walk

from headway.sim import EnvSettings
from headway.sim.gym.maker import maker_of
from headway.sim.gym.spread import ALONE, SpreadEnvs, spread
from headway.store import HeadwayError

COUNT, LEAD = 49, 3
ROWS = np.arange(COUNT)


def envs_on(processes, **game):
    return spread(maker_of(EnvSettings(**game)), COUNT, LEAD, processes)


def history(envs):
    """Play as PPO does: ended episodes begin again, or go on from an earlier state."""
    rng, found, kept = np.random.default_rng(0), [], []
    envs.games.maker.action_space.seed(0)
    envs.reset(ROWS, range(COUNT))
    for t in range(30):
        kept.append(envs.snapshot(ROWS))
        rows = rng.permutation(ROWS)[3:]
        step = envs.step(rows, np.array([envs.games.maker.action_space.sample() for _ in rows]))
        ended = rows[step.terminated | step.truncated]
        found += [tuple(step), envs.summary(ended) if len(ended) else {}, envs.diagnose(ended)]
        envs.reset(ended[::2], range(100 * t, 100 * t + len(ended[::2])))
        envs.restore(ended[1::2], kept[t // 2][: len(ended) // 2], range(len(ended) // 2) if t % 2 else None)
        found += [envs.observe(ROWS), envs.events(ROWS), envs.clock(ROWS)]
    return found


@pytest.mark.parametrize(
    ("game", "processes"), [({"env": Walk, "max_steps": 6}, 3), ({"env": "Taxi", "max_steps": 9}, 2)]
)
def test_they_give_what_one_process_gives(game, processes, capfd):
    envs = envs_on(processes, **game)
    assert len(envs.workers) == processes - 1
    np.testing.assert_equal(history(envs), history(envs_on(1, **game)))
    assert capfd.readouterr().err == ""


def test_a_worker_ends_with_its_envs():
    envs = envs_on(2, env=Walk)
    process = envs.workers[0].process
    del envs
    assert process.returncode == 0


def test_few_envs_stay_in_this_process():
    assert not isinstance(spread(maker_of(EnvSettings(env=Walk)), 31, LEAD, 8), SpreadEnvs)


def test_an_env_that_plays_otherwise_in_a_worker_stays_in_this_process(monkeypatch, capsys):
    monkeypatch.setattr(walk_env, "PRIZE", 2)
    assert not isinstance(envs_on(2, env=Walk, max_steps=50), SpreadEnvs)
    assert ALONE in capsys.readouterr().err


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ("error", r"Walk raised ZeroDivisionError: no way \(walk_env.py, line"),
        ("exit", "ended the process that played it, with status 3; correct it, or set train.processes = 1"),
    ],
)
def test_a_fault_in_a_worker_is_an_error_for_the_user(fault, message):
    envs = envs_on(2, env=Walk, kwargs={"fault": fault})
    assert envs.workers
    envs.reset(ROWS[:2], [0, 1000])
    with pytest.raises(HeadwayError, match=message):
        envs.step(ROWS[:2], np.zeros((2, 2), np.float32))


@pytest.mark.skipif(sys.platform == "win32", reason="needs fork")
@pytest.mark.parametrize("fault", ["input", "children"])
def test_an_env_in_a_worker_may_read_its_input_and_end_processes_of_its_own(fault):
    envs = envs_on(2, env=Walk, kwargs={"fault": fault})
    assert envs.workers
    envs.reset(ROWS[:2], [0, 1000])
    assert len(envs.step(ROWS[:2], np.zeros((2, 2), np.float32)).rewards) == 2


def test_an_env_that_cannot_be_pickled_stays_in_this_process(capsys):
    pointer = ctypes.pointer(ctypes.c_int())
    assert not isinstance(envs_on(2, env=lambda: Walk(pointer)), SpreadEnvs)
    assert ALONE in capsys.readouterr().err


def test_what_a_worker_prints_goes_to_stderr(capfd):
    envs = envs_on(2, env=Walk, kwargs={"fault": "noise"})
    envs.reset(ROWS[:2], [0, 1000])
    envs.step(ROWS[:2], np.zeros((2, 2), np.float32))
    assert capfd.readouterr() == ("", "from C\n")
