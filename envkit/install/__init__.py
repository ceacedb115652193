"""Install a lock into a prefix, and activate the prefix."""
