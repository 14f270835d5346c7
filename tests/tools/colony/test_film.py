import gc
import json
import os
import subprocess
import sys
import tracemalloc

import imageio_ffmpeg
import matplotlib.image
import numpy as np
import pytest
from colony_games import ONLY, play_out
from colony_rule_scenes import needs_node

from headway.sim.colony.actions.space import FACTORS
from headway.sim.colony.draw import palette
from headway.sim.colony.draw.layout import layout_of
from headway.sim.colony.engine.things import remove
from headway.sim.colony.settings import ColonySettings
from headway.sim.compiled.records import columns
from headway.teacher.colony.players import TEACHERS
from headway.tools.cli import main
from headway.tools.colony.film import ColonyFilm, pacing
from headway.tools.colony.playthrough import Deal, Playthrough
from headway.tools.video.recorder import record

SHORT = ColonySettings(ticks=803)
SCENARIO = {
    "world": {
        "time": 40,
        "terrain": {"W1N1": "0" * 2500},
        "users": [{"_id": "me"}],
        "objects": [
            {"type": "source", "room": "W1N1", "x": 5, "y": 5, "energy": 1500, "energyCapacity": 1500},
            {"type": "creep", "room": "W1N1", "x": 6, "y": 6, "name": "Ada", "hits": 100, "hitsMax": 100}
            | {"body": [{"type": "work"}]},
        ],
    },
    "ticks": [[["Ada", "harvest", {"id": "source:W1N1:5:5"}]], []],
}


def decoded(path):
    reader = imageio_ffmpeg.read_frames(str(path), output_params=["-fps_mode", "passthrough"])
    details = next(reader)
    return details, [np.frombuffer(frame, np.uint8).reshape(*details["size"][::-1], 3) for frame in reader]


def summary(name, settings=SHORT, seed=0):
    return {key: value[0] for key, value in play_out(TEACHERS[name], settings, [seed]).summary(ONLY).items()}


@pytest.mark.parametrize("name", ["planner", "random"])
def test_a_game_played_by_ticks_ends_as_one_played_by_steps(name):
    game = Playthrough(TEACHERS[name], Deal(SHORT, "test", 2))
    for time in (0.5, 3, 17.2, 400, 10_000):
        game.sight(time)
    ours, theirs = columns(np.array([game.game])), columns(play_out(TEACHERS[name], SHORT, [2]).states)
    assert game.finished
    assert [key for key in ours if not np.array_equal(ours[key], theirs[key])] == []


def test_an_mp4_of_two_players_decodes_at_its_size_with_the_scores_of_eval(tmp_path):
    config = {"game": SHORT, "size": "322x182", "seconds": 1, "threads": 1}
    recording = record(["greedy", "planner"], config, tmp_path / "game.mp4")
    details, frames = decoded(recording.video)
    assert (details["codec"], details["size"], details["pix_fmt"][:7]) == ("h264", (322, 182), "yuv420p")
    assert len(frames) == recording.frames == 30
    assert len({frame.tobytes() for frame in frames}) > 20
    assert recording.scores == [summary(name)["score"] for name in ("greedy", "planner")]
    assert recording.progress == [summary(name)["progress"] for name in ("greedy", "planner")]


@pytest.mark.parametrize(("seconds", "count"), [(0.001, 1), (0.1, 2), (0.3, 6)])
def test_a_gif_may_have_odd_sides_and_very_few_frames(tmp_path, seconds, count):
    config = {"game": SHORT, "size": "321x181", "seconds": seconds, "threads": 1}
    recording = record(TEACHERS["greedy"], config, tmp_path / "game.gif")
    details, frames = decoded(recording.video)
    assert (details["size"], len(frames), recording.players) == ((321, 181), count, ["greedy"])
    assert recording.scores == [summary("greedy")["score"]]


def test_a_png_shows_the_end_of_the_best_seed(tmp_path):
    config = {"game": SHORT, "size": "801x601", "best_of": 3, "threads": 1}
    recording = record("planner", config, tmp_path / "map.png")
    image = np.rint(255 * matplotlib.image.imread(recording.video))
    assert image.shape == (601, 801, 3)
    assert {palette.WALL, palette.PLAIN, palette.ENERGY} <= set(map(tuple, image[100:500].reshape(-1, 3)))
    scores = [summary("planner", seed=seed)["score"] for seed in range(3)]
    assert (recording.scores, recording.seed) == ([max(scores)], np.argmax(scores))


@pytest.mark.parametrize(("frames", "fps"), [(1, 30), (2, 30), (5, 1), (240, 20), (780, 30), (20_000, 30)])
@pytest.mark.parametrize("ticks", [0, 1, 700, 20_000])
def test_a_time_lapse_runs_forward_to_the_very_end(frames, fps, ticks):
    times = [shot.time for shot in pacing(frames, fps, ticks)]
    assert (len(times), times[-1]) == (frames, ticks)
    assert times == sorted(times)


@pytest.mark.parametrize("frames", [360, 780, 6000])
def test_creeps_never_jump_while_they_are_in_plain_sight(frames):
    times, sharpness, _, _ = np.array(pacing(frames, 30, 20_000)).T
    assert np.diff(times)[sharpness[1:] > 0.85].max() < 1
    assert 0.25 < (sharpness == 1).mean() < 0.7


