"""Turn a Request, and perhaps the previous Lock, into a Lock. Start reading at `loop.py` and `rules/`."""
