"""Play whole games, then film them."""

import io
from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pygame

from ...eval.config import EvalConfig
from ...eval.play import play
from ...policy.own_game import Game
from ...sim.colony.settings import ColonySettings
from ...sim.games import metro_only
from ...sim.gym.settings import EnvSettings
from ...sim.metro.pixels.game import PixelPlayer, Touch, played_by_hand
from ...sim.metro.player import Player
from ...sim.metro.scenario.drivers import Playback, played_by
from ...sim.metro.scenario.format import Scenario, write_scenario
from ...sim.metro.scenario.match import Match
from ...sim.seeds import game_seeds
from ...store.atomic import atomic_file
from ...store.errors import HeadwayError
from ...store.memory import explaining_memory_errors
from ...store.paths import user_path
from ...store.progress import Progress
from ..colony.film import ColonyFilm
from ..colony.playthrough import Deal, Playthrough, Replay
from ..metro.captions import caption
from .cast import Players, by_caption, load_cast
from .config import MOST_PLAYERS, RecordConfig
from .encode import write_gif, write_mp4
from .env_film import EnvFilm
from .film import Film

_GIF_FPS = (1, 2, 4, 5, 10, 20, 25, 50)
"""A GIF counts time in hundredths of a second, and browsers slow down a frame of less than two."""


@dataclass(frozen=True)
class Recording:
    """The file that `record` wrote, and the games in it."""

    video: Path
    frames: int
    scores: list[float]
    """In the order of `players`."""
    players: list[str]
    seed: int
    """The first player's game: its number within the split, or a scenario's own seed."""


@dataclass(frozen=True)
class ColonyRecording(Recording):
    """A colony's score is harvest plus progress, for each tick."""

    progress: list[float]
    """The part of each score that is not harvest."""


def _format(out: Path, config: RecordConfig, players: int) -> tuple[str, tuple[int, int], int]:
    """Give the kind of file, its size and its frames a second."""
    kind = out.suffix.lower()
    if kind not in (".mp4", ".gif", ".png", ".json"):
        raise HeadwayError(f"cannot write {out}; end --out in .mp4, .gif, .png or, for a scenario, .json")
    if not 1 <= players <= MOST_PLAYERS:
        raise HeadwayError(f"cannot record {players} players; give from 1 to {MOST_PLAYERS}")
    if kind == ".json" and players > 1:
        raise HeadwayError("a scenario file holds one game; give one player")
    width, height = config.size or ((960, 540) if kind == ".gif" else (1920, 1080))
    fps = config.fps or (20 if kind == ".gif" else 30)
    if kind == ".mp4" and (width % 2 or height % 2):
        raise HeadwayError(f"an MP4 needs even sides; use --size {width + width % 2}x{height + height % 2}")
    if kind == ".gif" and fps not in _GIF_FPS:
        raise HeadwayError(f"a GIF cannot run at {fps} frames a second; set --fps to one of {_GIF_FPS}")
    return kind, (width, height), fps


def _best_seed(player: Player, config: RecordConfig) -> int:
    if config.best_of == 1:
        return config.seed
    trials = EvalConfig(
        game=config.game,
        games=config.best_of,
        first_seed=config.seed,
        split=config.split,
        threads=config.threads,
    )
    with Progress("best of", config.best_of) as progress:
        return config.seed + int(np.argmax(play("", player, trials, progress).scores))


def _picked(players: Mapping[str, Any], config: RecordConfig) -> str:
    """What a caption adds if the seed was chosen for its score."""
    whose = f" for {next(iter(players))}" if len(players) > 1 else ""
    return f" · best of {config.best_of}{whose}" if config.best_of > 1 else ""


def _whole_game(player: Player | Scenario, start: Scenario) -> tuple[Match, list[Touch]]:
    """Play a game out. A player of pixels also leaves its pointer's trail."""
    if isinstance(player, PixelPlayer):
        game, trail = played_by_hand(player, start)
        return game.match, trail
    if not isinstance(player, Scenario):
        return played_by(player, start), []
    playback = Playback(player)
    playback.advance()
    return playback.match, []


def record(players: Players, config: RecordConfig | Mapping[str, Any], out: str | Path) -> Recording:
    """Film the players' games side by side, and write `out`, replacing any file. Its suffix says what it is.

    `players` is one player, a list, or a mapping from captions. Each may be a name or a path.
    If `config` sets no game, a checkpoint plays its own. A scenario is shown as it was played, and if there
    is one, the other players play its game.
    """
    config = config.checked() if isinstance(config, RecordConfig) else RecordConfig.parse(config, "config")
    with explaining_memory_errors():
        game = vars(config.game) if "game" in config.model_fields_set else {}
        return record_game(players, config, game, user_path(out))