def test_a_long_exposure_flickers_less_than_single_ticks_would():
    def changed_pixels(sharp):
        game = Playthrough(TEACHERS["planner"], Deal(ColonySettings(), "test", 0))
        film, pictures = ColonyFilm({"planner": game}, (640, 360)), []
        layout = layout_of(game.game["world"], (640, 360))
        top, bottom = (int(layout.map.to_screen(each).imag) for each in (0, layout.atlas.size))
        for time in range(3000, 3300, 30):
            film.draw(time, sharp)
            pictures.append(film.canvas.rgb()[top:bottom].astype(int))
        return (abs(np.diff(pictures, axis=0)).max(axis=3) > 80).sum()

    assert changed_pixels(0) < changed_pixels(1) / 3


def test_memory_is_flat_over_a_film():
    game = Playthrough(TEACHERS["greedy"], Deal(ColonySettings(ticks=2500), "test", 0))
    frames, used = ColonyFilm({"greedy": game}, (640, 360)).frames(80, 30), []
    tracemalloc.start()
    for number, _ in enumerate(frames):
        if number in (25, 58):
            gc.collect()
            used.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert used[1] - used[0] < 640 * 360


def test_a_colony_that_dies_out_stays_in_the_picture_with_the_score_of_eval():
    class Wrecker:
        def act(self, games, rows):
            w = games.states[0]["world"]
            if w["time"] > 200:
                for slot in np.flatnonzero((w["things"]["serial"] > 0) & (w["things"]["kind"] <= 1)):
                    remove(w, slot)
                return np.zeros((1, 1, FACTORS), int)
            return TEACHERS["greedy"].act(games, rows)

    game = Playthrough(Wrecker(), Deal(SHORT, "test", 0))
    assert len(list(ColonyFilm({"wrecker": game}, (320, 180)).frames(8, 30))) == 8
    assert (game.finished, game.exposure.tick) == (True, 200)
    assert (
        game.standing("").score
        == game.score_and_progress()[0]
        == game.game["world"]["totals"]["harvested"] / 803
        > 0
    )


def test_recording_needs_no_display_and_prints_both_parts(tmp_path):
    env = {key: value for key, value in os.environ.items() if "DISPLAY" not in key and "SDL" not in key}
    code = "import sys; from headway.tools.cli import main; sys.exit(main())"
    flags = "record greedy --rules colony --ticks 803 --out a.mp4 --size 320x180 --seconds 0.2 --json"
    done = subprocess.run(
        [sys.executable, "-c", code, *flags.split()], capture_output=True, cwd=tmp_path, env=env
    )
    assert done.returncode == 0, done.stderr
    result, expected = json.loads(done.stdout), summary("greedy")
    assert (result["frames"], result["scores"], result["progress"]) == (
        6,
        [expected["score"]],
        [expected["progress"]],
    )


@needs_node
def test_the_official_engine_gives_the_same_pictures():
    pictures = []
    for engine in ("headway", "official"):
        game = Playthrough(TEACHERS["planner"], Deal(ColonySettings(ticks=120, engine=engine), "test", 0))
        assert ("official engine" in game.caption) == (engine == "official")
        game.caption = ""
        pictures.append([bytes(frame) for frame in ColonyFilm({"planner": game}, (480, 270)).frames(12, 2)])
    assert pictures[0] == pictures[1]


@pytest.fixture
def _files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    recording = {"scenario": SCENARIO, "expected": {"time": 42, "harvested": 2, "progress": 0, "objects": []}}
    files = {"ada": SCENARIO, "one": [recording], "two": [recording] * 2, "bad": SCENARIO | {"ticks": 3}}
    for name, values in files.items():
        (tmp_path / f"{name}.json").write_text(
            json.dumps(values), encoding="utf-8-sig" if name == "one" else "utf-8"
        )


@pytest.mark.usefixtures("_files")
def test_scenarios_and_recordings_are_filmed_as_they_replay(capsys):
    assert main(["record", "ada.json", "one.json", "--out", "ada.png", "--size", "320x180"]) == 0
    assert "ada 1.0 (1.0 harvest + 0.0 progress), one 1.0" in capsys.readouterr().out


@pytest.mark.usefixtures("_files")
@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("record greedy --rules colony --out new.json", "only the metro's games are saved"),
        ("record greedy --rules colony --start nowhere --out new.png", "start"),
        ("record search --rules colony --out new.png", "search"),
        ("record ada.json greedy --out new.png", "without other players"),
        ("record ada.json --best-of 2 --out new.png", "leave out --best-of"),
        ("record ada.json --ticks 5 --out new.png", "leave out --ticks"),
        ("record two.json --out new.png", "holds 2 games"),
        ("record bad.json --out new.png", "ticks"),
        ("watch greedy --rules colony --save new.json", "leave out --save"),
        ("watch greedy --rules colony --city paris", "city"),
        ("play --rules colony", "headway watch planner --rules colony"),
    ],
)
def test_bad_input_gets_one_line_and_writes_nothing(command, message, tmp_path, capsys):
    assert main(command.split()) == 1
    out, error = capsys.readouterr()
    assert (out, error.count("\n"), list(tmp_path.glob("*new*"))) == ("", 1, [])
    assert message in error
