"""A collection that was interrupted carries on, to the same corpus."""

from unittest import mock

import pytest
from stage_scenes import flip_a_byte

from headway.corpus import CollectConfig, collect, collector
from headway.corpus.shards import shards_for
from headway.store import HeadwayError
from headway.teacher import load_teacher

CONFIG = CollectConfig(game={"difficulty": 0.3, "max_seconds": 40}, teacher="mine", games=9, threads=1)


class Counting:
    """Counts the batches that it begins, and is interrupted at one of them."""

    def __init__(self, teacher="greedy", stop_at=None):
        # A teacher's plain attributes are part of its identity, and a mock's are not.
        self.own = mock.Mock(teacher=load_teacher(teacher), stop_at=stop_at, batches=[])

    def act(self, games, rows):
        if games not in self.own.batches:
            if len(self.own.batches) == self.own.stop_at:
                raise KeyboardInterrupt
            self.own.batches.append(games)
        return self.own.teacher.act(games, rows)


@pytest.fixture(scope="module", autouse=True)
def _five_batches():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(collector, "_GAMES_A_BATCH", 2)
        yield


@pytest.fixture(scope="module")
def undisturbed(_five_batches, tmp_path_factory):
    return collect(Counting(), CONFIG, tmp_path_factory.mktemp("whole"))


def interrupt(out, teacher="greedy"):
    with pytest.raises(KeyboardInterrupt):
        collect(Counting(teacher, stop_at=3), CONFIG, out)
    return sorted(out.glob("*/*.shard"))


def resume(out, undisturbed, threads=1):
    """How many batches it plays."""
    teacher = Counting()
    corpus = collect(teacher, CONFIG.model_copy(update={"threads": threads}), out)
    assert (corpus.id, corpus.manifest.details) == (undisturbed.id, undisturbed.manifest.details)
    assert list(out.iterdir()) == [corpus.path]
    return len(teacher.own.batches)


def test_a_rerun_plays_the_first_batch_as_a_check_and_then_only_the_rest(tmp_path, undisturbed, capsys):
    shards = interrupt(tmp_path)
    (shards[0].parent / ".partial-of-a-killed-process" / "data.zarr").mkdir(parents=True)
    assert (len(shards), resume(tmp_path, undisturbed, threads=2)) == (3, 1 + 2)
    assert "resuming" in capsys.readouterr().err


@pytest.mark.parametrize("kept", [0, 3, -1, None], ids=["empty", "begun", "nearly whole", "flipped"])
def test_a_torn_or_damaged_shard_is_played_again(tmp_path, undisturbed, kept):
    shard = interrupt(tmp_path)[1]
    flip_a_byte(shard) if kept is None else shard.write_bytes(shard.read_bytes()[:kept])
    assert resume(tmp_path, undisturbed) == 1 + 4


def test_games_of_a_teacher_that_has_changed_are_not_used(tmp_path, undisturbed, capsys):
    interrupt(tmp_path, "planner")
    assert resume(tmp_path, undisturbed) == 1 + 5
    assert "no longer plays as it did" in capsys.readouterr().err


def test_the_same_collection_cannot_run_twice_at_once(tmp_path):
    shards = interrupt(tmp_path)
    with shards_for(CONFIG.model_dump(mode="json"), tmp_path):
        with pytest.raises(HeadwayError, match="another Headway is writing"):
            collect(Counting(), CONFIG, tmp_path)
        assert all(shard.exists() for shard in shards)
