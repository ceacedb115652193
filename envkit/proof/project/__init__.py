"""Prove the project's own imports: run its import statements, and never its code."""
