from .collector import collect as collect
from .config import CollectConfig as CollectConfig
from .metro.replays import collect_replays as collect_replays
from .reader import Corpus as Corpus
