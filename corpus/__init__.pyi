from .collector import collect as collect
from .config import CollectConfig as CollectConfig
from .reader import Corpus as Corpus
from .replays import collect_replays as collect_replays
