"""A preset, under a file, under the flags."""

import subprocess
import sys

import pytest

from headway.store import HeadwayError
from headway.tools.run_config import PRESETS, run_config


@pytest.fixture
def from_text(tmp_path):
    def load(text, preset="quick", **flags):
        (tmp_path / "run.toml").write_text(text, encoding="utf-8")
        return run_config(preset, tmp_path / "run.toml", {"game": {"rules": None, "city": None}} | flags)

    return load


def test_the_presets_are_valid_and_differ():
    assert len({run_config(name.upper(), None, {}).model_dump_json() for name in PRESETS}) == len(PRESETS)


def test_flags_override_the_file_which_overrides_the_preset(from_text, monkeypatch):
    monkeypatch.setitem(PRESETS, "test", {"train": {"updates": 1, "lanes": 1, "steps": 1}})
    train = from_text("[train]\nupdates = 2\nlanes = 2", "test", train={"updates": 3, "lanes": None}).train
    assert (train.updates, train.lanes, train.steps) == (3, 2, 1)


def test_shared_settings_reach_every_stage_that_has_them(from_text):
    config = from_text('seed = 7\nthreads = 3\nsplit = "validation"\n[game]\ncity = "paris"')
    assert {stage.threads for _, stage in config} == {3}
    assert {stage.game.city.name for name, stage in config if name != "pretrain"} == {"Paris"}
    assert (config.eval.split, config.record.split) == ("validation", "validation")
    assert (config.collect.seed, config.pretrain.seed, config.train.seed) == (7, 7, 7)
    assert config.record.seed == from_text("").record.seed


def test_a_stages_own_value_beats_the_shared_one_and_a_flag_beats_both(from_text):
    text = "seed = 1\n[train]\nseed = 2"
    assert (from_text(text).collect.seed, from_text(text).train.seed) == (1, 2)
    assert from_text(text, seed=3).train.seed == 3


def test_choices_and_names_ignore_letter_case_and_stray_spaces(from_text):
    written = (
        'device = " CPU"\nsplit = "Validation"\n[game]\ncity = "New York "\n[train]\noptimiser = "AdamW"'
    )
    plain = 'device = "cpu"\nsplit = "validation"\n[game]\ncity = "newyork"\n[train]\noptimiser = "adamw"'
    assert from_text(written) == from_text(plain)


def test_a_citys_path_starts_from_the_files_folder(from_text, tmp_path):
    (tmp_path / "ma cité.toml").write_text('name = "Mine"')
    assert from_text('[game]\ncity = "ma cité.toml"').train.game.city.name == "Mine"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[trian]", "did you mean 'train'"),
        ("[train]\nlaness = 4", "train: unknown key 'laness'; did you mean 'lanes'"),
        ("[train]\nlanes = 0", "train.lanes: .* not 0"),
        ("[train]\nlearning_rate = nan", "train.learning_rate"),
        ("train = 3", r"under \[train\]"),
        ('game = "paris"', r"under \[game\]"),
        ('city = "paris"', r"put it under \[game\]"),
        ("epochs = 3", r"put it under \[pretrain\] or \[train\]"),
        ("seed = -1", ": seed: "),
        ("[collect]\ngames = true", "collect: games: expected a number, not true or false"),
        ("seed = ", "not valid TOML"),
    ],
)
def test_a_bad_file_is_refused_with_its_name_and_the_key(from_text, text, message):
    with pytest.raises(HeadwayError, match=rf"run\.toml.*{message}"):
        from_text(text)


@pytest.mark.parametrize(
    ("work", "unwanted"),
    [
        ("cli.main(['--help'])", {"numpy", "pydantic"}),
        (
            "from headway.tools.run_config import run_config; run_config('quick', None, {}); "
            "cli.main(['train', '--help'])",
            {"torch", "numba"},
        ),
    ],
    ids=["help", "settings"],
)
def test_the_cli_loads_no_slow_library_before_it_needs_one(work, unwanted):
    code = f"import sys; from headway.tools import cli; {work}; sys.exit({unwanted} & set(sys.modules) or 0)"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
