from .metro.classic_agent import ClassicAgent as ClassicAgent
from .players import ScriptPlayer as ScriptPlayer
from .players import load_player as load_player
from .video.config import RecordConfig as RecordConfig
from .video.recorder import Recording as Recording
from .video.recorder import record as record
