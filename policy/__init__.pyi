from .checkpoint import load_checkpoint as load_checkpoint
from .config import NetworkConfig as NetworkConfig
from .player import NetworkPlayer as NetworkPlayer
