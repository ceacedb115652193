"""Commands that take an environment elsewhere."""
