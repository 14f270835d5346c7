"""A user's own function as a player."""

from pathlib import Path

import gymnasium
import pytest
from cli_scenes import EXAMPLES, refusal_of, result_of

from headway.corpus import Corpus
from headway.sim import Action, Verb
from headway.tools import load_player

pytestmark = pytest.mark.usefixtures("workplace")


def write(body, name="mine.py"):
    Path(name).write_text(f"from headway.sim import Action, Verb\n{body}\n", encoding="utf-8")


def test_a_script_plays_eval_and_record_as_it_plays_the_env(capsys):
    Path("mine.py").write_bytes((EXAMPLES / "own_teacher.py").read_bytes())
    [player] = result_of(capsys, "eval mine:nearest_line --games 2 --threads 2")["players"]
    recorded = result_of(capsys, "record mine.py:nearest_line --seed 1 --out game.json")

    from mine import nearest_line

    env, lost = gymnasium.make("Headway/City-v1"), False
    observation, info = env.reset(seed=1)
    while not lost:
        observation, _, lost, _, info = env.step(nearest_line(observation).to_index())
    assert player["scores"][1] == recorded["scores"][0] == info["deliveries"] > 100
    assert player["illegal_actions"] == 0


def test_a_script_teaches_under_a_name_that_holds_no_path(capsys):
    made = result_of(
        capsys, "collect --games 1 --out data --teacher", EXAMPLES / "own_teacher.py:nearest_line"
    )
    assert made["teacher"] == "own_teacher:nearest_line"
    _, rows = Corpus(Path("data")).read_block(0)
    assert Action.from_index(rows["label"][0]) == Action(Verb.OPEN_LINE, station=0)


def test_an_illegal_action_is_counted_in_eval_but_never_becomes_a_label(capsys):
    write("def act(observation): return Action(Verb.BUY_LINE)")
    assert result_of(capsys, "eval mine:act --games 1")["players"][0]["illegal_actions"] > 0
    assert "'buy_line' when it was illegal" in refusal_of(capsys, "collect --teacher mine:act --out data")


def test_what_a_script_prints_stays_out_of_the_json(capsys):
    write("print('loaded')\ndef act(o): print('asked'); return o['action_mask'].argmax()")
    assert result_of(capsys, "eval mine:act --games 1")["players"][0]["verbs"]["wait"] > 0


@pytest.mark.parametrize(
    ("body", "name", "words"),
    [
        ("", "yours:act", "no module 'yours'"),
        ("", "sub/yours.py:act", "sub/yours.py does not exist"),
        ("def act(o): return 0", "mine:acts", "did you mean 'act'?"),
        ("act = 3", "mine:act", "is not a function"),
        ("import not_there", "mine:act", "No module named 'not_there' (mine.py, line 2)"),
        ("def act(:", "mine:act", "(mine.py, line 2)"),
        ("def act(o):\n  return o['mask']", "mine:act", "KeyError: 'mask' (mine.py, line 3)"),
        ("def act(): return 0", "mine:act", "takes 0 positional arguments"),
        ("raise SystemExit(0)", "mine:act", "SystemExit: 0 (mine.py, line 2)"),
        ("def act(o): pass", "mine:act", "gave None"),
        ("def act(o): return True", "mine:act", "gave True"),
        ("def act(o): return -1", "mine:act", "an index from 0 to"),
        ("def act(o): return Action(Verb.ADD_STOP, line=0)", "mine:act", "the factors that the verb uses"),
    ],
)
def test_a_faulty_script_gets_one_line(capsys, body, name, words):
    write(body)
    assert words in refusal_of(capsys, f"eval {name} --games 1")


def test_a_file_is_not_mistaken_for_a_loaded_module_of_its_name(capsys):
    write("def choice(o): return 0", "random.py")
    assert "rename random.py" in refusal_of(capsys, "eval random.py:choice")


def test_from_python_the_scripts_own_error_is_the_cause():
    write("1 / 0")
    with pytest.raises(ValueError, match="importing mine") as caught:
        load_player("mine:act")
    assert isinstance(caught.value.__cause__, ZeroDivisionError)
