from .collector import collect as collect
from .config import CollectConfig as CollectConfig
from .gym.minari_io import collect_minari as collect_minari
from .metro.replays import collect_replays as collect_replays
from .reader import Corpus as Corpus
