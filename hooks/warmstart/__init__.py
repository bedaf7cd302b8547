"""A logbook for coding agents, kept true by git hooks and CI."""
