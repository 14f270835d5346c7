"""The default network's sums without torch, whose own time for each operation outweighs sums this small."""
