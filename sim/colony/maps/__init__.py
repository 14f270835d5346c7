"""The colony's maps: generated from a seed, read from a file, or made of official rooms."""
