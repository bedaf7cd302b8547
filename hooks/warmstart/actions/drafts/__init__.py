"""Draft a handoff from a transcript, or from the summary that another tool wrote."""
