"""How the metro's games become rows of a corpus, from a teacher or from saved games."""
