"""Read what a pyproject.toml, or a script's header, says to pip, uv and Poetry."""
