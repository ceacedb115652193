"""Find wheels of compiled extensions that were built for a given torch."""
