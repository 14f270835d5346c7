"""The pool of threads."""

import multiprocessing

import pytest

from headway.sim.threads import run_all, share_out, slices


@pytest.mark.parametrize(("count", "parts", "sizes"), [(7, 3, [2, 2, 3]), (2, 8, [1, 1]), (0, 2, [0])])
def test_slices_cover_every_item_once_in_nearly_equal_runs(count, parts, sizes):
    runs = [range(count)[part] for part in slices(count, parts)]
    assert ([len(run) for run in runs], [item for run in runs for item in run]) == (sizes, list(range(count)))


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_child_gets_threads_of_its_own():
    job = (abs, range(-50, 0), 2)
    assert run_all(*job) == list(range(50, 0, -1))
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(run_all, job).get(timeout=120) == run_all(*job)


@pytest.mark.parametrize(("rows", "threads"), [(0, 2), (5, 2), (200, 1), (200, 2)])
def test_work_that_fills_every_thread_can_share_out_its_own_rows(rows, threads):
    def covered(_):
        seen = []
        share_out(lambda part: seen.extend(range(rows)[part]), rows, threads)
        return sorted(seen)

    assert run_all(covered, range(4), threads) == [list(range(rows))] * 4
