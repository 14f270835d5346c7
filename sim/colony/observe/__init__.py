"""What a player sees of a colony: entity tables, terrain planes and masks."""
