"""A manifest proves its artefact whole."""

import contextlib

import pytest

from headway.store import HeadwayError
from headway.store.atomic import write_text
from headway.store.hashing import hash_file
from headway.store.manifest import MANIFEST, Manifest, read_manifest, verify_files, write_manifest

CORPUS = Manifest(
    kind="corpus", format=2, id="abc", rules="city-v1", settings={"seed": 7, "city": "São Paulo"}
)


@pytest.fixture
def folder(tmp_path):
    write_text(tmp_path / "corpus" / "rows" / "0", "data")
    write_manifest(tmp_path / "corpus", CORPUS)
    return tmp_path / "corpus"


def test_a_manifest_reads_back_with_its_files_digests_and_the_runtime(folder):
    manifest = read_manifest(folder, "corpus", 2)
    verify_files(folder, manifest)
    assert (manifest.settings, manifest.files) == (
        CORPUS.settings,
        {"rows/0": hash_file(folder / "rows" / "0")},
    )
    assert {"python", "headway", "numpy", "git"} <= manifest.runtime.keys()


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: text.replace('"seed": 7', '"seed": 8'), "does not match its own digest"),
        (lambda text: text.replace('"digest"', '"gone"'), "does not match its own digest"),
        (lambda text: text[:50], "not a readable manifest"),
        (lambda text: "[]", "not a readable manifest"),
    ],
    ids=["edited", "no digest", "cut short", "another kind of JSON"],
)
def test_a_damaged_manifest_is_refused(folder, damage, message):
    (folder / MANIFEST).write_text(damage((folder / MANIFEST).read_text()))
    with pytest.raises(HeadwayError, match=message):
        read_manifest(folder, "corpus", 2)


@pytest.mark.parametrize(
    ("path", "kind", "newest", "message"),
    [
        (".", "checkpoint", 2, "is a corpus, not a checkpoint"),
        (".", "corpus", 1, "needs a newer Headway"),
        ("rows", "corpus", 2, "has no manifest.json"),
        ("nowhere", "corpus", 2, "does not exist"),
    ],
)
def test_the_wrong_folder_or_a_newer_format_is_refused(folder, path, kind, newest, message):
    with pytest.raises(HeadwayError, match=message):
        read_manifest(folder / path, kind, newest)


def test_a_changed_or_missing_file_is_found(folder):
    manifest = read_manifest(folder, "corpus", 2)
    (folder / "rows" / "0").write_text("dat4")
    with pytest.raises(HeadwayError, match="does not match its digest"):
        verify_files(folder, manifest)
    (folder / "rows" / "0").unlink()
    with pytest.raises(HeadwayError, match="is missing"):
        verify_files(folder, manifest)


def test_a_manifest_cannot_vouch_for_a_file_outside_its_folder(folder):
    write_text(folder.parent / "other", "data")
    manifest = CORPUS.model_copy(update={"files": {"../other": hash_file(folder.parent / "other")}})
    with pytest.raises(HeadwayError, match="lies outside"):
        verify_files(folder, manifest)


def test_a_manifest_that_is_a_link_out_of_its_folder_is_not_read(folder):
    (folder / MANIFEST).symlink_to((folder / MANIFEST).rename(folder.parent / "other"))
    with pytest.raises(HeadwayError, match="lies outside"):
        read_manifest(folder, "corpus", 2)


@pytest.mark.parametrize(
    ("name", "changed", "message"),
    [
        ("a.json", b"[\r\n1]", None),
        ("a.json", b"[\r\n2]", "does not match its digest"),
        ("chunk", b"[\r\n1]", "autocrlf"),
    ],
)
def test_changed_line_ends_pass_in_json_and_are_named_in_other_files(tmp_path, name, changed, message):
    (tmp_path / name).write_bytes(b"[\n1]")
    manifest = write_manifest(tmp_path, Manifest(kind="thing", format=1, id="1", rules="", settings={}))
    (tmp_path / name).write_bytes(changed)
    with pytest.raises(HeadwayError, match=message) if message else contextlib.nullcontext():
        verify_files(tmp_path, manifest)
