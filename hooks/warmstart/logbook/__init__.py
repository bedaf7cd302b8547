"""Model the logbook of one snapshot, and edit its files."""
