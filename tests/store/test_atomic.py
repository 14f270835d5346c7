"""A write leaves the old thing or the new one."""

import pytest

from headway.store import HeadwayError
from headway.store.atomic import atomic_file, publish, staging_folder, write_text


def test_a_file_is_replaced_only_once_it_is_whole(tmp_path):
    path = tmp_path / "new folder" / "note.txt"
    write_text(path, "öld")
    with atomic_file(path) as partial:
        partial.write_text("new")
        assert (partial.suffix, path.read_text(encoding="utf-8")) == (".txt", "öld")
    assert (list(path.parent.iterdir()), path.read_text()) == ([path], "new")


def interrupt(writer, name=""):
    with writer as partial:
        (partial / name).write_text("half")
        raise KeyboardInterrupt


def test_an_interrupted_write_keeps_the_old_file_and_leaves_no_litter(tmp_path):
    path = tmp_path / "note.txt"
    path.write_text("old")
    with pytest.raises(KeyboardInterrupt):
        interrupt(atomic_file(path))
    with pytest.raises(KeyboardInterrupt):
        interrupt(staging_folder(tmp_path), "rows")
    assert (list(tmp_path.iterdir()), path.read_text()) == ([path], "old")


@pytest.mark.parametrize("empty_folder_there", [False, True])
def test_a_folder_appears_whole(tmp_path, empty_folder_there):
    out = tmp_path / "out"
    if empty_folder_there:
        out.mkdir()
    with staging_folder(tmp_path) as staged:
        (staged / "rows").write_text("all")
        assert not (out / "rows").exists()
        publish(staged, out)
    assert (list(tmp_path.iterdir()), (out / "rows").read_text()) == ([out], "all")


@pytest.mark.parametrize("existing", ["out", "out/work"])
def test_publishing_never_overwrites(tmp_path, existing):
    write_text(tmp_path / existing, "mine")
    with staging_folder(tmp_path) as staged, pytest.raises(HeadwayError, match="already exists"):
        publish(staged, tmp_path / "out")
    assert (tmp_path / existing).read_text() == "mine"
