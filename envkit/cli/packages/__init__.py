"""Commands that work on the manifest and its locks."""
