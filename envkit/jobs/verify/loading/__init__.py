"""Load what the user asked for: modules, compiled extensions and console scripts."""
