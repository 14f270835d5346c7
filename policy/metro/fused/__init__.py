"""The graph network on a CPU, as one kernel forwards and one backwards.

The network is so small that torch spends its time on padding, on memory and between operations. Here a
batch is packed into rows without padding, and the whole network runs on a few games at a time, in cache.
`policy/metro/network.py` is the definition, and the tests hold this to its values and gradients.
"""
