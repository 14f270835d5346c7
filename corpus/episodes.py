"""Playing games and keeping every decision."""

from collections import Counter

import numpy as np

from ..sim.protocol import Episodes, Seeds, Task
from ..store.errors import HeadwayError
from ..teacher.tasks import AnyPlayer


def _refuse_illegal(task: Task, actions: np.ndarray, illegal: np.ndarray, who: str) -> None:
    """The game would carry on, but an action that its mask forbids cannot be cloned."""
    if illegal.any():
        words = task.describe(actions[illegal][0])
        fix = "keep it to the action mask" + getattr(task, "past_the_mask", "")
        raise HeadwayError(f"the {who} played '{words}' when it was illegal; {fix}")


def play_episodes(task: Task, teacher: AnyPlayer, seeds: Seeds, student: AnyPlayer | None = None) -> Episodes:
    """Play a game from each seed. The teacher labels every state, and plays unless a `student` does."""
    envs, live = task.envs(seeds), np.arange(len(seeds))
    records, steps = [], []
    while len(live):
        records.append(envs.record(live))
        labels = envs.label(teacher, live)
        actions = labels["label"]
        if student:
            _refuse_illegal(task, actions, envs.forbids(live, actions), "teacher")
            actions = envs.ask(student, live)
        step = envs.step(live, actions)
        _refuse_illegal(task, actions, step.illegal, "student" if student else "teacher")
        steps.append(labels | {"action": actions, "reward": step.rewards, "game": live})
        live = live[~(step.terminated | step.truncated)]

    order = np.argsort(np.concatenate([step["game"] for step in steps]), kind="stable")
    rows = {name: np.concatenate([step[name] for step in steps])[order] for name in steps[0]}
    games = {"seed": np.array(seeds, np.int64), "rows": np.bincount(rows["game"])}
    ordered = np.empty((len(order), *records[0].shape[1:]), records[0].dtype)  # they are large, so one copy
    places = np.split(np.argsort(order), np.cumsum([len(each) for each in records[:-1]], dtype=int))
    for place, each in zip(places, records, strict=True):
        ordered[place] = each
    return Episodes(ordered, rows, games | envs.summary(np.arange(len(seeds))))


def without_faults(task: Task, episodes: Episodes) -> tuple[Episodes, Counter[str]]:
    """Leave out the games that fail the task's liveness check, and count them by reason."""
    faults = task.faults(episodes)
    if (kept := faults == "").all():
        return episodes, Counter()
    kept_rows = kept[episodes.rows["game"]]
    rows = {name: column[kept_rows] for name, column in episodes.rows.items()}
    rows["game"] = (np.cumsum(kept) - 1)[rows["game"]]
    games = {name: column[kept] for name, column in episodes.games.items()}
    return Episodes(episodes.records[kept_rows], rows, games), Counter(faults[~kept].tolist())
