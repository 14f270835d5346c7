"""Collecting: the id, and the liveness check."""

import numpy as np
import pytest
from stage_scenes import BUSY, another_value, block_of, contents, stored_fields

from headway.corpus.collector import collect
from headway.corpus.config import CollectConfig
from headway.corpus.episodes import play_episodes, without_faults
from headway.policy.checkpoint import load_checkpoint
from headway.policy.metro.player import NetworkPlayer
from headway.sim import Games, GameSettings
from headway.sim.metro.actions.space import WAIT
from headway.sim.metro.task import StateTask
from headway.sim.seeds import game_seeds
from headway.store import HeadwayError
from headway.teacher import load_teacher

pytestmark = pytest.mark.slow
GREEDY = load_teacher("greedy")


def config(**changes):
    return CollectConfig(**{"game": BUSY, "teacher": "greedy", "games": 2, "seed": 0, "threads": 1} | changes)


class Idler:
    """Plays as `greedy`, but only waits in the games of some seeds."""

    def __init__(self, seeds):
        self.dice = Games(BUSY, seeds).states["dice"]

    def act(self, games, rows):
        idle = np.isin(games.states["dice"][rows], self.dice) & (games.states["offers"][rows, 0] == 0)
        return np.where(idle, WAIT, GREEDY.act(games, rows))


@pytest.fixture(scope="module")
def two_games(tmp_path_factory):
    return collect(GREEDY, config(), tmp_path_factory.mktemp("two"))


def test_the_id_is_the_same_on_two_threads_and_in_another_folder(greedy_corpus, tmp_path):
    again = collect(GREEDY, greedy_corpus.config.model_copy(update={"threads": 2}), tmp_path)
    assert again.id == greedy_corpus.id
    assert list(tmp_path.iterdir()) == [tmp_path / again.id]


@pytest.mark.parametrize("name", stored_fields(CollectConfig))
def test_each_setting_changes_the_games_and_the_id(name, two_games, tmp_path):
    chosen = {"game": GameSettings(city="paris", difficulty=BUSY.difficulty), "teacher": "planner"}
    chosen["student"] = "planner"
    changed = config(**{name: another_value(config(), name, chosen)})
    corpus = collect(
        load_teacher(changed.teacher),
        changed,
        tmp_path,
        student=changed.student and load_teacher(changed.student),
    )
    assert corpus.id != two_games.id
    assert corpus.games["end_ms"].tolist() != two_games.games["end_ms"].tolist()


def test_collecting_again_leaves_the_corpus_as_it_is(two_games):
    before = contents(two_games.path.parent)
    assert collect(GREEDY, config(), two_games.path.parent).path == two_games.path
    assert contents(two_games.path.parent) == before


def test_a_game_with_no_edit_is_dropped_and_counted(tmp_path):
    seeds = game_seeds("corpus", 0, 20)
    corpus = collect(Idler([seeds[7]]), config(games=20), tmp_path)
    assert corpus.info()["dropped"] == {"no_edit": 1, "no_delivery": 0}
    assert corpus.info()["games"] == 19
    assert corpus.games["seed"].tolist() == [seed for seed in seeds if seed != seeds[7]]
    assert corpus.games["rows"].sum() == len(corpus)
    assert corpus.info()["mean_score"] == pytest.approx(corpus.games["score"].mean())


def test_a_game_with_no_delivery_is_dropped_under_its_own_reason():
    task = StateTask(GameSettings(max_seconds=1))
    episodes, dropped = without_faults(task, play_episodes(task, GREEDY, range(3)))
    assert (dropped, len(episodes.records)) == ({"no_delivery": 3}, 0)


def test_dropping_over_a_twentieth_stops_the_collection_and_leaves_nothing(tmp_path):
    with pytest.raises(HeadwayError, match=r"liveness check \(2 for no_edit\)"):
        collect(Idler(game_seeds("corpus", 0, 2)), config(games=20), tmp_path)
    assert list(tmp_path.iterdir()) == []


def test_a_time_limit_marks_games_as_truncated():
    games = play_episodes(StateTask(GameSettings(max_seconds=60)), GREEDY, range(2)).games
    assert games["truncated"].tolist() == [True, True]
    assert games["end_ms"].tolist() == [60_000, 60_000]


def test_no_two_splits_and_no_two_runs_share_a_game():
    ends = sorted(
        (seeds[0], seeds[-1])
        for split in ("test", "validation", "corpus", "ppo")
        for run in (0, 1, 2, 2**32 - 1)
        for seeds in [game_seeds(split, 0, 1 << 29, run)]
    )
    assert (np.diff(np.array(ends, np.int64).ravel()) > 0).all()


def test_a_student_plays_the_teacher_labels_and_the_student_is_a_parent(clone, tmp_path):
    teacher, student = load_teacher("planner"), NetworkPlayer(load_checkpoint(clone.policy).network)
    corpus = collect(teacher, CollectConfig(game=BUSY, games=2, threads=1), tmp_path, student=student)
    states, rows = block_of(corpus)
    games, everyone = Games(BUSY, range(len(states))), np.arange(len(states))
    games.states = states
    np.testing.assert_array_equal(rows["label"], teacher.act(games, everyone))
    assert (rows["action"] == student.act(games, everyone)).mean() > 0.99
    assert (rows["action"] != rows["label"]).any()
    assert corpus.manifest.parents == {"student": clone.weights_sha256}


@pytest.mark.parametrize("name", ["planner", "search", "loops"])
def test_a_teachers_name_is_never_put_on_anothers_games(name, tmp_path):
    assert collect(GREEDY, config(teacher=name), tmp_path).config.teacher == "greedy"


def test_an_edited_teacher_never_carries_on_from_its_earlier_games(workplace, monkeypatch, capsys):
    """The edit changes only the later games, so playing the first batch again cannot show it."""

    class Mine:
        def __init__(self, late):
            self.late = late

        def act(self, games, rows):
            return load_teacher(self.late if len(games) < 32 else "greedy").act(games, rows)

    def stop(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):  # noqa: PT012
        patch.setattr("headway.corpus.collector.publish_corpus", stop)
        collect(Mine("greedy"), config(games=33), "cut")
    edited = collect(Mine("planner"), config(games=33), "cut")
    assert "starting again" in capsys.readouterr().err
    assert edited.id == collect(Mine("planner"), config(games=33), "whole").id


def test_a_teacher_that_reuses_its_array_keeps_its_labels(two_games, tmp_path):
    class Thrifty:
        out = np.zeros(2, np.int64)

        def act(self, games, rows):
            self.out[: len(rows)] = GREEDY.act(games, rows)
            return self.out[: len(rows)]

    labels = [each.read_block(0)[1]["label"] for each in (collect(Thrifty(), config(), tmp_path), two_games)]
    np.testing.assert_array_equal(*labels)
