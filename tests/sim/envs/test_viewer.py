"""The render modes of the envs that observe a game's state."""

import pickle

import gymnasium
import numpy as np
import pygame
import pytest
from gymnasium.utils.env_checker import check_env

from headway.sim.envs.single import MetroEnv
from headway.sim.envs.viewer import RENDER_MODES
from headway.sim.metro.actions.space import WAIT

ENV = "headway.sim:Headway/City-v1"


@pytest.fixture
def windows(monkeypatch):
    """The windows that are opened, on a display that needs no screen."""
    opened, window = [], pygame.Window
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    monkeypatch.setattr(pygame, "Window", lambda *args: opened.append(window(*args)) or opened[-1])
    yield opened
    pygame.display.quit()


def shown(window):
    return pygame.surfarray.array3d(window.get_surface()).swapaxes(0, 1)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", [ENV, "headway.sim:Headway/Classic-v1"])
def test_gymnasiums_checker_passes_in_every_mode(name, windows):
    check_env(gymnasium.make(name, render_mode="rgb_array").unwrapped)
    assert len(windows) == 1


def test_each_step_has_its_own_picture_also_in_a_copy():
    env = gymnasium.make(ENV, render_mode="rgb_array")
    env.reset(seed=0)
    first = env.render()
    env.step(WAIT)
    assert (first.shape, first.dtype) == ((540, 960, 3), np.uint8)
    assert not np.array_equal(env.render(), first)
    assert np.array_equal(pickle.loads(pickle.dumps(env)).render(), env.render())


def test_stable_baselines_gets_pictures_for_its_recorder():
    from stable_baselines3.common.env_util import make_vec_env

    envs = make_vec_env(ENV, 2, seed=0)
    envs.reset()
    assert envs.render().shape == (2 * 540, 960, 3)


def test_without_a_mode_nothing_is_rendered():
    for env in (gymnasium.make(ENV), gymnasium.make_vec(ENV, 2)):
        env.reset(seed=0)
        assert env.render() is None


def test_a_window_shows_each_step_unasked_until_it_is_closed(windows):
    env, twin = (gymnasium.make(ENV, render_mode=mode) for mode in ("human", "rgb_array"))
    for call in (lambda env: env.reset(seed=0), lambda env: env.step(WAIT)):
        call(env), call(twin)
        assert np.array_equal(shown(*windows), twin.render())
    assert env.render() is None
    env.close()
    with pytest.raises(pygame.error):
        shown(*windows)


def test_a_vector_env_shows_its_games_side_by_side(windows):
    envs = gymnasium.make_vec(ENV, 3, render_mode="human")
    envs.reset(seed=[0, 1, 0])
    before = shown(*windows)
    assert np.array_equal(before[:270, :480], before[270:, :480])
    assert not np.array_equal(before[:270, :480], before[:270, 480:])
    envs.step(np.full(3, WAIT))
    assert not np.array_equal(shown(*windows), before)
    envs.close()


def test_an_unknown_mode_is_refused():
    for make in (MetroEnv, lambda mode: gymnasium.make_vec(ENV, 2, render_mode=mode)):
        with pytest.raises(ValueError, match="render_mode of human, rgb_array"):
            make("ansi")


def test_the_colony_renders_in_both_modes_also_in_a_copy(windows):
    env, twin = (gymnasium.make("headway.sim:Headway/Colony-v1", render_mode=mode) for mode in RENDER_MODES)
    pictures = []
    for call in (lambda env: env.reset(seed=0), lambda env: env.step({})):
        call(env.unwrapped), call(twin.unwrapped)
        pictures.append(twin.unwrapped.render())
        assert np.array_equal(shown(*windows), pictures[-1])
    assert (pictures[0].shape, pictures[0].dtype) == ((540, 960, 3), np.uint8)
    assert not np.array_equal(*pictures)
    assert np.array_equal(pickle.loads(pickle.dumps(twin.unwrapped)).render(), pictures[1])
    env.close()
    with pytest.raises(pygame.error):
        shown(*windows)
