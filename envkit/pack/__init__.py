"""Write and read packs: archives that install a lock with no network."""
