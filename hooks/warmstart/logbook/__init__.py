"""Read the logbook of a repository: its files, the current handoff, and how far it is behind."""
