"""The metro, under the `city` and `classic` rules: engine, actions, observations, pictures and scenarios."""
