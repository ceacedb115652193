"""What the cache keeps of each archive besides the archive, and who is using it."""
