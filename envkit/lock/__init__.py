"""Define, read, write, compare and export locks. Nothing here uses the network."""
