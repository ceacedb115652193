"""The checks of `envkit verify`. They measure; envkit.verify judges."""
