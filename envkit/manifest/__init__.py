"""Read environment.yml into an immutable Manifest, and edit its bytes."""
