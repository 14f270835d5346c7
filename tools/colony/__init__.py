"""The colony's tools: the official Screeps engine as a back end, and the tests against it."""
