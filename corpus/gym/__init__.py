"""Corpora of Gymnasium envs, to and from Minari datasets."""
