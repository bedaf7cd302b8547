"""Write the logbook: `handoff` and `decide`."""
