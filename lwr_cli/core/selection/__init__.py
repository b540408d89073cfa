"""Scores, the search for a bandwidth, and sweeps."""
