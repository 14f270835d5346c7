"""The teachers are the yardsticks. A change to how one plays outdates every published comparison."""

import json
from pathlib import Path

import pytest
from cli_scenes import result_of

pytestmark = pytest.mark.slow
RESULTS = Path(__file__).parents[3] / "docs/results"
RELEASED = {
    "random": [29, 102, 9, 26, 193, 10, 29, 9, 31, 9],
    "greedy": [1216, 972, 754, 880, 839, 625, 1190, 923, 1075, 648],
    "planner": [1381, 1136, 1131, 1392, 1247, 1310, 1887, 1120, 1925, 1380],
    "search": [1853],
}
"""What release 0.1.0's teachers score in London, from seed 100,000 on."""


def scores(capsys, teacher, games, first_seed, rules="city"):
    command = f"eval {teacher} --games {games} --first-seed {first_seed} --rules {rules}"
    return result_of(capsys, command)["players"][0]["scores"]


@pytest.mark.parametrize("teacher", RELEASED)
def test_a_teacher_scores_what_it_did_when_released(capsys, teacher):
    assert scores(capsys, teacher, len(RELEASED[teacher]), 100_000) == RELEASED[teacher]


@pytest.mark.parametrize("teacher", ["greedy", "planner"])
@pytest.mark.parametrize(
    ("experiment", "rules", "first_seed"), [("teachers", "city", 200_000), ("classic", "classic", 100_000)]
)
def test_a_teacher_scores_what_the_results_page_says(capsys, teacher, experiment, rules, first_seed):
    published = json.loads((RESULTS / f"{experiment}.json").read_bytes())["players"][teacher]["scores"]
    assert scores(capsys, teacher, 4, first_seed, rules) == published[:4]
