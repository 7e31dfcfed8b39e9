"""The public functions. Each takes explicit keywords, and returns results that print."""
