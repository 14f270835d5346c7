"""The colony: the economy of Screeps, with its rules, maps, actions and observations."""
