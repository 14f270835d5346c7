"""Results in other tools' formats: a policy as ONNX, and scores as CSV."""
