"""Advantages, worked by hand on one lane of three steps."""

import numpy as np
import pytest

from headway.ppo.advantages import generalised_advantages


def worked(next_values, ended, elapsed=(1, 1, 1), gamma=0.5, lam=0.5):
    columns = ([1.0, 2.0, 3.0], [10.0, 20.0, 30.0], next_values, ended, elapsed)
    return generalised_advantages(*(np.array(column)[:, None] for column in columns), gamma, lam)[
        :, 0
    ].tolist()


def test_an_unbroken_game_passes_errors_back():
    # The errors are 1 + 10 - 10, 2 + 15 - 20 and 3 + 20 - 30, and each step back keeps a quarter.
    assert worked([20, 30, 40], [False, False, False]) == [1 - 4.75 / 4, -3 - 7 / 4, -7]


def test_a_loss_has_nothing_to_come_and_hides_the_next_game():
    assert worked([20, 0, 40], [False, True, False]) == [1 - 18 / 4, 2 - 20, -7]


def test_a_time_limit_bootstraps_from_the_final_observation_and_hides_the_next_game():
    assert worked([20, 50, 40], [False, True, False]) == [1 + 7 / 4, 2 + 25 - 20, -7]


def test_an_edit_neither_discounts_nor_fades():
    found = worked([20, 30, 40], [False, False, False], elapsed=[0, 1, 1])
    assert found == [1 + 20 - 10 - 4.75, -4.75, -7]


def test_without_discount_or_fading_it_is_the_return_less_the_value():
    assert worked([20, 30, 0], [False, False, True], gamma=1, lam=1) == pytest.approx(
        [6 - 10, 5 - 20, 3 - 30]
    )


def test_a_step_of_half_the_length_discounts_and_fades_by_the_square_root():
    found = worked([20, 30, 40], [False, True, False], elapsed=[0.5, 1, 1], gamma=0.25, lam=0.25)
    assert found[:2] == [1 + 10 - 10 + (2 + 7.5 - 20) / 4, 2 + 7.5 - 20]
