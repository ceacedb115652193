"""Prove that what the user asked for loads. The work is done by jobs/verify/loading."""
