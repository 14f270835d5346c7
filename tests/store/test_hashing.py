"""Hashes follow content and nothing else."""

import numpy as np
import pytest

from headway.store.hashing import hash_arrays, hash_file, hash_json

GRID = np.arange(6, dtype=np.int32).reshape(2, 3)


def test_a_files_hash_is_its_sha256(tmp_path):
    (tmp_path / "abc").write_bytes(b"abc")
    assert hash_file(tmp_path / "abc") == "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad"


def test_json_hashes_ignore_the_order_of_keys_but_not_of_lists():
    assert (
        hash_json({"a": 1, "b": [2, 3]})
        == hash_json({"b": [2, 3], "a": 1})
        != hash_json({"a": 1, "b": [3, 2]})
    )


@pytest.mark.parametrize(
    "same", [np.asfortranarray(GRID), GRID.astype(">i4"), GRID.repeat(2, axis=1)[:, ::2]]
)
def test_array_hashes_ignore_memory_layout_and_the_order_of_names(same):
    assert hash_arrays({"a": same, "b": GRID[0]}) == hash_arrays({"b": GRID[0], "a": GRID})


@pytest.mark.parametrize(
    "other",
    [
        {"b": GRID},
        {"a": GRID.view(np.uint32)},
        {"a": GRID.reshape(3, 2)},
        {"a": GRID + 1},
        {"a": GRID, "b": GRID[:0]},
    ],
    ids=["name", "dtype", "shape", "values", "an empty array"],
)
def test_array_hashes_cover(other):
    assert hash_arrays(other) != hash_arrays({"a": GRID})
