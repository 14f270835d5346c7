"""A user's env, teacher, network and loss, on the command line."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import imageio_ffmpeg
import numpy as np
import pytest
from cli_scenes import EXAMPLES, refusal_of, result_of

from headway.policy.checkpoint import load_checkpoint
from headway.policy.config import NETWORKS
from headway.sim.gym.settings import FACTORIES, EnvSettings
from headway.store import HeadwayError

pytestmark = pytest.mark.usefixtures("workplace")
SMALL = """
threads = 1
collect.games = 8
eval.games = 4
record.seconds = 0.5
pretrain = {epochs = 2, validation_games = 2}
train = {updates = 2, warmup_updates = 1, lanes = 8, steps = 8, validation_games = 2}
"""
MINE = """
import gymnasium
from torch import nn
from gym_scenes import Cue, flawed

class Blind(Cue):
    metadata = {"render_modes": []}

def make(scale=1):
    return Blind(scale=scale)

class Net(nn.Linear):
    def __init__(self, space, outputs):
        super().__init__(2, outputs)

def loss(batch):
    return batch.policy.entropy()

gymnasium.registry.pop("Mine-v0", None)
gymnasium.register("Mine-v0", "mine:Blind")
"""
OWN = "--env mine:make --teacher mine:flawed --network mine:Net --loss mine:loss"


@pytest.fixture(autouse=True)
def files(workplace):
    Path("small.toml").write_text(SMALL)
    Path("mine.py").write_text(MINE)


def test_the_tutorial_goes_from_a_teacher_to_a_video_a_report_and_an_onnx_file(capsys):
    pytest.importorskip("Box2D", reason="it has no wheel for this platform")
    shutil.copy(EXAMPLES / "gym/lander.py", "lander.py")
    assert Path("lander.py").read_text().partition("\n\n")[2] in (
        EXAMPLES.parent / "docs/tutorial.md"
    ).read_text("utf-8")
    result = result_of(capsys, "run --env LunarLander-v3 --teacher lander:act --config small.toml --out run")
    means = {player["name"]: player["mean"] for player in result["players"]}
    assert list(means) == ["random", "lander:act", "clone_sampled", "clone", "ppo"]
    assert means["random"] < 0 < 200 < means["lander:act"]

    about, *frames = imageio_ffmpeg.read_frames(result["video"])
    assert (len(frames), about["size"][0], frames[0] != frames[-1]) == (15, 1800, True)
    page = Path(result["report"]).read_text("utf-8")
    assert ("LunarLander-v3" in page, "Mean return" in page, "deliveries" in page) == (True, True, False)
    assert result_of(capsys, "verify run")["unchecked"] == []

    result_of(capsys, "export run --out lander.onnx")
    again = result_of(capsys, "eval lander.onnx run --games 4 --argmax --csv scores.csv")["players"]
    assert again[0]["scores"] == again[1]["scores"] == result["players"][-1]["scores"]
    assert '"env","split","seed","score","steps"' in Path("scores.csv").read_text()
    filmed = result_of(capsys, "record lander:act run --seed 2 --size 333x222 --out end.png")
    assert filmed["scores"] == pytest.approx([result["players"][i]["scores"][2] for i in (1, -1)])


def test_your_own_code_is_named_again_and_never_imported_by_a_manifest(capsys):
    Path("small.toml").write_text(SMALL + "game.kwargs.scale = 100\n")
    result = result_of(capsys, f"run {OWN} --config small.toml --out run")
    assert (result["video"], result["players"][1]["mean"] > 100) == (None, True)
    assert not any(
        "mine:" in json.dumps(json.loads(path.read_bytes()))
        for path in Path("run").glob("[cp][lp]*/*/*/manifest.json")
    )

    FACTORIES.named.pop("make"), NETWORKS.named.pop("Net"), sys.modules.pop("mine")
    assert "--network module:Net" in refusal_of(capsys, "eval run")
    assert result_of(capsys, "verify run")["ok"]
    assert Path(result_of(capsys, "report run --overwrite")["report"]).exists()
    assert "mine" not in sys.modules
    assert "--env module:make" in refusal_of(capsys, "eval run --network mine:Net")
    [again] = result_of(capsys, "eval run --env mine:make --network mine:Net --games 4 --argmax")["players"]
    assert again["scores"] == result["players"][-1]["scores"]


def test_stored_settings_may_not_name_a_module():
    with pytest.raises(HeadwayError, match="may not refer to 'mine:Mine-v0'"):
        EnvSettings.parse({"env": "mine:Mine-v0"}, "a manifest", stored=True)
    assert "mine" not in sys.modules
    assert EnvSettings(env="mine:Mine-v0").env == "Mine-v0"


def test_an_id_with_no_version_is_stored_with_the_latest():
    assert (EnvSettings(env="CartPole").env, EnvSettings(env="mine:Mine").env) == ("CartPole-v1", "Mine-v0")


def test_corpora_of_other_spaces_are_not_cloned_together(capsys):
    for env in ("MountainCar-v0", "MountainCarContinuous-v0"):
        result_of(capsys, f"collect --env {env} --teacher random --games 1 --out {env}")
    assert "differ in" in refusal_of(capsys, "pretrain MountainCar-v0 MountainCarContinuous-v0 --out clone")


def test_a_run_does_not_outlive_an_edit_to_its_env(capsys):
    command = "run --env mine:Mine-v0 --teacher gym_scenes:flawed --config small.toml --out run"
    assert result_of(capsys, command) == result_of(capsys, command)
    Path("mine.py").write_text(MINE + "SPEED = 2")
    assert "the env's code was" in refusal_of(capsys, command)


@pytest.mark.parametrize(
    ("command", "words"),
    [
        ("run --env CartPole-v1 --out run", "name yours, as in --teacher mine:act"),
        ("run --env CartPole-v1 --teacher greedy --out run", "greedy plays only the metro"),
        ("run --env Nowhere-v1 --teacher random --out run", "`Nowhere` doesn't exist"),
        ("run --env CartPole-v1 --city paris --teacher random --out run", "unknown key 'city'"),
        ("eval random --env yours:Env-v0", "no module 'yours'"),
        ("eval random --env mine:mak", "did you mean 'make'?"),
        ("eval best --env CartPole-v1", "no `best` policy"),
        ("eval best-pixels --env CartPole-v1", "plays the metro, not a Gymnasium env"),
        ("record random --env mine:make --out a.mp4", "no rgb_array"),
        ("record random --env CartPole-v1 --out a.json", "only the metro's games"),
    ],
)
def test_a_mistake_gets_one_line(capsys, command, words):
    assert words in refusal_of(capsys, command)


def test_two_ranks_collect_the_same_corpus_clone_and_train(capsys):
    alone = result_of(capsys, "collect --env mine:make --teacher mine:flawed --games 70 --out alone")
    Path("job.py").write_text(
        "from headway.tools.cli import main\n"
        "for command in ('collect --teacher mine:flawed --games 70 --out data', 'pretrain data --out clone', "
        "'train --init clone --corpus data --out ppo'):\n"
        "    assert main([*command.split(), '--env', 'mine:make', '--config', 'small.toml']) == 0\n"
    )
    shutil.copy(Path(__file__).parents[2] / "gym_scenes.py", ".")
    torchrun = [sys.executable, "-m", "torch.distributed.run", "--standalone", "--nproc-per-node", "2"]
    subprocess.run([*torchrun, "job.py"], check=True, timeout=300)
    assert Path("data", alone["id"]).is_dir()
    assert load_checkpoint("ppo/checkpoints/00000002").manifest.details["ranks"] == 2


METRO = """
import torch
from torch import nn
from headway.tools import load_player

