from .config import NetworkConfig as NetworkConfig
