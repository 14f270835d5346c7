from .players import load_teacher as load_teacher
