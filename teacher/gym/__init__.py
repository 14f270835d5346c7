"""The built-in player of a Gymnasium env."""
