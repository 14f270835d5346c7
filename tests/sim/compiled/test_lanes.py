"""Lanes against NumPy, bit for bit."""

import numpy as np
import pytest
from sim_probes import lane_operations

from headway.sim.compiled.records import columns
from headway.sim.metro.engine.flow import FLOW


@pytest.mark.parametrize("seed", range(5))
def test_each_operation_equals_numpys(seed):
    a, b, c = np.random.default_rng(seed).normal(size=(3, 8)).astype(np.float32)
    b[seed] = a[seed]
    out = np.zeros((7, 8), np.float32)
    bits, total = lane_operations(a, b, c, out)
    expected = [a + b, a - b, a * b, a / b, np.minimum(a, b), np.where(a <= b, c, 0), np.full(8, c[3])]
    np.testing.assert_array_equal(out, expected)
    assert bits == sum(1 << lane for lane in range(8) if a[lane] < b[lane])
    assert total == ((a[0] + a[4]) + (a[2] + a[6])) + ((a[1] + a[5]) + (a[3] + a[7]))


def test_rows_lie_on_a_registers_boundary_in_any_record():
    for name, column in columns(np.zeros(2, FLOW)).items():
        if column.shape[-1] == 8 and column.dtype == np.float32:
            offset = column.ctypes.data - column.base.ctypes.data
            assert not any(each % 32 for each in (offset, *column.strides[:-1])), name
