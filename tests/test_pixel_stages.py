"""Every stage, with `--observation pixels`."""

import json

import numpy as np
import pytest
from typer.testing import CliRunner

from headway.corpus import Corpus
from headway.corpus.collector import collect
from headway.policy.checkpoint import load_checkpoint
from headway.ppo.inheritance import settled
from headway.ppo.learner import Learner
from headway.ppo.trainer import train
from headway.pretrain.trainer import pretrain
from headway.sim import ActionKind, PlayerPixelEnv
from headway.store import HeadwayError
from headway.store.settings import merged
from headway.teacher import load_teacher
from headway.tools import load_player, pipeline
from headway.tools.cli import app
from headway.tools.report.scalars import read_scalars
from headway.tools.run_config import run_config
from headway.tools.verify import verify


def settings(**tables):
    small = {
        "observation": "pixels",
        "threads": 1,
        "device": "cpu",
        "pixels": {"max_episode_steps": 40},
        "collect": {"games": 4, "slips": 0.02},
        "pretrain": {
            "batch_size": 16,
            "epochs": 1,
            "validation_games": 1,
            "network": {"cnn": {"channels": 4, "memory": 8}},
        },
        "train": {"lanes": 4, "steps": 16, "batch_size": 32, "updates": 4, "warmup_updates": 1},
        "eval": {"games": 2},
        "record": {"seconds": 1, "size": "320x180", "fps": 5},
    }
    return run_config("quick", None, merged(small, tables))


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    out = tmp_path_factory.mktemp("pixels") / "run"
    return out, pipeline.run(settings(), out)


def headway(*words):
    result = CliRunner().invoke(app, [*map(str, words), "--json"], catch_exceptions=False)
    return json.loads(result.stdout)


def test_a_run_makes_every_artefact_and_they_verify(run):
    out, result = run
    names = [player["name"] for player in result["players"]]
    assert names == ["random-pixels", "loops", "clone_sampled", "clone", "ppo"]
    assert min(result[name].stat().st_size for name in ("video", "report")) > 1000
    assert verify(out)["ok"]


def test_eval_and_record_know_the_checkpoint_by_its_manifest(run, tmp_path):
    out, result = run
    scored = headway("eval", out, "--games", 2, "--argmax")
    assert scored["rules"].startswith("classic")
    assert scored["players"][0]["verbs"] == result["players"][-1]["verbs"]
    filmed = headway("record", out, "--out", tmp_path / "game.json")
    assert filmed["scores"] == scored["players"][0]["scores"][:1]


def test_the_corpus_draws_the_frames_that_the_env_gave_wherever_a_block_begins(run, monkeypatch):
    corpus, env = Corpus(run[0] / "corpus"), PlayerPixelEnv(fixed_ticks=30)
    (frame, _), actions = env.reset(seed=int(corpus.games["seed"][1])), corpus.read_block(0)[1]["action"]
    frames = [frame, *(env.step(action)[0] for action in actions[40:79])]
    monkeypatch.setattr("headway.corpus.reader.BLOCK_ROWS", 50)
    view = corpus.task.view(corpus.read_block(1)[0])
    np.testing.assert_array_equal(view.observe(np.arange(30))["frame"], frames[10:])
    np.testing.assert_array_equal(view.frames(0, [11, 10, 1]), [0 * frame, frames[0], frames[9]])
    corpus.games["score"][1] += 1
    with pytest.raises(HeadwayError, match="does not replay to its score"):
        corpus.read_block(1)


def test_any_teacher_labels_and_a_student_plays(tmp_path):
    config = settings(collect={"teacher": "planner", "slips": 0}).collect
    corpus = collect(load_teacher("planner"), config, tmp_path, student=load_teacher("loops"))
    rows = corpus.read_block(0)[1]
    assert (rows["action"] != rows["label"]).any()
    assert (corpus.config.teacher, corpus.config.student) == ("planner", "loops")


