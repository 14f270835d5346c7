"""The rules of the colony, as kernels over one record. `tick.py` has them in running order."""
