"""Metrics: what is measured of a fitted rule besides its risk. docs/metrics.md defines each."""
