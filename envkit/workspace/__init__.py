"""A project on disk: its locks, generations, activation and drift."""
