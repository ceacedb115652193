"""uv, behind typed results."""