@pytest.mark.parametrize(
    "change",
    [
        {"collect": {"slips": 0.15}},
        {"pixels": {"fixed_ticks": 60}},
        {"pixels": {"max_episode_steps": 50}},
        {"pixels": {"render_profile": "fidelity"}},
    ],
)
def test_each_setting_of_pixels_changes_the_games_and_the_id(run, tmp_path, change):
    corpora = Corpus(run[0] / "corpus"), collect(load_teacher("loops"), settings(**change).collect, tmp_path)
    before, after = (each.read_block(0)[1]["action"].tolist() for each in corpora)
    assert before != after
    assert corpora[0].id != corpora[1].id


@pytest.mark.parametrize("cnn", [{"channels": 5}, {"memory": 0}, {"history": 2}])
def test_each_shape_of_the_cnn_is_cloned_and_trained(run, tmp_path, cnn):
    config = settings(pretrain={"network": {"cnn": cnn}}, train={"updates": 2})
    clone = pretrain(run[0] / "corpus", config.pretrain, tmp_path / "clone")
    trained = train(config.train, tmp_path / "ppo", init=clone.policy, corpus=run[0] / "corpus")
    assert dict(load_checkpoint(trained.policy).network.cnn).items() >= cnn.items()


def test_resuming_with_another_task_is_refused_by_name(run):
    with pytest.raises(HeadwayError, match=r"pixels\.fixed_ticks was 30 and is now 6"):
        train(settings(pixels={"fixed_ticks": 6}).train, run[0] / "ppo", resume=True)


def test_cloning_learns_and_does_not_depend_on_the_threads(run, tmp_path):
    corpus, longer = Corpus(run[0] / "corpus"), {"epochs": 3, "batch_size": 64}
    one, two = (
        pretrain(corpus, settings(threads=n, pretrain=longer).pretrain, tmp_path / str(n)) for n in (1, 2)
    )
    assert one.weights_sha256 == two.weights_sha256
    losses = read_scalars(tmp_path / "1" / "tensorboard")["held_out/policy_loss"].values
    assert losses[-1] < losses[0]


def test_resuming_ppo_is_exact(run, tmp_path):
    inputs = {"init": run[0] / "clone", "corpus": Corpus(run[0] / "corpus")}
    train(settings(train={"updates": 3}).train, tmp_path, **inputs)
    resumed = train(settings(threads=2).train, tmp_path, resume=True, **inputs)
    assert resumed.weights_sha256 == load_checkpoint(run[0] / "ppo/checkpoints/00000004").manifest.id
    assert resumed.weights_sha256 != load_checkpoint(run[0] / "clone").manifest.id


@pytest.mark.parametrize("history", [1, "multiscale-8"])
def test_the_update_sees_what_the_rollout_saw_across_ends_and_restored_starts(run, history):
    still = {
        "warmup_updates": 0,
        "batch_size": 999,
        "steps": 22,
        "network": {"cnn": {"channels": 4, "history": history}},
    }
    learner = Learner(settled(settings(train=still).train), None)
    learner.begin(Corpus(run[0] / "corpus"))
    starts = np.zeros(4, learner.lanes.own.starts.dtype)
    starts["snapshot"], starts["memory"] = Corpus(run[0] / "corpus").read_block(0)[0][20:24], 0.5
    learner.lanes.own.add(starts, np.ones((4, 2), bool), 4, np.random.default_rng(0))
    for _ in range(3):
        assert learner.advance()["losses/approx_kl"] < 1e-6
    assert learner.rollout.ended[:-1].any()
    assert learner.lanes.starts.any()


