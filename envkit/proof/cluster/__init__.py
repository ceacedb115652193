"""Prove every node of an allocation, and the links between them."""
