"""A corpus from someone else, whose digests are right and whose content is not."""

import json
import re
import shutil

import pytest
import zarr

from headway.corpus.layout import DATA
from headway.corpus.reader import Corpus
from headway.store import HeadwayError
from headway.store.manifest import MANIFEST, write_manifest


@pytest.fixture
def data(planner_corpus, tmp_path):
    return shutil.copytree(planner_corpus.path, tmp_path / "theirs") / DATA


@pytest.fixture
def signed(data, planner_corpus):
    def sign(**changes):
        (data.parent / MANIFEST).unlink()
        write_manifest(data.parent, planner_corpus.manifest.model_copy(update=changes))
        return data.parent

    return sign


def refusal(path):
    with pytest.raises(HeadwayError) as error:
        Corpus(path).read_block(0)
    return str(error.value)


def chunked(*shape):
    return {"name": "regular", "configuration": {"chunk_shape": [4096, *shape]}}


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"codecs": [{"name": "bytes"}, {"name": "numcodecs.pickle"}]}, "plain numbers"),
        ({"data_type": "string"}, "plain numbers"),
        ({"shape": "wide"}, "plain numbers"),
        ({"chunk_grid": chunked(9)}, "plain numbers"),
        ({"shape": [9, 1 << 30], "chunk_grid": chunked(1 << 30)}, "limit of 32,768 values a row"),
        ({"shape": [1 << 50]}, "c/1 is not listed"),
        ({"shape": [3]}, "another shape"),
        ({"data_type": "float32"}, "wrong type"),
        ({"data_type": "int64"}, "does not decode"),
    ],
)
def test_an_array_that_is_not_as_written_is_refused_by_name(data, signed, changes, words):
    file = data / "rows/return/zarr.json"
    file.write_text(json.dumps(json.loads(file.read_text()) | changes))
    assert re.search(f"rows/return.*{words}", refusal(signed()))


def test_an_older_kind_of_zarr_array_which_may_hold_pickles_is_never_opened(data, signed):
    shutil.rmtree(data / "games/score")
    zarr.create_array(data / "games/score", shape=(4,), dtype="i4", zarr_format=2)
    assert "games/score/zarr.json is not listed" in refusal(signed())


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("state/station_count", 51),
        ("state/lines.stops", 49),
        ("state/trains.line", 6),
        ("state/stations.queue", -3),
        ("rows/label", -1),
        ("rows/alternatives", 30_000),
        ("games/rows", 1),
    ],
)
def test_an_index_out_of_range_never_reaches_a_kernel(data, signed, name, value):
    zarr.open_array(data / name, mode="r+")[0] = value
    assert refusal(signed()).startswith(str(data / name))


def test_a_chunk_that_the_manifest_leaves_out_is_not_read(data, signed, tmp_path):
    chunk = data / "rows/action/c/0"
    elsewhere = chunk.rename(tmp_path / "elsewhere")
    path = signed()
    chunk.symlink_to(elsewhere)
    assert f"{chunk} is not listed" in refusal(path)
    assert f"{chunk} lies outside" in refusal(signed())


def test_its_settings_cannot_name_a_file_and_its_counts_must_be_counts(signed, planner_corpus):
    settings = planner_corpus.manifest.settings | {"game": {"city": "../mine.toml"}}
    assert "may not refer to '../mine.toml'" in refusal(signed(settings=settings))
    assert "does not count its games and rows" in refusal(signed(details={"games": 4, "rows": "many"}))


def test_files_that_a_desktop_leaves_behind_do_no_harm(data, planner_corpus):
    for folder in (data.parent, data / "rows", data / "rows/action/c"):
        (folder / ".DS_Store").write_bytes(b"\0")
    corpus = Corpus(data.parent)
    corpus.verify()
    assert corpus.id == planner_corpus.id
