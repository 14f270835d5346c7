"""From names to players."""

import pytest

from headway.corpus.config import CollectConfig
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
