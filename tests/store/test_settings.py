"""Typed settings, and the files that users write."""

from typing import Literal

import pydantic
import pytest

from headway.store import HeadwayError
from headway.store.settings import Settings, differences, merged, read_toml


class Optimiser(Settings):
    rate: float = pydantic.Field(0.1, gt=0)


class Training(Settings):
    epochs: int = 1
    optimiser: Optimiser = Optimiser()


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"epoch": 2}, "run.toml: unknown key 'epoch'; did you mean 'epochs'?"),
        ({"optimiser": {"zzz": 2}}, "run.toml: optimiser: unknown key 'zzz'; choose from rate"),
        ({"optimiser": {"rate": -1}}, "run.toml: optimiser.rate: Input should be greater than 0, not -1"),
        (
            {"optimiser": {"rate": float("inf")}},
            "run.toml: optimiser.rate: Input should be a finite number, not inf",
        ),
    ],
)
def test_a_refusal_names_the_source_the_key_and_the_fault(values, message):
    with pytest.raises(HeadwayError) as error:
        Training.parse(values, "run.toml")
    assert str(error.value) == message


def test_settings_are_frozen():
    with pytest.raises(pydantic.ValidationError, match="frozen"):
        Training().epochs = 2


def test_toml_may_have_a_byte_order_mark_and_windows_line_ends(tmp_path):
    (tmp_path / "run.toml").write_bytes(b"\xef\xbb\xbfepochs = 2\r\n[optimiser]\r\nrate = 0.5\r\n")
    assert read_toml(tmp_path / "run.toml") == {"epochs": 2, "optimiser": {"rate": 0.5}}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"a = ", "not valid TOML"),
        (b"a = " + b"[" * 5000, "not valid TOML"),
        (b"a." * 40 + b"a = 1", "nests over 32 deep"),
        (b"a = " + b"9" * 5000, "not valid TOML"),
        (b"\xff", "not UTF-8"),
        (b"#" * 2**21, "over the limit"),
    ],
    ids=["cut short", "nested too deep", "a deep key", "a long number", "binary", "huge"],
)
def test_an_unreadable_file_is_refused(tmp_path, content, message):
    (tmp_path / "run.toml").write_bytes(content)
    with pytest.raises(HeadwayError, match=message):
        read_toml(tmp_path / "run.toml")


def test_a_folder_is_not_a_file(tmp_path):
    with pytest.raises(HeadwayError, match="cannot read"):
        read_toml(tmp_path)


def test_later_layers_win_key_by_key_and_none_leaves_a_value():
    base = {"a": 1, "inner": {"b": 2, "c": 3}}
    assert merged(base, {"inner": {"b": 4}}, {"a": None, "inner": {"c": 0}}) == {
        "a": 1,
        "inner": {"b": 4, "c": 0},
    }
    assert base["inner"] == {"b": 2, "c": 3}


def test_differences_name_each_nested_key_that_changed():
    found = differences({"a": 1, "inner": {"b": 2}}, {"a": 1, "inner": {"b": 3}, "c": 4})
    assert found == ["inner.b was 2 and is now 3", "c was None and is now 4"]


class Shape(Settings):
    count: int = 1
    scale: float = 1
    speed: Literal[1, 2] = 1
    centre: tuple[int, int] = (0, 0)
    outline: tuple[tuple[float, float], ...] = ()


def shape(tmp_path, text):
    (tmp_path / "shape.toml").write_text(text)
    return Shape.parse(read_toml(tmp_path / "shape.toml"), "shape.toml")


@pytest.mark.parametrize(
    "text", ["count = true", "speed = true", "centre = [true, false]", "outline = [[1, 2], [3, false]]"]
)
def test_a_boolean_is_not_a_number_at_any_depth(tmp_path, text):
    with pytest.raises(HeadwayError, match=f"{text.split()[0]}: expected a number, not true or false"):
        shape(tmp_path, text)


@pytest.mark.parametrize(
    "text", ['count = "1.000"', "count = 1.000", 'scale = " 1.000"', "centre = [1.000, 2]"]
)
def test_a_point_that_may_separate_thousands_is_refused(tmp_path, text):
    with pytest.raises(HeadwayError, match=r"1\.000 may mean 1 or 1000"):
        shape(tmp_path, text)


def test_numbers_with_one_meaning_are_accepted(tmp_path):
    read = shape(tmp_path, 'count = 1e3\nscale = 1.250\ncentre = ["7", 2.0]\noutline = [["0.500", 1_000]]')
    assert read.checked() == Shape(count=1000, scale=1.25, centre=(7, 2), outline=((0.5, 1000),))
    assert type(read.scale) is float
