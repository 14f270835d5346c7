"""`make results`."""

import json
from pathlib import Path

import pytest
from stage_scenes import small_network

from headway.policy.checkpoint import load_checkpoint
from headway.policy.networks import of_states
from headway.policy.shipped import checkpoint_path
from headway.store import HeadwayError
from headway.tools.changes import read_changes
from headway.tools.run_config import run_config

DOCS = Path(__file__).parents[1] / "docs"
with pytest.MonkeyPatch.context() as patch:  # the experiments are not installed
    patch.syspath_prepend(DOCS.parent)
    from experiments import __main__ as study
    from experiments import page, plan, regret
    from experiments.lab import Lab


def test_the_published_page_is_what_the_result_files_give():
    assert page.render(page.read_results(DOCS))[0] == (DOCS / "results.md").read_text("utf-8")


def test_players_are_compared_on_the_games_that_both_played():
    short, long = {"scores": [30, 50]}, {"scores": [10, 30, 1000]}
    assert (page.less(short, long), page.times(short, long)) == ("+20 [+20, +20]", "2.00")
    assert page.score({"scores": [7, 7], "truncated": 1}) == "at least 7.0 [7.0, 7.0]"


def test_a_difference_that_rounds_to_nothing_has_no_minus_sign():
    assert page.less({"scores": [0.9]}, {"scores": [1]}) == "+0 [+0, +0]"


def test_a_change_is_judged_against_the_default_with_the_same_training_seed():
    def runs(*bases, gain=0):
        return {
            seed: {"players": {"ppo": {"scores": [base + gain, 2 * base + gain]}}}
            for seed, base in enumerate(bases)
        }

    assert page.less_over_seeds(runs(10, 100, gain=5), runs(10, 100, 1000)) == "+5 [+5, +5]"


def test_fitting_lowers_the_regret_on_the_states_that_were_fitted():
    network = small_network()
    data = regret.judged(of_states(load_checkpoint(checkpoint_path("best", "city")).network), range(2), 1, 1)
    before = sum(regret.regrets(network, data))
    for _ in range(10):
        regret.fit(network, data)
    assert 0 <= sum(regret.regrets(network, data)) < 0.7 * before


def test_only_missing_experiments_run(workplace, monkeypatch, capfd):
    monkeypatch.setitem(plan.ALONE, "two", lambda lab: plan.teachers(lab, ("greedy",), 2))
    (workplace / "docs/results").mkdir(parents=True)
    for _ in range(2):
        study.main(["tw*"])
    assert capfd.readouterr().err.count("headway eval greedy") == 1
    result = json.loads((workplace / "docs/results/two.json").read_bytes())
    assert len(result["players"]["greedy"]["scores"]) == 2
    assert "--first-seed 200000" in result["calls"][0]["command"]
    assert "no result:\nteachers, search" in (workplace / "docs/results.md").read_text("utf-8")
    with pytest.raises(HeadwayError, match="no experiment is named 'three'"):
        study.main(["three"])


def test_a_failed_command_is_not_kept_as_a_result(tmp_path):
    with pytest.raises(HeadwayError, match="failed"):
        Lab(tmp_path, 1).headway("eval greedy --games 0")
    assert not list(tmp_path.glob("*.json"))


@pytest.mark.parametrize("name", plan.ABLATIONS)
def test_each_ablation_asks_for_the_settings_that_its_stored_result_was_made_with(name):
    calls = json.loads((DOCS / f"results/ablation-{name}-0.json").read_bytes())["calls"]
    [command] = [call["command"] for call in calls if call["command"].startswith("headway train")]
    stored, change = [part.split()[0] for part in command.split("--set ")[1:]], plan.ABLATIONS[name]
    assert stored == [f"train.{each}" for each in change.changes.split()]
    assert ("--init" in command) == change.taught
    assert run_config("quick", None, read_changes(stored)) != run_config("quick", None, {})
