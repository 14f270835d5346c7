"""The network for a Gymnasium env: an MLP, a CNN and an optional LSTM, chosen from its spaces."""
