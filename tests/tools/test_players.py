"""From names to players."""

import shutil
from pathlib import Path

import pytest
from cli_scenes import refusal_of, result_of

from headway.corpus.config import CollectConfig
from headway.sim import Games, GameSettings
from headway.store import HeadwayError
from headway.tools.players import load_named_players, load_player


def test_a_network_samples_only_if_told_to(clone):
    assert not load_player(str(clone.policy)).sample
    assert load_player(str(clone.policy.parents[1]), sample=True).sample


def test_a_teachers_recorded_name_holds_no_path_and_no_capitals(clone):
    names = [
        load_named_players(CollectConfig(teacher=name))[2].teacher for name in ("Greedy", str(clone.policy))
    ]
    assert names == ["greedy", f"checkpoint {clone.weights_sha256}"]


def test_a_missing_path_is_not_taken_for_a_misspelt_teacher():
    with pytest.raises(HeadwayError, match="runs/planner does not exist"):
        load_player("runs/planner")


def test_a_name_ignores_its_case_and_surrounding_spaces():
    assert load_player(" Planner ") is load_player("planner")


def test_whatever_stands_for_a_player_is_one(clone, home):
    shutil.copytree(clone.policy, home / "net")
    names = [clone, clone.policy, "~/net", Path("~/net"), load_player(clone.policy)]
    assert {load_player(name).origin for name in names} == {f"checkpoint {clone.weights_sha256}"}
    assert load_player(lambda observation: 0).act(Games(GameSettings(), [0]), [0]).tolist() == [0]
    with pytest.raises(HeadwayError, match="is not one player"):
        load_player(["planner", "greedy"])


@pytest.mark.parametrize("name", ["best", "best-pixels", "planner", "loops"])
def test_a_name_that_is_also_a_folder_must_say_which_it_means(workplace, capsys, clone, name):
    own = load_player(name)
    shutil.copytree(clone.policy, name)
    for command in (f"eval {name}", f"record {name} --out a.png", f"collect --teacher {name} --out data"):
        assert f"./{name} for the folder, or headway:{name} for" in refusal_of(capsys, command)
    assert load_player(f"./{name}").origin == f"checkpoint {clone.weights_sha256}"
    built_in = load_player(f"headway:{name}")
    assert (type(built_in), getattr(built_in, "origin", "")) == (type(own), getattr(own, "origin", ""))


def test_a_folder_stands_in_the_way_of_no_default_and_a_corpus_of_no_name(workplace, capsys):
    Path("planner").mkdir()
    assert load_named_players(CollectConfig())[2].teacher == "planner"
    made = [result_of(capsys, "collect --teacher greedy --games 1 --out greedy") for _ in range(2)]
    assert made[0] == made[1]
    assert result_of(capsys, "collect --teacher headway:greedy --games 1 --out data")["id"] == made[0]["id"]
