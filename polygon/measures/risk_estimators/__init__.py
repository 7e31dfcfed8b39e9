"""Estimates of a rule's risk from its own sample. Each public module registers its own."""
