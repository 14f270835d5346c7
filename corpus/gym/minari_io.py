"""A Gymnasium env's corpus to and from a Minari dataset. Needs the `minari` extra."""

import itertools
import json
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import minari
import numpy as np
from minari.data_collector import EpisodeBuffer
from minari.dataset.minari_storage import MinariStorage
from minari.storage import get_dataset_path

from ...sim.games import game_over
from ...sim.gym.envs import record_dtype
from ...sim.gym.games import Games
from ...sim.gym.restore import Past, restore
from ...sim.gym.settings import EnvSettings
from ...sim.gym.spaces import MASK, Layout, check_observations, forbidden, outside, part_of
from ...sim.gym.task import GymTask
from ...sim.protocol import Arrays, Episodes
from ...sim.seeds import GAMES_PER_SPLIT
from ...store.atomic import publish, refuse_existing, staging_folder
from ...store.errors import HeadwayError
from ...store.paths import user_path
from ...store.progress import Progress
from ..config import CollectConfig
from ..layout import DATA
from ..minari_export import MinariExport, describe_dataset
from ..reader import Corpus
from ..writer import ColumnWriter, publish_corpus

_EPISODES_A_BATCH = 32


def _whole_episodes(corpus: Corpus) -> Iterator[tuple[np.ndarray, Arrays]]:
    """Yield each episode's snapshots and rows. One may span blocks."""
    blocks = map(corpus.read_block, range(corpus.blocks))
    states, rows = next(blocks)
    for length in corpus.games["rows"]:
        while len(states) < length:
            more, others = next(blocks)
            states, rows = (
                np.concatenate([states, more]),
                {key: np.concatenate([rows[key], others[key]]) for key in rows},
            )
        yield states[:length], {key: column[:length] for key, column in rows.items()}
        states, rows = states[length:], {key: column[length:] for key, column in rows.items()}


def _with_final_state(games: Games, states: np.ndarray, seed: int, actions: np.ndarray) -> Arrays:
    """A corpus has no row for an episode's end, so it is replayed. Failing that, its last row stands in."""
    with games.calling():
        if replayed := restore(games, 0, Past(seed, actions, {}), len(actions) - 1, states[-1]):
            games.step(0, games.for_the_env(actions[-1:])[0])
            games.show(0)
    last = games.now if replayed else states[-1:]
    return {name: np.concatenate([states[name], last[name]]) for name in games.now.dtype.names or ()}


def export_minari(corpus: Corpus, root: Path | None = None) -> MinariExport:
    """Write the dataset under `root`, or by default where `minari.load_dataset` looks."""
    task, root, dataset_id = corpus.task, root or get_dataset_path(), f"headway-{corpus.id[:12]}-v0"
    assert isinstance(task, GymTask)
    refuse_existing(root / dataset_id)
    games, maker, count = Games(task.maker, 1), task.maker, len(corpus.games["rows"])
    spec = (
        maker.spec
        if maker.spec and maker.spec.id == task.settings.env and isinstance(maker.spec.entry_point, str)
        else None
    )
    with staging_folder(root) as staged, Progress("export", count) as progress:
        spaces = maker.observation_space, maker.action_space
        storage = MinariStorage.new(staged.absolute() / "data", *spaces, spec, jpeg_encoding=False)
        for number, (states, rows) in enumerate(_whole_episodes(corpus)):
            seed, truncated = int(corpus.games["seed"][number]), corpus.games["truncated"][number]
            shown, last = (
                _with_final_state(games, states, seed, rows["action"]),
                np.arange(len(states)) == len(states) - 1,
            )
            episode = EpisodeBuffer(
                id=number,
                seed=seed if seed >= 0 else None,
                observations=task.layout.nested(shown),
                actions=np.array(games.for_the_env(rows["action"])),
                rewards=rows["reward"],
                terminations=last & ~truncated,
                truncations=last & truncated,
                infos={MASK: shown[MASK].view(np.int8)} if task.layout.masked else {},
            )
            storage.update_episodes([episode])
            progress.advance()
        storage.update_metadata(
            describe_dataset(corpus, dataset_id, task.settings.words(), storage.get_size())
        )
        publish(staged, root / dataset_id)
    return MinariExport(dataset_id, root / dataset_id, count, len(corpus))


def _open(dataset: str | Path) -> tuple[Any, dict[str, Any] | None]:
    """Return a local dataset, and the settings of its env if it names one."""
    places = [user_path(dataset) / "data", user_path(dataset), Path(get_dataset_path()) / dataset / "data"]
    if not (path := next((place for place in places if (place / "metadata.json").is_file()), None)):
        raise HeadwayError(
            f"{dataset} is neither a Minari dataset's folder nor a local one's id; see `minari list local`"
        )
    metadata = MinariStorage.read_raw_metadata(path)
    if (
        not {"observation_space", "action_space"} <= metadata.keys()
    ):  # Minari would import the env to find them
        raise HeadwayError(f"{dataset} does not store its spaces; save it again with a newer Minari")
    spec = json.loads(metadata.get("env_spec") or "null")
    kwargs = spec and {
        key: value for key, value in (spec.get("kwargs") or {}).items() if key != "render_mode"
    }
    own = spec and {"env": spec["id"], "kwargs": kwargs, "max_steps": spec.get("max_episode_steps")}
    return minari.MinariDataset(path.absolute()), own


