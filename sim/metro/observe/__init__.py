"""What a player sees: named feature arrays made from a state."""
