from .config import EvalConfig as EvalConfig
from .play import evaluate as evaluate
from .results import Evaluation as Evaluation
