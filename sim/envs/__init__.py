"""Adapters: Gymnasium's interface, and python_mini_metro's."""
