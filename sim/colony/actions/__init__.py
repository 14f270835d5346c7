"""Macro actions, their masks, and the executor that turns them into the engine's raw intents."""
