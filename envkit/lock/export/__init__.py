"""Locks in other tools' formats."""
