"""The first manifest, from what a project already has."""
