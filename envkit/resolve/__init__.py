"""A Request, and perhaps the previous Lock, to a Lock. Start at `loop.py` and `rules/`."""
