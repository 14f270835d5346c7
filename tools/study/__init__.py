"""The experiments behind docs/results.md. `make results` runs them, from a clone of the repository."""

from ...store.plotting import load_matplotlib

load_matplotlib()
