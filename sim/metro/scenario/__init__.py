"""One game at a time: played move by move, saved as a scenario file, and replayed exactly."""
