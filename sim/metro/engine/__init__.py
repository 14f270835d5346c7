"""The rules, as Numba kernels over one fixed-size state. Nothing here knows of players or drawing."""
