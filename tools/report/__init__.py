"""A run as one self-contained HTML page. `page.write_report` is the way in."""

from ...store.plotting import load_matplotlib

load_matplotlib()
