import tracemalloc

import imageio_ffmpeg
import matplotlib.image
import numpy as np
import pytest
from show_scenes import whole_game

from headway.eval.config import EvalConfig
from headway.eval.play import play
from headway.sim.metro.draw import theme
from headway.sim.metro.scenario.format import read_scenario
from headway.store.errors import HeadwayError
from headway.teacher.metro.players import load_teacher
from headway.tools.video import recorder
from headway.tools.video.config import RecordConfig
from headway.tools.video.film import Film, game_times
from headway.tools.video.panels import panel_grid


def record(out, *names, **settings):
    config = RecordConfig.parse({"size": "322x182", "seconds": 0.5} | settings, "")
    return recorder.record({name: load_teacher(name) for name in names or ["greedy"]}, config, out)


def decoded(path):
    reader = imageio_ffmpeg.read_frames(str(path), output_params=["-fps_mode", "passthrough"])
    details = next(reader)
    return details, [np.frombuffer(frame, np.uint8).reshape(*details["size"][::-1], 3) for frame in reader]


def test_an_mp4_decodes_at_its_size_with_frames_that_differ(tmp_path):
    recording = record(tmp_path / "new" / "game.mp4", "greedy", "planner", seconds=1)
    details, frames = decoded(recording.video)
    assert (details["codec"], details["size"], details["fps"]) == ("h264", (322, 182), 30)
    assert details["pix_fmt"].startswith("yuv420p")
    assert len(frames) == recording.frames == 30
    assert len({frame.tobytes() for frame in frames}) > 20
    assert np.median(frames[0], axis=(0, 1)) == pytest.approx(theme.GROUND, abs=4)
    assert recording.scores == [whole_game("greedy").score, whole_game("planner").score]
    assert [path.name for path in recording.video.parent.iterdir()] == ["game.mp4"]


@pytest.mark.parametrize("name", ["one.mp4", "-one frame %d.GIF"])
def test_a_single_frame(tmp_path, name):
    assert record(tmp_path / name, seconds=0.001).frames == 1
    assert len(decoded((tmp_path / name).rename(tmp_path / "plain"))[1]) == 1


def test_a_gif_may_have_odd_sides(tmp_path):
    details, frames = decoded(record(tmp_path / "game.gif", size="321x181").video)
    assert (details["size"], len(frames)) == ((321, 181), 10)
    assert not np.array_equal(frames[0], frames[5])


def test_a_png_shows_the_final_map(tmp_path):
    image = matplotlib.image.imread(record(tmp_path / "map.png", size="801x601").video)
    colours = {tuple(colour) for colour in np.rint(255 * image[80:520]).reshape(-1, 3)}
    assert image.shape == (601, 801, 3)
    assert {*theme.LINES[:3], theme.ALARM, theme.WATER} <= colours


def test_a_spare_panel_keeps_the_scores(tmp_path):
    image = matplotlib.image.imread(record(tmp_path / "map.png", "random", "greedy", "planner").video)
    assert (image[95:, 165:] == 1).all(axis=2).mean() > 0.1


def test_best_of_films_the_best_seed_and_says_so(tmp_path, monkeypatch):
    captions = []
    monkeypatch.setattr(recorder, "Film", lambda *args: captions.append(args[1]) or Film(*args))
    recording = record(tmp_path / "map.png", seed=3, best_of=6, split="validation")
    scores = play("", load_teacher("greedy"), EvalConfig(games=6, first_seed=3, split="validation")).scores
    assert (recording.scores, recording.seed) == ([max(scores)], 3 + np.argmax(scores))
    assert captions == [{"greedy": f"London · validation seed {recording.seed} · best of 6"}]


def test_players_meet_a_saved_game_on_its_own_map(tmp_path):
    saved = read_scenario(record(tmp_path / "game.json", game={"city": "paris"}).video)
    players = {"planner": load_teacher("planner"), "saved": saved}
    recording = recorder.record(players, RecordConfig(size=(320, 180), seed=9), tmp_path / "map.png")
    assert recording.scores == [whole_game(name, "paris").score for name in ("planner", "greedy")]


def test_frames_do_not_pile_up(tmp_path):
    record(tmp_path / "warm.mp4", "random")
    tracemalloc.start()
    frames = record(tmp_path / "long.mp4", "random", size="640x360", seconds=5).frames
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < frames * 640 * 360 * 3 / 20


def test_a_failing_encoder_is_an_error_and_leaves_the_old_file(tmp_path, monkeypatch):
    monkeypatch.setattr("headway.tools.video.encode._H264", "-c:v no_such_codec")
    (tmp_path / "game.mp4").write_text("old")
    with pytest.raises(HeadwayError, match=r"ffmpeg failed.*no_such_codec"):
        record(tmp_path / "game.mp4")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


@pytest.mark.parametrize("frames", [1, 2, 700])
def test_a_time_lapse_runs_forward_to_the_very_end(frames):
    times = game_times(frames, 654_321)
    assert (len(times), times[-1]) == (frames, 654_321)
    assert times == sorted(set(times))


def test_panels_tile_the_picture():
    assert panel_grid((1920, 1080), 2) == [(0, 0, 960, 1080), (960, 0, 960, 1080)]
    assert panel_grid((1080, 1920), 2) == [(0, 0, 1080, 960), (0, 960, 1080, 960)]
    assert panel_grid((101, 61), 4) == [(0, 0, 50, 30), (50, 0, 51, 30), (0, 30, 50, 31), (50, 30, 51, 31)]


def test_players_may_be_names_paths_or_a_list(home):
    score = whole_game().score
    for players in ("greedy", ["greedy"], load_teacher("greedy"), {"greedy": "Greedy"}):
        recording = recorder.record(players, RecordConfig(), "~/game.json")
        assert (recording.video, recording.players, recording.scores) == (
            home / "game.json",
            ["greedy"],
            [score],
        )
    recording = recorder.record([home / "game.json", "greedy"], {"size": "160x90"}, "~/both.png")
    assert (recording.players, recording.scores) == (["greedy", "greedy (2)"], [score, score])


def test_copied_settings_are_checked(tmp_path):
    config = RecordConfig()
    game = config.game.model_copy(update={"city": config.game.city.model_copy(update={"max_lines": 99})})
    with pytest.raises(ValueError, match="max_lines"):
        recorder.record("greedy", config.model_copy(update={"game": game}), tmp_path / "game.json")
