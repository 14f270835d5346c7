"""The colony's scripted players. Each is compiled, has no memory of its own, and acts through the masks."""
