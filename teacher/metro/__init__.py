"""The metro's scripted players, and the trials that judge an action."""
