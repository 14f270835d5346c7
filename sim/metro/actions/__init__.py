"""Macro actions: their numbering, when each is legal, and what each does."""
