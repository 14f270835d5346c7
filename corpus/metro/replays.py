"""A folder of saved games becomes a corpus."""

import os
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from ...sim.metro.scenario.format import Scenario, read_scenario
from ...sim.metro.settings import GameSettings
from ...sim.metro.task import DROP_REASONS, StateTask
from ...sim.seeds import GAMES_PER_SPLIT, game_seeds
from ...store import ranks
from ...store.atomic import staging_folder
from ...store.errors import HeadwayError
from ...store.hashing import hash_json
from ...store.paths import user_path
from ...store.progress import Progress
from ..config import CollectConfig
from ..layout import DATA
from ..reader import Corpus
from ..writer import ColumnWriter, publish_corpus
from .transcript import Transcript


def _settings_of(scenario: Scenario) -> GameSettings:
    return GameSettings(**{key: getattr(scenario, key) for key in GameSettings.model_fields})


def _is_test_game(scenario: Scenario) -> bool:
    """Whether `eval` scores players on this game. One that lists its own stations has another map."""
    return scenario.stations is None and scenario.seed in game_seeds("test", 0, GAMES_PER_SPLIT)


def _saved_games(folder: Path) -> list[Path]:
    if folder.suffix.lower() == ".json" and folder.is_file():
        return [folder]
    if not folder.is_dir():
        raise HeadwayError(f"{folder} is not a folder; give the folder that holds the saved games")
    paths = [path for path in folder.iterdir() if path.suffix.lower() == ".json" and path.name[0] != "."]
    if not paths:
        raise HeadwayError(f"{folder} holds no .json file; save games with `headway play --save FILE.json`")
    return paths


def _choose_games(
    paths: list[Path], dropped: Counter[str], include_test_games: bool
) -> tuple[GameSettings, list[Path]]:
    """Give the commonest settings and their games, in an order that does not depend on the files' names."""
    found: dict[str, tuple[str, Path]] = {}
    for path in sorted(paths):
        scenario = read_scenario(path)
        if _is_test_game(scenario) and not include_test_games:
            dropped["test_split"] += 1
            continue
        content = hash_json(scenario.model_dump(mode="json", exclude={"player"}))
        found[content] = _settings_of(scenario).model_dump_json(), path
    if not found:
        raise HeadwayError(
            f"every game was dropped ({len(paths)} for test_split), as `eval` scores players on those; "
            "save games with --split validation, or pass --include-test-games"
        )
    games = [found[content] for content in sorted(found)]
    [(commonest, _)] = Counter(settings for settings, _ in games).most_common(1)
    chosen = [path for settings, path in games if settings == commonest]
    duplicates = len(paths) - dropped["test_split"] - len(games)
    dropped.update(duplicate=duplicates, other_settings=len(games) - len(chosen))
    return _settings_of(read_scenario(chosen[0])), chosen


def _transcribe(path: Path) -> Transcript:
    scenario = read_scenario(path)
    try:
        return Transcript(scenario)
    except HeadwayError as error:
        raise HeadwayError(f"{path}: {error}") from None


def collect_replays(
    folder: str | Path | Iterable[str | Path], out: str | Path, *, include_test_games: bool = False
) -> Corpus:
    """Turn the scenario files in `folder`, or in a list of folders and files, into the corpus `out/<id>`.

    A corpus is of one city, rule set and difficulty, so it takes the games with the commonest settings.
    Games of the test split are left out unless `include_test_games`, since learning them inflates a score.
    `Corpus.info()` counts the games left out under `dropped`, and the moves under `untranslated`.
    """
    ranks.require_one("reading saved games")
    places = [user_path(each) for each in ([folder] if isinstance(folder, str | os.PathLike) else folder)]
    if not places:
        raise HeadwayError("the list of saved games is empty; give a folder, or some .json files")
    folder, out = ", ".join(map(str, places)), user_path(out)
    saved = [path for place in places for path in _saved_games(place)]
    dropped, untranslated = Counter(dict.fromkeys(DROP_REASONS, 0)), Counter[str]()
    game, paths = _choose_games(saved, dropped, include_test_games)
    scores, rows, partial = [], 0, 0

    with staging_folder(out) as staged, Progress("collect", len(paths)) as progress:
        writer = ColumnWriter(staged / DATA, threads=1)
        for transcript in map(_transcribe, paths):
            progress.advance()
            untranslated += transcript.untranslated
            if reason := transcript.drop_reason:
                dropped[reason] += 1
                continue
            episodes = transcript.episodes()
            writer.append([StateTask(game).encode(episodes)])
            scores.append(int(episodes.games["score"][0]))
            rows += len(episodes.records)
            partial += int((~episodes.rows["determined"]).any(1).sum())
        if not scores:
            reasons = ", ".join(f"{count} for {reason}" for reason, count in (+dropped).items())
            raise HeadwayError(
                f"every game in {folder} was dropped ({reasons}); save one with an edit and a delivery"
            )
        details = {
            "games": len(scores),
            "rows": rows,
            "dropped": dict(dropped),
            "partly_determined_rows": partial,
            "untranslated": dict(sorted(untranslated.items())),
            "mean_score": sum(scores) / len(scores),
        }
        config = CollectConfig(game=game, teacher="replays", games=len(scores))
        corpus_id = publish_corpus(writer, staged, out, config, details, {})
    return Corpus(out / corpus_id)
