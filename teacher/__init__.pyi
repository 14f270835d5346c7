from .metro.demonstrator import Demonstrator as Demonstrator
from .metro.players import load_teacher as load_teacher
