"""uv, rattler and git: every subprocess, private layout and parsed message."""