def _as_episodes(task: GymTask, found: list[Any], seeds: list[int]) -> Episodes:
    layout, lengths = task.layout, np.array([len(each.rewards) for each in found])
    records = np.zeros(lengths.sum(), record_dtype(layout))
    for leaf in layout.observations:
        records[leaf.name] = np.concatenate(
            [np.asarray(part_of(each.observations, leaf))[:-1] for each in found]
        )
    if layout.masked:
        masks = [(each.infos or {}).get(MASK) for each in found]
        every = np.ones((lengths.max(), sum(layout.action.counts)))
        records[MASK] = np.concatenate(
            [(every if mask is None else mask)[:n] for mask, n in zip(masks, lengths, strict=True)]
        )
    records["steps"] = np.concatenate([np.arange(length) for length in lengths])
    records["events"][:, 0] = (records["steps"] > 0) & (records["steps"] % task.lead == 0)
    actions = np.concatenate([each.actions for each in found]).reshape(-1, *layout.action.shape)
    rewards = np.concatenate([each.rewards for each in found]).astype(np.float64)
    check_observations(layout, records)
    if not (np.isfinite(rewards).all() and np.isfinite(actions).all()):
        raise ValueError("a reward or an action", "is a NaN or an infinity")
    actions = actions.astype(layout.action.dtype)
    if layout.action.kind == "choices" and (
        outside(layout.action, actions).any()
        or (layout.masked and forbidden(layout.action, records[MASK], actions).any())
    ):
        raise ValueError("an action", "is outside its space or its mask")
    labels = np.clip(actions, *layout.action.bounds()).astype(actions.dtype)
    games = {
        "seed": np.array(seeds, np.int64),
        "rows": lengths,
        "score": np.array([np.sum(each.rewards, dtype=np.float64) for each in found]),
        "truncated": np.array([not each.terminations[-1] for each in found]),
    }
    return Episodes(records, {"action": actions, "label": labels, "reward": rewards}, games)


def collect_minari(dataset: str | Path, out: str | Path, game: EnvSettings | None = None) -> Corpus:
    """Turn a local Minari dataset, given by its id or its folder, into a corpus at `out/<id>`.

    The env is the one whose id the dataset stores, unless `game` names it. No code that the dataset names is
    imported, and so neither are its wrappers: give a wrapped env as `game`.
    """
    out = user_path(out)
    try:
        opened, own = _open(dataset)
        stored = EnvSettings.parse(own, f"the env of {dataset}", stored=True) if own else None
        if not (chosen := game_over(game, stored) if game and stored else game or stored):
            raise HeadwayError(f"{dataset} does not say which env it is of; name that with --env")
        task = GymTask(chosen)  # type: ignore[arg-type]
        theirs = Layout.of(opened.observation_space, opened.action_space, task.layout.masked)
        task.layout.check_is(theirs, str(dataset))
        config = CollectConfig(
            game=chosen, teacher=f"minari {opened.id}", games=max(1, opened.total_episodes)
        )
        with staging_folder(out) as staged:
            writer = ColumnWriter(staged / DATA, 1)
            details = _write(opened, task, writer)
            return Corpus(out / publish_corpus(writer, staged, out, config, details, {}))
    except HeadwayError:
        raise
    except (ValueError, KeyError, TypeError, AssertionError, IndexError) as error:
        cause = " ".join(map(str, error.args)) or type(error).__name__
        raise HeadwayError(
            f"cannot read the Minari dataset {dataset}: {cause}; check or rebuild it"
        ) from error


def _write(opened: Any, task: GymTask, writer: ColumnWriter) -> dict[str, Any]:
    """Append the episodes, and return the totals that the manifest records."""
    described = opened.storage.get_episode_metadata(opened.episode_indices)
    scores, rows, dropped, test_seeds = list[float](), 0, Counter[str](), list[int]()

    def kept() -> Iterator[tuple[Any, int]]:
        for episode, about in zip(opened.iterate_episodes(), described, strict=True):
            seed = about.get("seed")
            seed = int(seed) if isinstance(seed, int | np.integer) and 0 <= seed < 1 << 63 else -1
            if not len(episode.rewards):
                dropped["no_steps"] += 1
            else:
                test_seeds.extend([seed] * (0 <= seed < GAMES_PER_SPLIT))
                yield episode, seed

    with Progress("collect", opened.total_episodes) as progress:
        pairs = kept()
        while batch := list(itertools.islice(pairs, _EPISODES_A_BATCH)):
            episodes = _as_episodes(task, [each for each, _ in batch], [seed for _, seed in batch])
            writer.append([task.encode(episodes)])
            scores, rows = scores + episodes.games["score"].tolist(), rows + len(episodes.records)
            progress.advance(len(batch))
    if not scores:
        raise ValueError("it has no steps")
    if test_seeds:
        task.maker.say_once(
            f"{len(test_seeds):,} of the dataset's episodes have the seeds of test episodes; "
            f"to score on others, give eval --first-seed {max(test_seeds) + 1}"
        )
    return {
        "games": len(scores),
        "rows": rows,
        "dropped": dict(dropped),
        "mean_score": float(np.mean(scores)),
    }
