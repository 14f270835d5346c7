"""Paths as people type them."""

from pathlib import Path

from headway.store.paths import user_path


def test_only_a_leading_tilde_is_the_home_folder(workplace):
    assert user_path("~/runs") == user_path(Path("~/runs")) == Path.home() / "runs"
    assert user_path("runs/~") == Path("runs/~")
    assert user_path(user_path("./~/runs")) == workplace / "~/runs"
