"""Agent transcripts, read onto one record type."""
