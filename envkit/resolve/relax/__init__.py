"""Implement --relax, which loosens only the pins that cannot be met."""
