from .actions.space import Verb as Verb
from .engine.names import Kind as Kind
from .engine.names import Part as Part
from .observe.features import FEATURES as FEATURES
from .seats import Order as Order
