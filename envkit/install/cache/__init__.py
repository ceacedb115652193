"""The cache of unpacked archives, and of the bytecode that was compiled from them."""
