"""The commands. Each parses, calls and prints, and imports its stage only when it runs."""
