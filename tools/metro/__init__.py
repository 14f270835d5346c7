"""Tools for the metro alone: its window, `ClassicAgent`, playtests and the soak."""
