from .config import TrainConfig as TrainConfig
from .trainer import TrainResult as TrainResult
from .trainer import train as train
