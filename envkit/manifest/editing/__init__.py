"""Edit a manifest, keeping every byte that need not change."""
