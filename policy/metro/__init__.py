"""The graph actor-critic that plays the metro from states, and its ONNX export."""
