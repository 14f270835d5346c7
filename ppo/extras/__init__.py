"""Optional parts of training, which plug into the PPO loop and are no part of it."""
