from .config import PretrainConfig as PretrainConfig
from .trainer import PretrainResult as PretrainResult
from .trainer import pretrain as pretrain