def test_a_restored_game_shows_the_same_history_and_then_meets_another_future():
    task, rows = settings(pixels={"max_episode_steps": 999}).collect.task(), np.arange(3)
    envs, loops = task.envs([5, 6, 7]), load_teacher("loops")
    for _ in range(30):
        envs.step(rows, envs.ask(loops, rows))
        seen = envs.frames(0, [8, 1, 0])
    snapshots = task.unpack(task.pack(envs.snapshot(rows[:1])))
    envs.restore(rows[1:2], snapshots, None)
    envs.restore(rows[2:], snapshots, [1])
    np.testing.assert_array_equal([envs.frames(row, [8, 1, 0]) for row in rows], [seen] * 3)
    for _ in range(60):
        envs.step(rows, envs.ask(loops, rows))
    envs.restore(rows[2:], task.unpack(task.pack(envs.snapshot(rows[2:]))), None)
    first, same, other = envs.observe(rows)["frame"]
    assert (np.array_equal(first, same), np.array_equal(first, other)) == (True, False)


def test_elapsed_time_is_the_games_and_a_pause_is_logged_and_charged(run):
    envs, row = settings().collect.task().envs([0]), np.arange(1)
    kinds = ActionKind.NOOP, ActionKind.KEY_3, ActionKind.MOTION, ActionKind.SPACE, ActionKind.NOOP
    assert [envs.step(row, np.array([[kind, 0, 0]])).elapsed[0] for kind in kinds] == [0.25, 1, 1, 0, 0]

    learner = Learner(settled(settings().train), load_checkpoint(run[0] / "clone").network)
    learner.begin(None)
    share, rollout = learner.advance()["charts/paused_share"], learner.rollout
    assert 0 < share == (rollout.elapsed == 0).mean() < 1
    rollout.values[:], rollout.next_values[:], rollout.rewards[:], rollout.ended[:] = 0, 0, 0, True
    np.testing.assert_array_equal(learner.options.actor_advantages(rollout) < 0, rollout.elapsed == 0)


def test_with_a_coach_loops_labels_the_policys_states(run):
    learner = Learner(settled(settings(train={"coach": {"weight": 1}, "warmup_updates": 0}).train), None)
    learner.begin(None)
    assert learner.advance()["losses/coach_error"] > 1


def test_states_and_pixels_do_not_mix(run, clone, greedy_corpus, tmp_path):
    out, states = run[0], run_config("quick", None, {"game": {"rules": "classic"}})
    refusals = {
        "add --observation pixels": lambda: train(
            states.train, tmp_path, init=clone.policy, corpus=out / "corpus"
        ),
        "leave out --observation pixels": lambda: train(settings().train, tmp_path, init=clone.policy),
        "pixels.fixed_ticks was 30": lambda: train(
            settings(pixels={"fixed_ticks": 6}).train, tmp_path, init=out
        ),
        "network.cnn is for pixels": lambda: pretrain(greedy_corpus, settings().pretrain, tmp_path),
        "makes gestures, not edits": lambda: collect(load_player(out), states.collect, tmp_path),
        "only the classic rules": lambda: settings(game={"rules": "city"}),
        "reward has no effect": lambda: settings(train={"reward": {"loss": 1}}),
        "that one reads pixels": lambda: headway("export", out, "--out", tmp_path / "policy.onnx"),
        "holds gestures": lambda: headway("corpus", "export", out / "corpus", "--out", tmp_path / "minari"),
    }
    for words, call in refusals.items():
        with pytest.raises(HeadwayError, match=words):
            call()


@pytest.mark.parametrize("controls", [1, 2])
def test_the_shipped_policy_plays_the_public_env_from_frames_alone(controls):
    player, totals = load_player("best-pixels"), []
    for seed in range(3):
        env, answer = (
            PlayerPixelEnv(**dict(player.task, max_episode_steps=600, controls=controls)),
            player.watching(),
        )
        frame, info = env.reset(seed=seed)
        while not info["termination_reason"]:
            frame, *_, info = env.step(np.array(answer(frame)))
        totals.append(info["game_episode"]["deliveries"])
    assert np.mean(totals) >= 40
    assert sum(each.numel() for each in player.network.parameters()) * 4 < 2_990_000