class Opening:
    "It hands only a game's first 40 decisions to `greedy`, so each game needs an instance of its own."
    def __init__(self):
        self.left, self.greedy = 40, load_player("greedy")
    def act(self, observation, env):
        self.left -= 1
        if self.left < 0:
            return observation["action_mask"].argmax()
        return self.greedy.act(env.games, [env.row])[0]

class Net(nn.Linear):
    def __init__(self, space, outputs):
        super().__init__(space["game"].shape[0], outputs)
    def forward(self, observation):
        return super().forward(observation["game"])

def loss(batch):
    return batch.policy.entropy() * batch.observations["game"][:, 0]
"""


def test_the_metro_takes_a_teacher_with_a_memory_and_your_own_network_and_loss(capsys):
    Path("metro.py").write_text(METRO)
    Path("small.toml").write_text(SMALL + 'record.size = "320x180"\ngame.max_seconds = 200\n')
    flags = "--teacher metro:Opening --network metro:Net --loss metro:loss --config small.toml --out run"
    players = {each["name"]: each["scores"] for each in result_of(capsys, f"run {flags}")["players"]}
    [alone] = result_of(capsys, "eval metro:Opening --games 1 --first-seed 3 --max-seconds 200")["players"]
    assert alone["scores"] == players["metro:Opening"][3:]
    assert np.min(players["metro:Opening"]) > 20
    result_of(capsys, "export run --network metro:Net --out own.onnx")
    assert result_of(capsys, "eval own.onnx --games 4")["players"][0]["scores"] == players["ppo"]
