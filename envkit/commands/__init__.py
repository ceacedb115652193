"""One function for each core command."""
