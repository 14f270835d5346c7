"""Where the settings that the user did not give come from."""

import shutil
from pathlib import Path

import pytest
from cli_scenes import refusal_of, result_of
from stage_scenes import SMALL, train_config

from headway.policy.checkpoint import load_checkpoint
from headway.policy.shipped import checkpoint_path
from headway.ppo import TrainConfig, train
from headway.ppo.extras.defaults import FOR_PIXELS, FOR_THE_CITY, PLAIN
from headway.ppo.inheritance import flat, settled
from headway.store import HeadwayError

pytestmark = pytest.mark.slow


def from_shipped(name="best", **given):
    return settled(TrainConfig(**given), init=load_checkpoint(checkpoint_path(name, "city")).manifest)


@pytest.fixture(scope="module")
def tokyo(tmp_path_factory):
    config = train_config(network=SMALL, updates=1, seed=5, clip=0.3, game={"city": "tokyo"})
    return train(config, tmp_path_factory.mktemp("tokyo")).policy


def test_turning_the_coach_off_picks_the_settings_of_plain_ppo_but_never_over_the_users():
    assert settled(TrainConfig()) == TrainConfig(**FOR_THE_CITY)
    classic = TrainConfig(game={"rules": "classic"})
    assert settled(classic) == classic
    found = flat(settled(TrainConfig(coach={"weight": 0}, lanes=7)))
    assert found["warmup_updates"] == PLAIN["updates"] / 8
    assert {key: found[key] for key in PLAIN} == PLAIN | {"lanes": 7}


def test_init_hands_on_how_it_was_trained_but_not_its_seed_or_its_length():
    found = from_shipped(game={"city": "osaka"}, coach={"actions": 3})
    assert (found.coach.temperature, found.coach.actions, found.batch_size) == (0.001, 3, 1024)
    assert (found.game.city.name, found.cities, found.horizon) == ("Osaka", (), FOR_THE_CITY["updates"])
    assert found.target_kl > 0
    assert len(from_shipped().cities) == 10


def test_settings_that_went_with_the_coach_are_not_handed_on_without_it():
    assert from_shipped(coach={"weight": 0}).learning_rate == PLAIN["learning_rate"]


def test_init_hands_on_its_observation():
    found = from_shipped("best-pixels", pixels={"max_episode_steps": 4000}, game={"rules": "classic"})
    assert found == from_shipped("best-pixels")
    assert (found.pixels.fixed_ticks, found.coach.weight) == (30, 0)


@pytest.mark.parametrize(
    ("flags", "game"),
    [("", ("Tokyo", 0.3)), ("--city paris", ("Paris", 0.3)), ("--rules classic", ("Classic", 1))],
)
def test_a_checkpoint_trains_on_in_its_own_game_and_says_so(tokyo, workplace, capsys, flags, game):
    policy = result_of(capsys, f"train --init {tokyo} --updates 1 --threads 1 --out more {flags}")["policy"]
    settings = load_checkpoint(policy).manifest.settings
    assert (settings["game"]["city"]["name"], settings["game"]["difficulty"]) == game
    assert (settings["clip"], settings["seed"]) == (0.3, 0)


def test_a_run_resumes_with_what_it_inherited_but_notices_a_setting_taken_back(tokyo, tmp_path, capsys):
    train(TrainConfig(updates=1, entropy=0.5), tmp_path, init=tokyo)
    assert "Tokyo, difficulty 0.3" in capsys.readouterr().err
    assert train(TrainConfig(updates=2, entropy=0.5), tmp_path, resume=True).decisions == 2 * 6 * 8
    with pytest.raises(HeadwayError, match=r"entropy was 0\.5 and is now 0\.0"):
        train(TrainConfig(updates=3), tmp_path, resume=True)


def test_asking_for_states_with_a_network_for_pixels_is_refused(workplace, capsys):
    assert "is for pixels" in refusal_of(capsys, "train --init best-pixels --observation state --out more")


def test_best_trains_on_in_the_default_city(tmp_path):
    config = TrainConfig(updates=1, lanes=2, steps=1, reservoir={"teacher": 0}, game={"max_seconds": 9})
    assert load_checkpoint(train(config, tmp_path, init="best").policy).manifest.settings["cities"] == []


def test_a_released_run_without_the_coach_does_not_hand_on_the_coachs_defaults(workplace):
    shutil.unpack_archive(Path(__file__).parents[1] / "samples/pixels-1.zip", workplace)
    found = flat(settled(TrainConfig(), init=load_checkpoint("run").manifest))
    assert {key: found[key] for key in FOR_PIXELS} == FOR_PIXELS


def test_from_scratch_there_is_no_start_to_be_pulled_towards():
    config = TrainConfig(pixels={}, game={"rules": "classic"}, steps=512)
    assert settled(config, from_scratch=True).pull == 0 < settled(config).pull
