"""A Manifest and a Target, and perhaps the previous Lock, to a Lock."""
