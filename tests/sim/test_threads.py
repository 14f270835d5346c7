"""The pool of threads."""

import multiprocessing
import threading

import pytest

from headway.sim.threads import ahead, run_all, share_out, slices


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


def test_the_first_items_error_is_raised_whichever_fails_first():
    second_failed = threading.Event()

    def work(item):
        if item == 1:
            assert second_failed.wait(60)
        elif item == 2:
            second_failed.set()
        if item:
            raise ValueError(item)

    with pytest.raises(ValueError, match="1"):
        run_all(work, range(9), 2)


@pytest.mark.parametrize(("count", "threads"), [(0, 2), (1, 2), (5, 1), (5, 2)])
def test_working_ahead_keeps_the_order_and_is_at_most_one_item_ahead(count, threads):
    begun, found = [], []
    for item in ahead(lambda item: begun.append(item) or item, range(count), threads):
        found.append(item)
        assert len(begun) <= item + threads
    assert found == list(range(count))
