from .config import PretrainConfig as PretrainConfig
from .trainer import pretrain as pretrain
