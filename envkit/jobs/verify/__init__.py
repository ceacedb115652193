"""The checks of `envkit verify`. They measure; envkit.proof judges."""
