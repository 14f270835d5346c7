"""The `classic` game as a small picture, for players that have only eyes and a mouse."""
