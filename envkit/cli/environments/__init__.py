"""Commands that make and use environments."""
