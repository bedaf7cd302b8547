"""Keep a logbook for coding agents, and check it with git hooks and CI."""
