"""The defaults that depend on the task and on the coach. `TrainConfig`'s own are for coached `classic`.

Keys are dotted names. The values were chosen on validation games.
"""

from typing import Any

from ...sim.colony.settings import ColonySettings
from ...sim.gym.settings import EnvSettings
from ...sim.gym.task import GymTask, horizon_of
from ...sim.tasks import TaskSettings

FOR_THE_CITY: dict[str, Any] = {"updates": 64, "learning_rate": 6e-3, "head_rate": 10}
"""For the metro's `city` rules with the coach."""

PLAIN: dict[str, Any] = {
    "coach.weight": 0,
    "updates": 160,
    "lanes": 256,
    "steps": 32,
    "batch_size": 1024,
    "optimiser": "adamw",  # Muon takes as long a step in a direction that is all noise as in any other
    "learning_rate": 8e-4,
    "target_kl": 0.025,
    "actor_lambda": 0.7,
}
"""For PPO without the coach, whose advantages are far noisier than the coach's merits."""

FROM_SCRATCH: dict[str, Any] = {
    "warmup_updates": 0,
    "updates": 400,
    "lanes": 128,
    "batch_size": 512,
    "optimiser": "muon",
    "learning_rate": 2e-3,
    "gamma": 0.99,
    "actor_lambda": 0.85,
    "edit_cost": 0.1,
}
"""Laid over the plain ones when there is no policy to keep safe."""

FOR_PIXELS: dict[str, Any] = {
    "updates": 60,
    "lanes": 32,
    "batch_size": 256,
    "learning_rate": 2e-4,
    "target_kl": 0.02,
    "pull": 0.05,
    # The critic can tell little from a frame, so the actor learns mostly from the cost of pausing.
    "warmup_updates": 0,
    "actor_lambda": 0.3,
    "edit_cost": 3,
    "reservoir.policy": 4,
    "reservoir.teacher": 10,
}
"""Laid over the plain ones for a network that reads the metro's frames."""

FOR_ENVS: dict[str, Any] = {
    "updates": 80,
    "lanes": 128,
    "steps": 32,
    "epochs": 3,
    "batch_size": 512,
    "optimiser": "adamw",
    "learning_rate": 3e-3,
    "critic_learning_rate": 2e-3,
    "target_kl": 0.02,
    "actor_lambda": 0.9,
    "critic_lambda": 0.95,
    "warmup_updates": 5,
    "exploration": 0.1,
    "reservoir.fresh": 6,
    "reservoir.policy": 1,
    "reservoir.teacher": 1,
}
"""For a Gymnasium env, in place of the plain ones. Its time limit gives `gamma`."""

FOR_IMAGES: dict[str, Any] = {
    "lanes": 64,
    "epochs": 2,
    "batch_size": 256,
    "actor_lambda": 0.6,
    "critic_lambda": 0.8,
    "exploration": 0.02,
}
"""Laid over an env's if it shows images. Fewer steps can be afforded, so they must be less noisy."""

FOR_THE_COLONY: dict[str, Any] = {
    "updates": 110,
    "lanes": 128,
    "steps": 16,
    "batch_size": 128,
    "learning_rate": 3e-3,
    "critic_learning_rate": 2e-3,
    "actor_lambda": 0.9,
    "critic_lambda": 0.98,
    "warmup_updates": 0,
    "coach.weight": 10,
    "coach.trial_ticks": 4000,
    "reservoir.fresh": 2,
    "reservoir.policy": 1,
    "reservoir.teacher": 1,
    "reservoir.opening": 1,
    "reservoir.before_loss": 0,
    "reservoir.segment_seconds": 3000,
}
"""For the colony with its coach. The clone's critic is good enough to start with, as the coach leads."""

PLAIN_COLONY: dict[str, Any] = {
    "coach.weight": 0,
    "coach.trial_ticks": 0,
    "updates": 120,
    "lanes": 64,
    "steps": 32,
    "batch_size": 256,
    "target_kl": 0.02,
    "critic_learning_rate": 4e-3,
    "actor_lambda": 0.95,  # with less, the actor learns to hoard energy, which a clone's critic overrates
    "warmup_updates": 6,
    "harvest_reward": 1,  # a weak colony makes too little progress to learn from
    "pull": 0.1,  # without it, the colony gives up building and upgrading, and only mines
}
"""Laid over those without the coach. `gamma` is then the square of the game's, for half of its horizon."""

_LONG_EPISODE = 500
"""An env whose time limit is longer gets twice the updates, unless it shows images."""

_WARM_UP_SHARE, _MOST_WARM_UP = 1 / 8, 20
"""A clone's critic knows its teacher's returns. Until it knows the clone's, its advice does harm."""

KL_AFTER_PPO = 0.004
"""A policy that PPO has already settled would be shaken by the full rate, so its rate is always steered."""


def is_coached(task: TaskSettings, values: dict[str, Any]) -> bool:
    """Return whether the coach is on. Unless `values` says, it is for the metro's states and the colony."""
    return bool(values.get("coach.weight", not isinstance(task.game, EnvSettings) and not task.pixels))


def taught_by(task: TaskSettings, teacher: str | None) -> dict[str, Any]:
    """Return the defaults that follow from a corpus's teacher, if there is one.

    The colony's coach is `planner`, which would train away all that the clone of another teacher has learnt.
    """
    return (
        {"coach.weight": 0}
        if isinstance(task.game, ColonySettings) and teacher not in (None, "planner")
        else {}
    )


def chooses(task: TaskSettings) -> bool:
    """Return whether the task is a Gymnasium env with discrete actions."""
    return isinstance(task.game, EnvSettings) and GymTask(task.game).layout.action.kind == "choices"


def tuned_for(task: TaskSettings) -> set[str]:
    """Return the settings whose defaults depend on the coach."""
    if isinstance(task.game, ColonySettings):
        return {*PLAIN_COLONY, "gamma"}
    return {*PLAIN, *FOR_THE_CITY, *(FOR_PIXELS if task.pixels else ()), "warmup_updates"}


def defaults_for(task: TaskSettings, values: dict[str, Any], *, from_scratch: bool) -> dict[str, Any]:
    """Return the defaults that go with a task and the settings in `values`."""
    if isinstance(task.game, EnvSettings):
        env = GymTask(task.game)
        images = env.layout.has_images
        found = {"coach.weight": 0, "gamma": env.gamma} | FOR_ENVS | (FOR_IMAGES if images else {})
        found["updates"] *= 2 if horizon_of(env.maker) > _LONG_EPISODE and not images else 1
        found |= {} if chooses(task) else {"exploration": 0}
        return found | ({"warmup_updates": 0} if from_scratch else {})
    if isinstance(task.game, ColonySettings):
        plain = {} if is_coached(task, values) else PLAIN_COLONY | {"gamma": task.game.gamma**2}
        return {"gamma": task.game.gamma} | FOR_THE_COLONY | plain | ({"pull": 0} if from_scratch else {})
    if is_coached(task, values) and not task.pixels:
        return dict(FOR_THE_CITY) if task.game.rules == "city" else {}
    found = PLAIN | (FROM_SCRATCH if from_scratch else {}) | (FOR_PIXELS if task.pixels else {})
    found |= {"pull": 0} if from_scratch else {}
    length = values.get("decay_updates") or (found | values)["updates"]
    return {"warmup_updates": min(max(2, int(_WARM_UP_SHARE * length)), _MOST_WARM_UP)} | found