def record_game(wanted: Players, config: RecordConfig, game: Game, out: Path) -> Recording:
    """Record as `record` does, with only these `game` settings fixed and the rest left to the players."""
    named = by_caption(wanted)
    kind, size, fps = _format(out, config, len(named))
    players, chosen = load_cast(named, game)
    config = config.model_copy(update={"game": chosen})
    if kind == ".json" and isinstance(chosen, EnvSettings | ColonySettings):
        raise HeadwayError("only the metro's games are saved as scenarios; end --out in .mp4, .gif or .png")
    if isinstance(chosen, EnvSettings):
        return _record_env(players, config, chosen, out)
    if isinstance(chosen, ColonySettings):
        return _record_colony(players, config, chosen, out)
    saved = [player for player in players.values() if isinstance(player, Scenario)]
    first_name, first = next(iter(players.items()))
    if saved or isinstance(first, Scenario):
        if config.best_of > 1:
            raise HeadwayError("a scenario has its own seed; leave out --best-of")
        start, seed = saved[0], saved[0].seed
    else:
        seed = _best_seed(first, config)
        start = Scenario.fresh(metro_only(chosen, "a scenario"), game_seeds(config.split, seed, 1)[0])

    games = {name: _whole_game(player, start) for name, player in players.items()}
    matches = {name: match for name, (match, _) in games.items()}
    scenarios = {name: match.scenario(name) for name, match in matches.items()}
    frames = {".json": 0, ".png": 1}.get(kind, max(1, round(config.seconds * fps)))
    if kind == ".json":
        write_scenario(scenarios[first_name], out)
    else:
        captions = {name: caption(each) + _picked(players, config) for name, each in scenarios.items()}
        film = Film(scenarios, captions, size, {name: trail for name, (_, trail) in games.items()})
        if kind == ".png":
            film.draw_end()
            _write_png(pygame.image.frombuffer(film.canvas.rgb().data, size, "RGB"), out)
        else:
            _write_video(
                film.frames(frames, fps, still_camera=kind == ".gif"), frames, size, fps, config, out
            )
    return Recording(out, frames, [match.score for match in matches.values()], list(players), seed)


def _record_env(players: Mapping[str, Any], config: RecordConfig, game: EnvSettings, out: Path) -> Recording:
    kind, size, fps = _format(out, config, len(players))
    seed = _best_seed(next(iter(players.values())), config)
    film = EnvFilm(players, game, game_seeds(config.split, seed, 1)[0], config.size, size)
    frames = 1 if kind == ".png" else max(1, round(config.seconds * fps))
    if kind == ".png":
        deque(film.frames(1), maxlen=0)
        _write_png(film.surface, out)
    else:
        _write_video(film.frames(frames), frames, film.surface.get_size(), fps, config, out)
    return Recording(out, frames, film.scores(), list(players), seed)


def _record_colony(
    players: Mapping[str, Any], config: RecordConfig, game: ColonySettings, out: Path
) -> Recording:
    kind, size, fps = _format(out, config, len(players))
    first = next(iter(players.values()))
    if isinstance(first, Replay) and config.best_of > 1:
        raise HeadwayError("a scenario is one game; leave out --best-of")
    deal = Deal(game, config.split, _best_seed(first, config))
    games = {name: Playthrough(player, deal) for name, player in players.items()}
    film = ColonyFilm(games, size, _picked(players, config))
    frames = 1 if kind == ".png" else max(1, round(config.seconds * fps))
    if kind == ".png":
        with Progress("record", film.ticks) as progress:
            film.draw_end(progress.advance)
        _write_png(pygame.image.frombuffer(film.canvas.rgb().data, size, "RGB"), out)
    else:
        _write_video(film.frames(frames, fps, plain_card=kind == ".gif"), frames, size, fps, config, out)
    scores, progress_parts = zip(*(each.score_and_progress() for each in games.values()), strict=True)
    return ColonyRecording(out, frames, list(scores), list(players), deal.number, list(progress_parts))


def _write_png(picture: pygame.Surface, out: Path) -> None:
    png = io.BytesIO()  # pygame ignores a failed write to a file
    pygame.image.save(picture, png, "png")
    with atomic_file(out) as partial:
        partial.write_bytes(png.getvalue())


def _write_video(
    frames: Iterable[memoryview], count: int, size: tuple[int, int], fps: int, config: RecordConfig, out: Path
) -> None:
    write = write_gif if out.suffix.lower() == ".gif" else write_mp4
    with atomic_file(out) as partial, Progress("record", count) as progress:
        write(_counted(frames, progress), size, fps, config.threads, partial)


def _counted(frames: Iterable[memoryview], progress: Progress) -> Iterator[memoryview]:
    for frame in frames:
        yield frame
        progress.advance()
