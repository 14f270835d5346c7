"""The teachers are the yardsticks. A change to how one plays outdates every published comparison."""

import json
from pathlib import Path

import pytest
from cli_scenes import result_of

pytestmark = pytest.mark.slow
RESULTS = Path(__file__).parents[3] / "docs/results"
FIRST_SEED = 100_000
"""Of the games that the results page uses."""


@pytest.mark.parametrize(
    ("experiment", "teacher", "games"),
    [
        ("teachers", "random", 10),
        ("teachers", "greedy", 10),
        ("teachers", "planner", 10),
        ("search", "search", 1),
        ("classic", "greedy", 4),
        ("classic", "planner", 4),
    ],
)
def test_a_teacher_scores_what_the_results_page_says(capsys, experiment, teacher, games):
    published = json.loads((RESULTS / f"{experiment}.json").read_bytes())["players"][teacher]["scores"]
    rules = "classic" if experiment == "classic" else "city"
    command = f"eval {teacher} --games {games} --first-seed {FIRST_SEED} --rules {rules}"
    assert result_of(capsys, command)["players"][0]["scores"] == published[:games]
