"""The recurrent CNN that plays the metro from frames, with a pointer and keys."""
