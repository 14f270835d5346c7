"""The colony's tools: replays, the soak test, and the differential test against the official engine."""
