"""Draft a project's first manifest from the files or the environment that it already has."""
