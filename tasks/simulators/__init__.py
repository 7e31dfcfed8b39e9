"""Distributions given by a user's function that draws rows."""
