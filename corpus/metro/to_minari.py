"""A corpus as a Minari dataset. Needs the `minari` extra."""

import dataclasses
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import gymnasium
import h5py
import numpy as np
from minari.data_collector import EpisodeBuffer
from minari.dataset.minari_storage import MinariStorage
from minari.storage import get_dataset_path

from ...sim.envs.spaces import as_space_types
from ...sim.games import metro_only
from ...sim.metro.engine.state import GAME
from ...sim.metro.games import Games
from ...sim.metro.observe.observation import observe
from ...sim.metro.snapshots import join, take
from ...store.atomic import publish, refuse_existing, staging_folder
from ...store.errors import HeadwayError
from ...store.progress import Progress
from ..minari_export import MinariExport, describe_dataset
from ..reader import Corpus


def _whole_games(corpus: Corpus) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Yield each game's states and actions. A game may span blocks."""
    blocks = ((found.view(GAME), rows) for found, rows in map(corpus.read_block, range(corpus.blocks)))
    states, rows = next(blocks)
    actions = rows["action"]
    for length in corpus.games["rows"]:
        while len(states) < length:
            more, rows = next(blocks)
            states, actions = join([states, more]), np.concatenate([actions, rows["action"]])
        yield states[:length], actions[:length].astype(np.int64)
        states, actions = states[length:], actions[length:]


def _final_state(corpus: Corpus, game: int, states: np.ndarray, actions: np.ndarray) -> np.ndarray:
    """A corpus has no row for a game's end, so the game is played again.

    A person's game, with its edits between pauses, does not come out the same. Its last row stands in.
    """
    games = Games(metro_only(corpus.config.game, "this"), [corpus.games["seed"][game]])
    for action in actions:
        games.step([action])
    ending = (corpus.games["score"][game], corpus.games["end_ms"][game])
    same = (games.scores[0], games.states["time_ms"][0]) == ending
    return games.snapshot() if same else take(states, slice(-1, None))


def _add_episode(storage: Any, corpus: Corpus, game: int, states: np.ndarray, actions: np.ndarray) -> None:
    last, truncated = np.arange(len(actions)) == len(actions) - 1, corpus.games["truncated"][game]
    episode = EpisodeBuffer(
        id=game,
        seed=int(corpus.games["seed"][game]),
        actions=actions,
        rewards=np.diff(states["delivered"], append=corpus.games["score"][game]).astype(np.float64),
        terminations=last & ~truncated,
        truncations=last & truncated,
    )
    storage.update_episodes([episode])

    # Minari's own writer does not compress, and an observation is 74 KB, mostly of padding.
    states = join([states, _final_state(corpus, game, states, actions)])
    with h5py.File(storage.data_path / "main_data.hdf5", "a") as file:
        group = file[f"episode_{game}"]
        for name, array in as_space_types(observe(states, np.arange(len(states)))).items():
            group.create_dataset(f"observations/{name}", data=array, chunks=array.shape, compression="gzip")
        group["infos/action_mask"] = group["observations/action_mask"]


def export_minari(corpus: Corpus, root: Path | None = None) -> MinariExport:
    """Write the dataset under `root`, or by default where `minari.load_dataset` looks."""
    if corpus.config.pixels:
        raise HeadwayError(f"{corpus.path} holds gestures, not states; collect one without --observation")
    root = root or get_dataset_path()
    game, dataset_id = metro_only(corpus.config.game, "Minari's export"), f"headway-{corpus.id[:12]}-v0"
    refuse_existing(root / dataset_id)
    spec = gymnasium.spec(f"Headway/{game.rules.title()}-v1")
    spec = dataclasses.replace(spec, kwargs=game.model_dump(mode="json"))
    episodes = len(corpus.games["rows"])

    with staging_folder(root) as staged, Progress("export", episodes) as progress:
        storage = MinariStorage.new(staged.absolute() / "data", env_spec=spec, jpeg_encoding=False)
        for number, (states, actions) in enumerate(_whole_games(corpus)):
            _add_episode(storage, corpus, number, states, actions)
            progress.advance()
        storage.update_metadata(describe_dataset(corpus, dataset_id, game.city.name, storage.get_size()))
        publish(staged, root / dataset_id)
    return MinariExport(dataset_id, root / dataset_id, episodes, len(corpus))
