"""Turn the last Answer into a Lock."""
