"""Making a user's env, and finding out what it is like."""

import functools
import sys
import warnings
from collections.abc import Callable
from typing import Any

import gymnasium
import numpy as np

from ...store import ranks
from ...store.errors import HeadwayError
from ...store.imports import USERS_CODE, calling
from ...store.plugins import digest_of
from .settings import DEFAULT_MAX_STEPS, FACTORIES, EnvSettings
from .spaces import MASK, Layout

Env = gymnasium.Env[Any, Any]


class Maker:
    """Makes one kind of env, and keeps those that are idle, since some take long to make."""

    def __init__(
        self, settings: EnvSettings, source: Callable[..., Any] | str | None, *, quiet: bool = False
    ) -> None:
        self.settings, self.who, self._source = settings, f"the env {settings.env}", source
        self.idle: list[Env] = []
        self.said: list[str] = []
        """What it has told the user, or if it is `quiet`, what it would have."""
        self._quiet = quiet
        with calling(self.who):
            env = self.make()
            _, info = env.reset(seed=0)
            self.masks_by_method = settings.masks and env.has_wrapper_attr("action_masks")
            masked = self.masks_by_method or (settings.masks and MASK in info)
            self.layout = Layout.of(env.observation_space, env.action_space, masked)
        self.observation_space, self.action_space = env.observation_space, env.action_space
        self._choices = sum(self.layout.action.counts)
        self.metadata, self.spec = env.metadata, env.spec
        self.stated_limit = settings.max_steps or _own_limit(env)
        self.limit: int = self.stated_limit or DEFAULT_MAX_STEPS
        self.idle.append(env)

    def make(self, **more: Any) -> Env:
        """Make a new env, with `more` keyword arguments than those of the settings."""
        name, kwargs = self.settings.env, self.settings.kwargs | more
        if name in FACTORIES.named:
            env = FACTORIES.named[name](**kwargs)
        else:
            env = _registered(name, {"max_episode_steps": self.settings.max_steps} | kwargs)
        if not isinstance(env, gymnasium.Env):
            raise HeadwayError(f"{name} gave a {type(env).__name__}; make it return one gymnasium.Env")
        return env

    def take(self) -> Env:
        """Return an idle env, or else a new one."""
        with calling(self.who):
            return self.idle.pop() if self.idle else self.make()

    def mask_of(self, env: Env, info: dict[str, Any]) -> np.ndarray:
        """Return an env's flat mask. For `MultiDiscrete` it may come as one array for each entry."""
        mask = env.get_wrapper_attr("action_masks")() if self.masks_by_method else info.get(MASK)
        count = self._choices
        if mask is None:
            return np.ones(count, np.bool_)
        flat = np.hstack(mask) if isinstance(mask, tuple | list) else np.asarray(mask).ravel()
        if len(flat) != count:
            raise HeadwayError(f"{self.who} gave a mask of {len(flat)} values; give one for each of {count}")
        return flat.astype(np.bool_)

    @functools.cached_property
    def digest(self) -> str:
        """A hash of the user's own files behind the env."""
        return digest_of(self._source.partition(":")[0] if isinstance(self._source, str) else self._source)

    def say_once(self, message: str) -> None:
        """Tell the user something about the env, the first time that it matters."""
        if message not in self.said:
            self.said.append(message)
            if not self._quiet and ranks.writes():
                print(f"{self.settings.env}: {message}", file=sys.stderr)


def _registered(name: str, kwargs: dict[str, Any]) -> Env:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", DeprecationWarning)
            return gymnasium.make(name, **{"disable_env_checker": True} | kwargs)
    except gymnasium.error.DeprecatedEnv as error:
        raise HeadwayError(str(error)) from None
    except gymnasium.error.DependencyNotInstalled:
        raise
    except gymnasium.error.Error as error:
        raise HeadwayError(
            f"{str(error).rstrip('.')}{'.' * ('?' not in str(error))} If the env is your own or a package's, "
            f"name its module: --env module:{name}"
        ) from None


def _own_limit(env: Env) -> int | None:
    limit: int | None = env.spec.max_episode_steps if env.spec else None
    return env.get_wrapper_attr("_max_episode_steps") if env.has_wrapper_attr("_max_episode_steps") else limit


_MAKERS: dict[EnvSettings, tuple[object, Maker]] = {}


def maker_of(settings: EnvSettings) -> Maker:
    """Return the maker of an env. It is a new one once the env's code has been named or registered anew."""
    origin: Any = FACTORIES.named.get(settings.env) or gymnasium.registry.get(settings.env)
    with USERS_CODE:
        if settings not in _MAKERS or _MAKERS[settings][0] is not origin:
            _MAKERS[settings] = origin, Maker(settings, getattr(origin, "entry_point", origin))
        return _MAKERS[settings][1]
