"""The checks that train a model, and the reference that they are held to."""
