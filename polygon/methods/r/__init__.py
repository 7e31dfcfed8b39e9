"""Methods that are written in R. `script` reads one in the client, and `learner` runs it."""
