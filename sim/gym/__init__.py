"""Any Gymnasium env as a game of the pipeline."""
