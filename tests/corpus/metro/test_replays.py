"""Saved games as a corpus."""

from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from cli_scenes import refusal_of, result_of
from show_scenes import town, whole_game
from stage_scenes import block_of, pretrain_config
from stage_scenes import played as states_and_rows

from headway.corpus import collect_replays
from headway.corpus.metro.to_minari import export_minari
from headway.corpus.metro.transcript import Transcript
from headway.pretrain import pretrain
from headway.sim import Action, GameSettings, Verb
from headway.sim.metro.actions.space import factors
from headway.sim.metro.engine.state import GAME
from headway.sim.metro.observe.observation import observe
from headway.sim.metro.scenario.format import Move, write_scenario
from headway.sim.metro.scenario.match import Match
from headway.sim.metro.snapshots import state_sha256, visible_columns

pytestmark = pytest.mark.usefixtures("workplace")
LINE = {"type": "set_line", "line": 0, "stops": [0, 1]}


def with_raw_edits(played):
    """The same game, with each change of track as a bare `set_line`."""
    scenario = played.scenario()
    match, probe, due = Match(scenario), Match(scenario), 0
    for operation in scenario.operations:
        match.advance(due), probe.advance(due)
        move, due = operation.action, due + operation.dt_ms
        probe.play(move)
        for k, (old, new) in enumerate(zip(match.state["lines"], probe.state["lines"], strict=True)):
            if any((old[key] != new[key]).any() for key in ("length", "loop", "stops")):
                stops = new["stops"][: new["length"]].tolist()
                move = Move(type="set_line", line=k, stops=stops, loop=bool(new["loop"]))
        match.play(move)
    match.advance(scenario.until_ms)
    assert state_sha256(match.games.states) == state_sha256(played.games.states)
    return match.scenario()


def game(*moves, until_ms=20_000, **settings):
    """In the town. A move is an action, or one with the time that passes after it."""
    pairs = [move if isinstance(move, tuple) else (move, 0) for move in moves]
    operations = [{"action": action, "dtMs": gap} for action, gap in pairs]
    return town(operations=operations, until_ms=until_ms, **settings)


def save(*scenarios, folder="games"):
    for number, scenario in enumerate(scenarios):
        write_scenario(scenario, Path(folder, f"{number}.json"))
    return Path(folder)


@pytest.mark.parametrize("raw", [False, True])
def test_a_saved_game_of_the_planner_gives_back_its_rows(raw):
    played = whole_game("planner")
    scenario = with_raw_edits(played) if raw else played.scenario()
    corpus = collect_replays(save(scenario), Path("data"), include_test_games=True)
    corpus.verify()
    (states, rows), truth = block_of(corpus), states_and_rows("planner", GameSettings(), [0])

    np.testing.assert_equal(visible_columns(states), visible_columns(truth[0]))
    ending = {"rows": len(states), "score": played.score, "end_ms": played.time_ms, "truncated": False}
    assert {name: column.item() for name, column in corpus.games.items()} == ending | {"seed": 0}
    np.testing.assert_array_equal(rows["return"], truth[1]["return"])
    assert (factors()[rows["label"]] == factors()[truth[1]["label"]])[rows["determined"]].all()
    edits = [operation.action.type == "set_line" for operation in scenario.operations]
    assert (rows["label"] != truth[1]["label"]).sum() <= 0.05 * sum(edits)
    assert rows["determined"].all() != raw


def test_random_edits_translate_to_legal_labels_that_agree_on_what_is_determined():
    for seed in range(3):
        truth, _ = states_and_rows("random", GameSettings(), [seed])
        transcript = Transcript(with_raw_edits(whole_game("random", seed=seed)))
        episodes = transcript.episodes()
        rows = np.arange(len(episodes.records))
        assert observe(episodes.records.view(GAME), rows)["action_mask"][rows, episodes.rows["label"]].all()
        assert set(transcript.untranslated) <= {"same_track"}
        assert len(rows) + transcript.untranslated.total() == len(truth)


def test_a_late_edit_answers_its_pause_and_one_wait_follows():
    steps = Transcript(game(({"type": "wait"}, 4000), (LINE, 3000), {"type": "add_train", "line": 0})).steps
    assert [(str(step.action), step.state["time_ms"][0], step.state["edits"][0]) for step in steps] == [
        ("open_line station 0", 4000, 0),
        ("add_train line 0", 7000, 1),
        ("wait", 7000, 2),
        ("wait", 10_000, 0),
    ]


