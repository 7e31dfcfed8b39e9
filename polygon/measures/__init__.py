"""All that a child process measures: risks, estimates of risk, errors on tables and probes."""
