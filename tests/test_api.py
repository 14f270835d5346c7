"""The public calls, as a user chains them."""

import inspect
from pathlib import Path

import pytest
from stage_scenes import BUSY, pretrain_config, train_config

from headway.corpus import CollectConfig, Corpus, collect
from headway.eval import EvalConfig, evaluate
from headway.ppo import TrainConfig, train
from headway.pretrain import pretrain
from headway.tools import RecordConfig, load_player, record

pytestmark = pytest.mark.usefixtures("workplace")


def test_the_calls_chain_with_paths_as_text_or_as_paths():
    collect(load_player("greedy"), CollectConfig(game=BUSY, games=2), "data")
    clone = pretrain(Corpus("data"), pretrain_config(), "clone")
    result = train(train_config(), "ppo", init="clone")
    players = {"path": load_player(result.policy), "text": load_player("ppo")}
    by_path, by_text = evaluate(players, EvalConfig(game=BUSY, games=1)).players
    recording = record({"ppo": players["path"]}, RecordConfig(game=BUSY), "game.json")
    assert by_path.scores == by_text.scores == recording.scores
    assert (clone.policy.parts[0], recording.video) == ("clone", Path("game.json"))


def test_a_corpus_does_not_credit_the_default_teacher_with_anothers_games():
    class Mine:
        act = staticmethod(load_player("greedy").act)

    config = CollectConfig(game=BUSY, games=1)
    names = [collect(player, config, "data").info()["teacher"] for player in (load_player("greedy"), Mine())]
    assert names == ["greedy", "Mine"]


@pytest.mark.parametrize("call", [collect, pretrain, train, evaluate, record, load_player])
def test_each_call_is_documented(call):
    assert inspect.getdoc(call)


def test_the_stages_take_names_paths_and_lists_and_a_checkpoint_plays_its_own_game(monkeypatch, workplace):
    monkeypatch.setenv("HOME", str(workplace / "home"))
    game = {"city": "paris", "difficulty": 0.3}
    corpus = collect("greedy", CollectConfig(game=game, games=2), "~/data", student="greedy")
    pretrain(["~/data"], pretrain_config(), "~/clone")
    train(TrainConfig(updates=1, lanes=2, steps=2), "~/ppo", init="~/clone", corpus=corpus.path)
    found = evaluate(["greedy", workplace / "home/ppo"], EvalConfig(games=1)).to_json()
    assert (found["city"], found["difficulty"], len(found["players"])) == ("Paris", 0.3, 2)
    assert evaluate("~/ppo", EvalConfig(game=BUSY, games=1)).to_json()["city"] == "London"
    assert [path.name for path in workplace.iterdir()] == ["home"]


@pytest.mark.parametrize(("stage", "config"), [(collect, CollectConfig()), (evaluate, EvalConfig())])
def test_settings_that_skipped_validation_never_reach_a_kernel(stage, config):
    bad = config.model_copy(update={"game": BUSY.model_copy(update={"difficulty": -1})})
    with pytest.raises(ValueError, match="difficulty"):
        stage("greedy", bad, *["data"][: stage is collect])
