from .demonstrator import Demonstrator as Demonstrator
from .players import load_teacher as load_teacher
