"""Run uv, and return typed results."""
