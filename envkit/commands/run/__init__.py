"""Find the environment for `envkit run` of a script, with more packages, or at a past lock."""
