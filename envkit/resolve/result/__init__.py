"""The last Answer to a Lock."""
