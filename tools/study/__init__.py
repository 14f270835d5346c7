"""The experiments behind docs/results.md. `make results` runs them, from a clone of the repository."""
