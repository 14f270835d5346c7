"""Colony games in the documents of the official engine: their format, and replaying them."""
