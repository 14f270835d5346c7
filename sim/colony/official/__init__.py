"""The official Screeps engine as a back end: its Node process, and games that it moves."""
