"""What is read from a store: leaderboards, profiles, verdicts, curves and the state of runs."""
