"""Bootstrap intervals."""

import numpy as np
import pytest

from headway.eval.statistics import ci95


def test_a_large_sample_gives_the_normal_interval_every_time():
    values = np.random.default_rng(1).normal(100, 20, 400)
    margin = 1.96 * values.std() / 20
    assert ci95(values) == pytest.approx((values.mean() - margin, values.mean() + margin), abs=0.1)
    assert ci95(values) == ci95(values)


@pytest.mark.parametrize("count", [1, 5])
def test_equal_values_have_no_spread(count):
    assert ci95(np.full(count, 7)) == (7, 7)
