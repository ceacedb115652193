"""Read a manifest of any syntax into an immutable Manifest, and edit its bytes."""
