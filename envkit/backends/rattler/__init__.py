"""py-rattler, behind typed results."""
