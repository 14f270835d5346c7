from .actions.space import Action as Action
from .actions.space import Place as Place
from .actions.space import Verb as Verb
from .games import Games as Games
from .observe.features import FEATURES as FEATURES
from .observe.observation import Observation as Observation
from .player import Player as Player
from .settings import GameSettings as GameSettings
