"""The parts of matplotlib that Headway draws with: its Agg rasteriser, and paths."""

from ....store.plotting import load_matplotlib

load_matplotlib()

from matplotlib.backends.backend_agg import RendererAgg as RendererAgg  # noqa: E402
from matplotlib.path import Path as Path  # noqa: E402
from matplotlib.transforms import Affine2D as Affine2D  # noqa: E402
