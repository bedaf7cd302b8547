"""Report on the logbook: the briefing of `resume`, `status`, and `recall`."""
