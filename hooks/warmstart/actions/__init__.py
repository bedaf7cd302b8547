"""The operations that write to the logbook."""