def test_moves_without_a_label_are_counted_by_reason():
    toggles = [LINE | {"stops": [0, 1, 2], "loop": bool(i % 2)} for i in range(17)]
    moves = (LINE, LINE, {"type": "add_carriage", "line": 0}, *toggles)
    transcript = Transcript(game(*moves, until_ms=61_000, difficulty=5))
    reasons = {"same_track": 1, "refused_by_the_rules": 1, "over_the_edit_cap": 2, "offer_left_unanswered": 1}
    assert transcript.untranslated == reasons


def test_games_that_are_left_out_are_counted_and_file_names_do_not_change_the_id(capsys):
    kept = [game(LINE, until_ms=50_000), game(LINE, until_ms=55_000)]
    left_out = [kept[0], game(), game(LINE, until_ms=10), game(LINE, difficulty=2)]
    made = result_of(capsys, "collect --out data --from-replays", save(*kept, *left_out))
    assert made["dropped"] == {"duplicate": 1, "no_edit": 1, "no_delivery": 1, "other_settings": 1}
    assert (made["games"], made["teacher"], made["city"]) == (2, "replays", "Town")
    assert collect_replays(save(*kept[::-1], folder="swapped"), Path("again")).id == made["id"]


def test_test_games_are_left_out_unless_they_are_asked_for(capsys):
    record = "record greedy --difficulty 0.3"
    for seed in (0, 1):
        result_of(capsys, f"{record} --city paris --seed {seed} --out games/test{seed}.json")
    command = "collect --from-replays games --out data"
    assert "(2 for test_split)" in (refusal := refusal_of(capsys, command))
    assert "--include-test-games" in refusal

    result_of(capsys, f"{record} --split validation --out games/validation.json")
    made = result_of(capsys, command)
    assert (made["games"], made["city"], +Counter(made["dropped"])) == (1, "London", {"test_split": 2})
    made = result_of(capsys, f"{command} --include-test-games")
    assert (made["games"], made["city"], +Counter(made["dropped"])) == (2, "Paris", {"other_settings": 1})


def test_saved_games_may_be_a_list_of_paths_from_the_home_folder(home):
    folder = save(game(LINE, until_ms=50_000), game(LINE, until_ms=55_000), folder=home / "games")
    corpus = collect_replays(["~/games/0.json", folder / "1.json"], "~/data")
    assert (corpus.path.parent, corpus.id) == (home / "data", collect_replays("~/games", "again").id)


def test_cloning_ignores_the_guess_in_an_undetermined_factor(monkeypatch):
    corpus = collect_replays(save(game(LINE | {"stops": [0, 3]}, LINE | {"stops": [0, 3, 1]})), Path("data"))
    read_block = corpus.read_block
    _, rows = read_block(0)
    assert rows["determined"][0].tolist() == [True, True, False, True]

    def weights_with(first_action, out):
        changed = rows | {"label": np.array([first_action.to_index(), *rows["label"][1:]])}
        monkeypatch.setattr(corpus, "read_block", lambda *where: (read_block(*where)[0], changed))
        return pretrain(corpus, pretrain_config(), Path(out)).weights_sha256

    guesses = [weights_with(Action(Verb.OPEN_LINE, station=s), f"clone{s}") for s in (0, 5)]
    assert guesses[0] == guesses[1] != weights_with(Action(Verb.WAIT), "other")


def test_a_persons_game_exports_to_minari_with_its_return():
    import minari

    corpus = collect_replays(save(game(({"type": "wait"}, 4000), LINE, until_ms=50_000)), Path("data"))
    [episode] = minari.MinariDataset(export_minari(corpus, Path("minari")).path / "data")
    assert episode.rewards.sum() == corpus.games["score"][0] > 0
    assert episode.truncations[-1]


def test_bad_input_gets_one_line(capsys):
    command = "collect --from-replays games --out data"
    assert "games is not a folder" in refusal_of(capsys, command)
    Path("games").mkdir()
    assert "holds no .json file" in refusal_of(capsys, command)
    save(game())
    assert "1 for no_edit" in refusal_of(capsys, command)
    assert "leave out --seed" in refusal_of(capsys, f"{command} --seed 0")
    Path("games/torn.json").write_text("{", encoding="utf-8")
    assert "torn.json is not valid JSON" in refusal_of(capsys, command)
