"""The stages under the real torchrun, with every rank on this machine's loopback."""

import json
import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

import numpy as np
import pytest
import rank_jobs
import torch
from cli_scenes import refusal_of
from stage_scenes import TINY_RUN, encode, learner_from, train_config

from headway.eval import EvalConfig, evaluate
from headway.policy.checkpoint import checkpoints_of, load_checkpoint
from headway.policy.metro.player import NetworkPlayer
from headway.ppo.rollout import Segment
from headway.ppo.trainer import train
from headway.sim.metro.snapshots import take
from headway.sim.threads import available_cores
from headway.store import HeadwayError

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(sys.platform != "linux", reason="names Linux's loopback, and reads /proc"),
]


@contextmanager
def torchrun(flags, *command):
    with subprocess.Popen(
        [sys.executable, "-m", "torch.distributed.run", *flags.split(), *map(str, command)],
        env=os.environ | {"GLOO_SOCKET_IFNAME": "lo"},
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    ) as agent:
        try:
            yield agent
        finally:
            agent.terminate()


def output_of(agent):
    out, err = agent.communicate(timeout=300)
    assert agent.returncode == 0, err
    return out, err


@pytest.fixture(scope="module")
def job(clone, tmp_path_factory):
    """The folder that two nodes of one rank each have worked in."""
    out = tmp_path_factory.mktemp("ranks")
    with socket.create_server(("127.0.0.1", 0)) as free:
        flags = f"--nnodes 2 --master-addr 127.0.0.1 --master-port {free.getsockname()[1]}"
    with ExitStack() as stack:
        nodes = [
            stack.enter_context(
                torchrun(f"{flags} --node-rank {node}", rank_jobs.__file__, clone.policy, out)
            )
            for node in range(2)
        ]
        for node in nodes:
            output_of(node)
    return out


@pytest.fixture(scope="module")
def seen(job):
    return [json.loads((job / f"seen{rank}.json").read_text()) for rank in range(2)]


def test_two_ranks_collect_the_corpus_that_one_process_does(job, seen, greedy_corpus):
    assert [each["corpus"] for each in seen] == [greedy_corpus.id] * 2
    assert [path.name for path in (job / "corpus").iterdir()] == [greedy_corpus.id]


def test_an_update_on_two_ranks_equals_one_process_on_the_joined_batch(job, clone):
    halves = [dict(np.load(job / f"update{rank}.npz")) for rank in range(2)]
    learner = learner_from(clone, **rank_jobs.UNEVEN)
    rollout, joined = learner.rollout, {}
    for name in halves[0].keys() - {"gradients", "weights"}:
        joined[name] = np.concatenate([half[name] for half in halves], axis=1, dtype=halves[0][name].dtype)
        getattr(rollout, name, joined[name])[:] = joined[name]
    for t, (states, actions) in enumerate(
        zip(joined["states"], torch.from_numpy(joined["actions"]), strict=True)
    ):
        rollout.windows.append(
            [segment := Segment(np.array([t]), learner.lanes.rows, learner.network.device)]
        )
        segment.inputs.append(encode(learner.network, take(states)))
        log_probs = learner.network.policy(*segment.inputs[0]).log_prob(actions).detach()
        segment.columns |= {"actions": [actions], "log_probs": [log_probs]}
    for name, alone in rank_jobs.learn(learner).items():
        np.testing.assert_array_equal(halves[0][name], halves[1][name])
        np.testing.assert_allclose(halves[0][name], alone, atol=1e-6 if name == "gradients" else 5e-5)


def test_no_two_lanes_of_any_rank_play_the_same_game(job):
    starts = np.concatenate([np.load(job / f"update{rank}.npz")["states"][0] for rank in range(2)])
    assert len({(tuple(start["stations"]["x"]), tuple(start["stations"]["y"])) for start in starts}) == 13


def test_cloning_shares_out_each_row_once_and_validates_on_every_game(job, seen, greedy_corpus):
    first, second = (each["minibatches"] for each in seen)
    assert len(first) == len(second) == round(len(greedy_corpus) / 500)
    assert sorted(row for rows in first + second for row in rows) == [
        [game, i] for game, rows in enumerate(greedy_corpus.games["rows"]) for i in range(rows)
    ]
    config = EvalConfig(game=greedy_corpus.config.game, games=3, split="validation", threads=1)
    [result] = evaluate({"clone": NetworkPlayer(load_checkpoint(job / "clone").network)}, config).players
    assert [each["validation_score"] for each in seen] == pytest.approx([result.mean] * 2)


def test_resuming_is_exact_but_needs_the_same_number_of_ranks(job, seen, clone):
    straight, halfway, resumed = seen[0]["trained"]
    assert straight == resumed != halfway
    assert len(list((job / "straight" / "tensorboard").iterdir())) == 1
    with pytest.raises(HeadwayError, match="ranks was 2 and is now 1"):
        train(train_config(updates=6, lanes=7), job / "resumed", init=clone.policy, resume=True)


def test_all_stop_when_one_is_out_of_time(seen):
    assert [each["early"] for each in seen] == [1, 1]


def test_ranks_with_other_settings_or_folders_all_refuse(seen):
    for each in seen:
        assert "from rank 0 to rank 1, seed was 0 and is now 1" in each["other_seed"]
        assert "rank 1 does not see rank 0's --out" in each["other_folder"]


def test_torchrun_resumes_a_run_whose_rank_was_killed(workplace):
    Path("tiny.toml").write_text(TINY_RUN.replace("updates = 2", "updates = 24\ncheckpoint_every = 3"))
    flags = "--standalone --local-addr 127.0.0.1 --nproc-per-node 2 --max-restarts 1"
    command = "-m headway.tools train --config tiny.toml --out run --resume --json"
    with torchrun(flags, *command.split()) as agent:
        while not any(int(path.name) for path in checkpoints_of(Path("run"))):
            assert agent.poll() is None, agent.stderr.read()
            time.sleep(0.005)
        workers = Path(f"/proc/{agent.pid}/task/{agent.pid}/children").read_text().split()
        os.kill(int(workers[-1]), signal.SIGKILL)
        out, err = output_of(agent)
    assert json.loads(out)["updates"] == 24
    assert "train: resuming from update" in err


def test_work_that_does_not_split_is_refused_and_cores_are_shared_out(workplace, capsys, monkeypatch):
    cores = available_cores()
    for name, value in {"RANK": "1", "WORLD_SIZE": "2", "LOCAL_WORLD_SIZE": "2"}.items():
        monkeypatch.setenv(name, value)
    monkeypatch.delenv("MASTER_ADDR", raising=False)
    assert available_cores() == max(1, cores // 2)
    for command in ("run --out run", "eval greedy", "collect --from-replays . --out corpus"):
        assert "does not split across ranks" in refusal_of(capsys, command)
    assert "start the job with torchrun" in refusal_of(capsys, "collect --out corpus")
